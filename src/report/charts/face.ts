// One face of a sheet, as a map or a line. Neighbouring cells of one colour are drawn as one, so that
// large maps stay quick.
import { isTiedIn } from "../../base/values/decision-code.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import {
  cellAt,
  heldBy,
  isThinned,
  rivalText,
  type Scale,
  type Selection,
  settingsText,
  type Sheet,
} from "../sheet.js";
import { INK, inkOn, labelledBy, LETTER_WIDTH, namesAsParameters, type Spec } from "../theme.js";
import { labelled } from "../../base/values/units.js";
import { regionLabels, type Run } from "./regions.js";
import { AXIS_ROOM, legendColumns, wrapped } from "./fit.js";

/** An axis with no more values than this names each of them. */
export const FEW = 14;
const MOST_LABELS = 40;
const RULED = 30;
const [WIDE, NARROW] = [620, 325];

export interface Colouring {
  title: string;
  labels: string[];
  colours: string[];
  /** A position among the labels; -1 to leave the cell blank. */
  classOf(cell: number): number;
}

/** Many numbers are drawn to scale, and anything else at equal distances. */
function centresOf({ labels, numbers }: Scale): number[] {
  return numbers && numbers.length > FEW ? numbers : [...labels.keys()];
}

/** Where each value's cell begins, and the last one ends. */
export function edgesOf(scale: Scale): number[] {
  const centres = centresOf(scale);
  const last = centres.length - 1;
  if (last === 0) return [-0.5, 0.5];
  const padded = [2 * centres[0] - centres[1], ...centres, 2 * centres[last] - centres[last - 1]];
  return padded.slice(1).map((centre, k) => (padded[k] + centre) / 2);
}

function channelOf(scale: Scale, field: "x" | "y", length: number): object {
  const { name, labels, numbers, unit, isChance } = scale;
  const edges = edgesOf(scale);
  const stride = Math.ceil(labels.length / MOST_LABELS);
  const isCrowded =
    LETTER_WIDTH * Math.max(...labels.map((label) => label.length)) * labels.length > length;
  const ticks =
    numbers && numbers.length > FEW
      ? {
          tickCount: length < NARROW ? 5 : 8,
          tickMinStep: numbers.every(Number.isInteger) ? 1 : undefined,
          format: isChance ? "%" : undefined,
        }
      : {
          ...labelledBy(`${field}Names`),
          values: [...labels.keys()].filter((k) => k % stride === 0),
          labelAngle: field === "x" && isCrowded ? -45 : 0,
          labelOverlap: false,
        };
  return {
    field,
    type: "quantitative",
    scale: { domain: [edges[0], edges.at(-1)], nice: false, zero: false },
    axis:
      name === ""
        ? null
        : { title: labelled(name, unit), grid: false, labelFlush: false, ...ticks },
  };
}

/** The cells that a selection shows, and what must be said of them. */
export class Face {
  readonly across: Scale;
  readonly up: Scale;
  /** By row, from the bottom. */
  readonly rows: number[][];
  readonly notes: string[];
  readonly width: number;
  /** The middle of the cell where the process starts, if this face has it. */
  private readonly rings: { x: number; y: number }[];

  constructor(
    readonly sheet: Sheet,
    selection: Selection,
    private readonly isNarrow: boolean,
    /** The pixels that the page has for it. */
    private readonly room = Infinity,
  ) {
    const { axes, at } = selection;
    [this.across, this.up] = [0, 1].map(
      (k) => sheet.dimensions[axes[k]] ?? { name: "", labels: [""] },
    );
    const place = [...at];
    this.rows = this.up.labels.map((_, row) =>
      this.across.labels.map((_, column) => {
        axes.forEach((axis, k) => (place[axis] = k === 0 ? column : row));
        return cellAt(sheet, place);
      }),
    );
    const held = settingsText(sheet, at, heldBy(sheet, selection));
    this.notes = [
      ...(sheet.unsolved ? ["NOT SOLVED to the tolerance: this may not be the best policy"] : []),
      ...(held.length > 0
        ? wrapped(`Where ${held.join(", ")}`, (isNarrow ? NARROW : WIDE) / LETTER_WIDTH)
        : []),
      ...sheet.implied.map((name) => `${name} follows from the others`),
      ...axes
        .map((axis) => sheet.dimensions[axis])
        .filter(isThinned)
        .map(
          ({ name, labels, size }) =>
            `Thinned: only ${roughCount(labels.length)} of the ${roughCount(size)} values of ${name} are drawn`,
        ),
    ];
    const [x, y] = [this.across, this.up].map(
      (scale, k) => centresOf(scale)[sheet.dimensions[axes[k]]?.first ?? 0],
    );
    const hasStart =
      sheet.marked && heldBy(sheet, selection).every((k) => at[k] === sheet.dimensions[k].first);
    this.rings = hasStart && axes.length > 0 ? [{ x, y }] : [];
    this.width = Math.min(
      isNarrow ? NARROW : WIDE,
      room - AXIS_ROOM,
      90 * this.across.labels.length,
    );
  }

  /** A rectangle for each run of cells in a row that have the same class. */
  private runs(classOf: (cell: number) => number): (Run & { low: number })[] {
    const [xs, ys] = [this.across, this.up].map(edgesOf);
    return this.rows.flatMap((cells, row) => {
      const classes = cells.map(classOf);
      const starts = [...cells.keys()].filter((k) => k === 0 || classes[k] !== classes[k - 1]);
      return starts
        .map((start, k) => ({
          x: xs[start],
          x2: xs[starts[k + 1] ?? cells.length],
          y: ys[row],
          y2: ys[row + 1],
          row,
          low: 0.8 * ys[row] + 0.2 * ys[row + 1],
          colour: classes[start],
        }))
        .filter(({ colour }) => colour >= 0);
    });
  }

  private namesIn(runs: Run[], { labels, colours }: Colouring, height: number): object[] {
    const [across, up] = [this.across, this.up].map(edgesOf).map((own) => own.at(-1)! - own[0]);
    const widthOf = (colour: number): number => LETTER_WIDTH * labels[colour].length;
    return regionLabels(runs, [this.width / across, height / up], widthOf, this.rings).map(
      ({ x, y, colour }) => ({ x, y, text: labels[colour], ink: inkOn(colours[colour]) }),
    );
  }

  private titled(text: string, ...more: string[]): object {
    const { stage } = this.sheet;
    return {
      text: stage ? `${text}, in the stage ${stage}` : text,
      subtitle: [...this.notes, ...more],
    };
  }

  map(title: string, colouring: Colouring, isPolicy: boolean): Spec {
    const { across, up, width, sheet, rings } = this;
    const { labels, colours, classOf } = colouring;
    const height = Math.max(
      Math.min(44 * up.labels.length, 0.55 * Math.max(width, Math.min(this.room, NARROW)) + 40),
      up.numbers ? 0 : 14 * Math.min(MOST_LABELS, up.labels.length),
    );
    const ties = this.runs((cell) =>
      isPolicy && isTiedIn(sheet.codes[cell]) ? classOf(cell) : -1,
    ).map((run) => ({ ...run, ink: inkOn(colours[run.colour]) }));
    const cells = this.runs(classOf);
    const names = isPolicy ? this.namesIn(cells, colouring, height) : [];
    const [x, y] = [channelOf(across, "x", width), channelOf(up, "y", height)];
    const color = {
      field: "colour",
      type: "ordinal",
      scale: { domain: [...labels.keys()], range: colours },
      legend: {
        ...labelledBy("colourNames"),
        title: colouring.title,
        ...(this.isNarrow
          ? {
              orient: "bottom",
              columns: legendColumns(labels, Math.min(NARROW, this.room - AXIS_ROOM)),
            }
          : { values: [...labels.keys()].reverse() }),
      },
    };
    const key = [
      rings.length > 0 && `Ring: ${sheet.marked}`,
      ties.length > 0 && `Dotted: ${rivalText(sheet)}`,
    ];
    // Lines between cells, where those are few enough to be read one by one.
    const isRuled = Math.max(across.labels.length, up.labels.length) <= RULED;
    const [columns, rows] = [across, up].map((own) => (isRuled ? edgesOf(own).slice(1, -1) : []));
    const dot = up.labels.length > RULED ? 1 : 2;
    const ink = { field: "ink", scale: null };
    const line = { type: "rule", color: "white", opacity: 0.5 };
    const ring = (color: string, strokeWidth: number): object => ({
      data: { name: "rings" },
      mark: { type: "point", size: 150, color, strokeWidth, opacity: 1 },
      encoding: { x, y },
    });
    return {
      title: this.titled(title, ...key.filter((line) => line !== false)),
      width,
      height,
      params: namesAsParameters({
        xNames: across.labels,
        yNames: up.labels,
        colourNames: labels,
      }),
      datasets: { cells, ties, rings, names },
      layer: [
        {
          data: { name: "cells" },
          // An outline of its own colour closes the hairlines between rectangles.
          mark: { type: "rect", strokeWidth: 1 },
          encoding: {
            x,
            x2: { field: "x2" },
            y,
            y2: { field: "y2" },
            fill: color,
            stroke: color,
          },
        },
        { data: { values: columns.map((own) => ({ x: own })) }, mark: line, encoding: { x } },
        { data: { values: rows.map((own) => ({ y: own })) }, mark: line, encoding: { y } },
        {
          data: { name: "ties" },
          mark: { type: "rule", strokeDash: [dot, 3], strokeWidth: dot },
          encoding: { x, x2: { field: "x2" }, y: { ...y, field: "low" }, color: ink },
        },
        {
          data: { name: "names" },
          mark: { type: "text", fontSize: 13, fontWeight: 600 },
          encoding: { x, y, text: { field: "text" }, color: ink },
        },
        ring("white", 5),
        ring(INK, 2),
      ],
    } as Spec;
  }

  /** For a number over one dimension. */
  line(title: string, name: string, numberAt: (cell: number) => number | null, step = false): Spec {
    const { across, width } = this;
    const points = centresOf(across).map((x, k) => ({ x, y: numberAt(this.rows[0][k]) }));
    return {
      title: this.titled(title),
      width,
      height: 220,
      params: namesAsParameters({ xNames: across.labels }),
      datasets: { points },
      data: { name: "points" },
      mark: across.numbers
        ? { type: "line", interpolate: step ? "step" : "linear", point: points.length <= FEW }
        : { type: "point", filled: true, size: 80, opacity: 1 },
      encoding: {
        x: channelOf(across, "x", width),
        y: {
          field: "y",
          type: "quantitative",
          title: name,
          scale: { zero: step || points.every(({ y }) => y === null || (y >= 0 && y <= 1)) },
        },
      },
    } as Spec;
  }
}
