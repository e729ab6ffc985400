// The policy as a manager reads it: one state down, another across, and the rest held fixed.
import { isTiedIn } from "../../base/values/decision-code.js";
import { MemberSet, roundMembers } from "../../base/math/member-set.js";
import type { Domain } from "../../base/values/domain.js";
import { describeWitness } from "../../base/values/witness.js";
import type { Shown, Slice } from "../../tables/policy-slice.js";
import { type Entry, hasEnded, takeDecision } from "../../tables/policy-table.js";
import { listed } from "../../base/diagnostics/wording.js";
import type { Point } from "../../runtime/mdp/definition.js";

import { figure, thinned, thinnedBelow, valueText } from "../../base/values/numbers.js";
import { stdout } from "../terminal.js";
import type { LumpedRows } from "../../tables/lumped-policy.js";
import { tableText, tableWidth } from "./table.js";
import { headingOf, labelled, valueUnit } from "../../base/values/units.js";
import type { Program } from "../../runtime/mdp/program.js";

const WIDTH = Math.max(60, stdout.terminal?.columns || 120);
export const MOST_ROWS = 40;
const MOST_MAPS = 4;
/** A longer axis is sampled before anything else is done. */
const MOST_POSITIONS = 2000;

const [STOP_MARK, TIE_MARK, CHANCE_MARK] = ["-", "*", "?"];
const SOME_SHOWN = "only some states are shown: --out writes all";
const ANY_OTHER = "--at gives any other state, and --out many more";

/** Neighbouring values of a state for which the policy is the same. */
interface Band {
  first: number;
  last: number;
}

function keyText(marks: string[], ...others: (string | false)[]): string[] {
  const key = [
    ...others,
    marks.some((mark) => mark.endsWith(TIE_MARK)) && `${TIE_MARK} another decision is as good`,
    marks.some((mark) => mark.endsWith(CHANCE_MARK)) && `${CHANCE_MARK} the likeliest of several`,
    marks.includes(STOP_MARK) && `${STOP_MARK} the process has stopped`,
  ].filter(Boolean);
  return key.length > 0 ? [`  (${key.join("; ")})`] : [];
}

/** `action` is undefined for a model without decisions, whose values are shown instead. */
function cellText(
  { program }: Shown,
  x: Point,
  entry: Entry | undefined,
  action: number | undefined,
): string {
  if (!entry || action === undefined) return entry ? figure(entry.value, 4) : "";
  if (hasEnded(entry)) return STOP_MARK;
  takeDecision(program, x, entry);
  const mark = entry.chances ? CHANCE_MARK : isTiedIn(entry.code) ? TIE_MARK : "";
  const { domain, grid } = program.slots[action];
  return (grid ? figure(x[action], 4) : valueText(domain.show(x[action]))) + mark;
}

/** Of a continuous state, about a dozen of its roundest members. */
function roundPositions(domain: Domain): number[] {
  const positions = [10, 8, 12, 5].map((gaps) =>
    Array.from(new MemberSet(roundMembers(domain.low, domain.high, gaps)).values, (value) =>
      domain.position(value),
    ),
  );
  return (
    positions.find((own) => own.every((position) => position >= 0)) ?? thinnedBelow(domain.size, 13)
  );
}

/** The heading of a state or an action, or without one of the value. */
function columnOf({ slots, definition }: Program, slot: number | undefined): string {
  return slot === undefined
    ? labelled("value", valueUnit(definition))
    : headingOf(definition.units, slots[slot].name);
}

function axisText(program: Program, slot: number, way: string): string {
  const heading = columnOf(program, slot);
  return heading.endsWith(")") ? `${heading.slice(0, -1)}, ${way})` : `${heading} (${way})`;
}

class PolicyMap {
  /** By place: a map is laid out several times, and for each action. */
  private readonly cells = new Map<number, Map<number | undefined, string>>();

  constructor(
    private readonly shown: Shown,
    private readonly anchor: Point,
    private readonly axes: number[],
  ) {}

  private cell(action: number | undefined, positions: number[]): string {
    const { shown, axes, cells, anchor } = this;
    const { program } = shown;
    const place = positions[0] + program.slots[axes[0]].size * positions[1];
    if (!cells.has(place)) {
      const x = anchor.slice();
      axes.forEach((slot, k) => (x[slot] = program.slots[slot].domain.at(positions[k])));
      const [entry, { actions }] = [shown.entryAt(x), program.stageAt(x)];
      const mapped = actions.length > 0 ? actions.slice(0, MOST_MAPS) : [undefined];
      cells.set(place, new Map(mapped.map((own) => [own, cellText(shown, x, entry, own)])));
    }
    return cells.get(place)!.get(action)!;
  }

  private bands(slot: number | undefined): Band[] {
    const size = slot === undefined ? 1 : this.shown.program.slots[slot].size;
    if (slot !== undefined && this.shown.program.definition.states[slot].within)
      return roundPositions(this.shown.program.slots[slot].domain).map((first) => ({
        first,
        last: first,
      }));
    const stride = Math.ceil(size / MOST_POSITIONS);
    return Array.from({ length: Math.ceil(size / stride) }, (_, k) => ({
      first: k * stride,
      last: k * stride,
    }));
  }

  private label(slot: number, { first, last }: Band): string {
    const { domain } = this.shown.program.slots[slot];
    const shown = (position: number): string => valueText(domain.show(domain.at(position)));
    return first === last ? shown(first) : `${shown(first)} to ${shown(last)}`;
  }

  text(action: number | undefined): string {
    const { program } = this.shown;
    const { slots } = program;
    const [down, across] = this.axes;
    const title = columnOf(program, action);
    const cell = (row: Band, column: Band): string => this.cell(action, [row.first, column.first]);
    let [rows, columns] = [this.bands(down), this.bands(across)];
    const isContinuous = this.axes.some(
      (slot) => this.shown.program.definition.states[slot].within,
    );
    let short = new Map<string, string>();
    const grid = (): string[][] => [
      [
        across === undefined ? columnOf(program, down) : slots[down].name,
        ...columns.map((column) => (across === undefined ? title : this.label(across, column))),
      ],
      ...rows.map((row) => [
        this.label(down, row),
        ...columns.map((column) => abbreviated(cell(row, column), short)),
      ]),
    ];

    const allColumns = thinned(columns, 200);
    let isThinned = slots[down].size > rows.length;
    if (rows.length > MOST_ROWS / 2 && slots[down].domain.kind === "number" && !isThinned)
      rows = merged(rows, (row) => allColumns.map((column) => cell(row, column)).join());
    if (rows.length > MOST_ROWS) [rows, isThinned] = [thinned(this.bands(down), MOST_ROWS), true];
    if (columns.length > WIDTH / 3) [columns, isThinned] = [thinned(columns, WIDTH / 3), true];
    if (tableWidth(grid()) > WIDTH && action !== undefined)
      short = abbreviations(slots[action].domain.data.labels ?? []);
    for (let most = columns.length - 1; tableWidth(grid()) > WIDTH && most >= 2; most--)
      [columns, isThinned] = [thinned(this.bands(across), most), true];

    const table = grid();
    const marks = table.slice(1).flatMap((row) => row.slice(1));
    if (new Set(marks).size === 1 && !isThinned && !marks[0].endsWith(TIE_MARK))
      return `  ${title} is ${cell(rows[0], columns[0])} at every ${listed(this.axes.map((slot) => slots[slot].name))}`;
    const heading =
      across === undefined
        ? []
        : [
            `  ${title}, by ${axisText(program, down, "down")} and ${axisText(program, across, "across")}`,
          ];
    return [
      ...heading,
      tableText(table),
      ...keyText(
        marks,
        ...[...short].map(([label, letters]) => `${letters} ${label}`),
        isContinuous ? ANY_OTHER : isThinned && SOME_SHOWN,
      ),
    ].join("\n");
  }
}

/** It ends early once there are too many to show. */
function merged(bands: Band[], contents: (band: Band) => string): Band[] {
  const result: Band[] = [];
  let before: string | undefined;
  for (const band of bands) {
    const own = contents(band);
    if (own === before) result[result.length - 1].last = band.last;
    else result.push({ ...band });
    before = own;
    if (result.length > MOST_ROWS) break;
  }
  return result;
}

/** The shortest starts that tell the labels apart. */
function abbreviations(labels: string[]): Map<string, string> {
  const startOf = (label: string, length: number): string =>
    label[0].toUpperCase() + label.slice(1, length);
  const length = [1, 2, 3, 4].find(
    (tried) => new Set(labels.map((label) => startOf(label, tried))).size === labels.length,
  );
  return new Map(
    length === undefined || labels.length > 26
      ? []
      : labels.map((label) => [label, startOf(label, length)]),
  );
}

function abbreviated(cell: string, short: Map<string, string>): string {
  const label = cell.endsWith(TIE_MARK) ? cell.slice(0, -1) : cell;
  return (short.get(label) ?? label) + cell.slice(label.length);
}

/** Whether all its states belong in one list, as they do not in several stages or under several beliefs. */
function hasOneSlice({ program, space }: Shown): boolean {
  return (
    !program.definition.stages &&
    !space.program.slots.some(({ counted, size }) => counted && size > 1)
  );
}

/** Where states are few, or most combinations do not exist, they are listed instead of sliced. */
function stateList(shown: Shown, anchor: Point, states: number[]): string {
  const { program, space } = shown;
  const { actions } = program.stageAt(anchor);
  const x = anchor.slice();
  const isFlat = hasOneSlice(shown);
  const count = isFlat ? space.size : program.combinations(states);
  const rows = thinnedBelow(count, MOST_ROWS).flatMap((k) => {
    if (isFlat) space.assign(x, k);
    else program.assign(x, states, k);
    const entry = shown.entryAt(x);
    const cells = states.map((slot) => valueText(program.slots[slot].domain.show(x[slot])));
    return entry
      ? [
          [
            ...cells,
            ...actions.map((action) => cellText(shown, x, entry, action)),
            figure(entry.value),
          ],
        ]
      : [];
  });
  const header = [...states, ...actions, undefined].map((slot) => columnOf(program, slot));
  return [
    tableText([header, ...rows], 0),
    ...keyText(
      rows.flatMap((row) => row.slice(states.length)),
      count > MOST_ROWS && SOME_SHOWN,
    ),
  ].join("\n");
}

/** For exchangeable parts, whose states are too many to slice. */
export function describeCounts({ header, rows, isThinned }: LumpedRows, when: string): string {
  const decides = rows.some(({ decision }) => decision);
  const decisions = rows.map(({ decision, isTied }) =>
    decision === undefined ? STOP_MARK : decision + (isTied ? TIE_MARK : ""),
  );
  const table = tableText(
    [
      [...header, ...(decides ? ["decision"] : []), "value"],
      ...rows.map(({ state, value }, k) => [...state, ...(decides ? [decisions[k]] : []), value]),
    ],
    0,
  );
  const key = keyText(
    decides ? decisions : [],
    isThinned && "only some counts are shown: --at gives any state",
  );
  return `${decides ? "The best decision" : "The value"}${when}, by how many of the like parts are in each state:\n\n${[table, ...key].join("\n")}`;
}

export function describePolicy(shown: Shown, { anchor, states, axes }: Slice): string {
  const { program, space } = shown;
  const { slots, timeSlot } = program;
  const stage = program.stageAt(anchor);
  const when =
    program.criterion === "horizon"
      ? ` at time ${anchor[timeSlot]}, with ${program.horizon - anchor[timeSlot]} to go`
      : stage.name && ` in ${stage.name}`;
  const subject = stage.actions.length > 0 ? "The best decision" : "The value";
  if (
    (space.numbering.existing && hasOneSlice(shown)) ||
    (states.length <= 1 && program.combinations(states) <= MOST_ROWS)
  )
    return `${subject}${when}:\n\n${stateList(shown, anchor, states)}`;

  const held = states.filter((slot) => !axes.includes(slot));
  const map = new PolicyMap(shown, anchor, axes);
  const where =
    held.length > 0
      ? `, where ${describeWitness(program.show(anchor, held))} (--at moves this slice)`
      : "";
  const maps =
    stage.actions.length === 0
      ? [map.text(undefined)]
      : stage.actions.slice(0, MOST_MAPS).map((action) => map.text(action));
  const others = stage.actions.slice(MOST_MAPS).map((slot) => slots[slot].name);
  return [
    `${subject}${when}${where}:`,
    ...maps,
    ...(others.length > 0 ? [`  (--at and --out also give ${listed(others)})`] : []),
  ].join("\n\n");
}
