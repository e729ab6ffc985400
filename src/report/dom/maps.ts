import { roughCount } from "../../base/diagnostics/wording.js";
import { decisionIn, isTiedIn, STOPPED } from "../../base/values/decision-code.js";
import { splitName } from "../../base/values/domain.js";
import { figure } from "../../base/values/numbers.js";
import { edgesOf } from "../charts/face.js";
import { policyFigures, valueFigure } from "../charts/maps.js";
import {
  ABSENT,
  cellAt,
  type Dimension,
  firstSelection,
  heldBy,
  isThinned,
  rivalText,
  type Selection,
  settingsText,
  settingText,
  type Sheet,
} from "../sheet.js";
import { type Chart, Charts, element, onResize, roomIn } from "./chart.js";
import { inUnit, labelled } from "../../base/values/units.js";

const HINT = "To read any place on the chart, point at it, or tab to it and use the arrow keys.";
/** The axis that each key moves along, and which way. */
const ARROWS = new Map([
  ["ArrowLeft", [0, -1]],
  ["ArrowRight", [0, 1]],
  ["ArrowDown", [1, -1]],
  ["ArrowUp", [1, 1]],
]);
/** With Shift, an arrow key crosses a map in this many presses. */
const LEAPS = 10;

function selector(
  name: string,
  labels: string[],
  chosen: number,
  choose: (position: number) => void,
): HTMLElement {
  const select = element("select", "", ...labels.map((label) => element("option", "", label)));
  Object.assign(select, { name, selectedIndex: chosen, disabled: labels.length < 2 });
  select.addEventListener("change", () => choose(select.selectedIndex));
  return element("label", "", element("span", "", name), select);
}

/** Why its menu has fewer values than the model, or is disabled for having one. */
function noteOn(dimension: Dimension): string | false {
  const { kind, labels, size } = dimension;
  if (labels.length > 1)
    return isThinned(dimension) && `${labels.length} of ${roughCount(size)} values`;
  if (kind === "belief") return "Fixed: only this belief was solved for";
  return isThinned(dimension)
    ? "Fixed: there is no room for the others"
    : "Fixed: it has no other value";
}

function cellText(sheet: Sheet, { axes, at }: Selection): string {
  const cell = cellAt(sheet, at);
  const [code, value] = [sheet.codes[cell], sheet.values[cell]];
  const place = axes.length > 0 ? `At ${settingsText(sheet, at, axes).join(", ")}: ` : "";
  if (code === ABSENT) return `${place}this cannot occur.`;
  const decision =
    code === STOPPED
      ? ["the process has ended"]
      : sheet.actions.map((own, k) => settingText(own, sheet.decisions[decisionIn(code)][k]));
  const parts = [
    decision.join(", ") + (isTiedIn(code) ? ` (${rivalText(sheet)})` : ""),
    value === null
      ? ""
      : `${sheet.isRelative ? "relative value" : "value"} ${inUnit(figure(value), sheet.valueUnit)}`,
  ];
  return `${place}${parts.filter(Boolean).join("; ")}.`;
}

/** The elements of an indexed name share one entry. */
function glossaryOf({ dimensions, actions }: Sheet): [name: string, description: string][] {
  const named = [...dimensions, ...actions];
  const described = named.filter(({ description }) => description);
  return [
    ...new Map(described.map(({ name, description }) => [splitName(name).name, description!])),
  ];
}

/** The maps of a policy and of its value, with selectors for all that they hold fixed. */
export class Maps {
  private readonly controls = element("div", "controls");
  private readonly glossary = element("p", "glossary");
  private readonly rows = [new Charts(), new Charts()];
  private readonly readouts = this.rows.map(() => element("p", "readout"));
  readonly element = element(
    "div",
    "maps",
    this.controls,
    this.glossary,
    ...this.rows.flatMap((row, k) => [row.element, this.readouts[k]]),
  );
  private sheets: Sheet[] = [];
  private selections: Selection[] = [];
  private stage = 0;

  /** The cell that was last read. */
  private place?: number[];

  constructor() {
    for (const [k, row] of this.rows.entries()) {
      for (const type of ["pointermove", "pointerdown"] as const)
        row.element.addEventListener(type, (event) => this.point(k, event));
      row.element.addEventListener("keydown", (event) => this.move(k, event));
      row.element.addEventListener("focusin", (event) => this.read(k, event, this.place));
      this.readouts[k].ariaLive = "polite";
    }
    onResize(this.element, () => this.sheets.length > 0 && void this.draw());
  }

  /** What the reader has selected stays, if the new sheets have the same dimensions. */
  show(sheets: Sheet[]): Promise<void> {
    const shapeOf = (all: Sheet[]): string =>
      JSON.stringify(all.map(({ dimensions }) => dimensions.map((own) => [own.name, own.labels])));
    if (shapeOf(sheets) !== shapeOf(this.sheets)) {
      this.selections = sheets.map(firstSelection);
      // The innermost stage with a choice to make is the likeliest to be of interest.
      this.stage = Math.max(
        0,
        sheets.findLastIndex(({ decisions }) => decisions.length > 1),
      );
    }
    this.sheets = sheets;
    this.showControls();
    return this.draw();
  }

  private showControls(): void {
    const [sheet, selection] = [this.sheets[this.stage], this.selections[this.stage]];
    const { dimensions } = sheet;
    const rebuild = (name: string): void => {
      this.showControls();
      this.controls.querySelector<HTMLElement>(`select[name=${name}]`)!.focus();
      void this.draw();
    };
    const stages = this.sheets.map(({ stage }) => stage);
    const stage = selector("stage", stages, this.stage, (chosen) => {
      this.stage = chosen;
      rebuild("stage");
    });
    const able = [...dimensions.keys()].filter(
      (k) => dimensions[k].isAxis || selection.axes.includes(k),
    );
    const axes = selection.axes.map((axis, k) => {
      const name = ["across", "up"][k];
      const names = able.map((own) => dimensions[own].name);
      return selector(name, names, able.indexOf(axis), (chosen) => {
        selection.axes = selection.axes.map((own) =>
          own === axis ? able[chosen] : own === able[chosen] ? axis : own,
        );
        rebuild(name);
      });
    });
    const held = heldBy(sheet, selection).map((k) => {
      const { name, labels, unit } = dimensions[k];
      const label = selector(name, labels, selection.at[k], (chosen) => {
        selection.at[k] = chosen;
        void this.draw();
      });
      label.firstChild!.textContent = labelled(name, unit);
      const note = noteOn(dimensions[k]);
      if (note) label.append(element("small", "", note));
      return label;
    });
    this.glossary.replaceChildren(
      ...glossaryOf(sheet).map(([name, text]) =>
        element("span", "", element("b", "", name), `: ${text}`),
      ),
    );
    this.controls.replaceChildren(
      ...(stages.length > 1 ? [stage] : []),
      ...held,
      ...(able.length > axes.length ? [element("span", "axes", ...axes)] : []),
    );
  }

  private async draw(): Promise<void> {
    const [sheet, selection] = [this.sheets[this.stage], this.selections[this.stage]];
    const room = roomIn(this.element);
    const specs = [policyFigures(sheet, selection, room), [valueFigure(sheet, selection, room)]];
    this.place = undefined;
    this.element.ariaBusy = "true";
    for (const [k, row] of this.rows.entries()) {
      this.readouts[k].textContent = specs[k].some((own) => typeof own !== "string") ? HINT : "";
      await row.show(specs[k]);
      for (const chart of row.charts) chart.element.tabIndex = 0;
      // The policy is painted before the value is worked on.
      await new Promise((resume) => setTimeout(resume));
      if (sheet !== this.sheets[this.stage]) return;
    }
    this.element.ariaBusy = "false";
  }

  private chartOf(row: number, { target }: Event): Chart | undefined {
    return this.rows[row].charts.find((own) => own.element.contains(target as Node));
  }

  private read(row: number, event: Event, place = this.selections[this.stage].at): void {
    const [sheet, { axes }] = [this.sheets[this.stage], this.selections[this.stage]];
    const [across = [0, 1], up] = axes.map((axis) => {
      const edges = edgesOf(sheet.dimensions[axis]);
      const ends = edges.slice(place[axis], place[axis] + 2);
      return ends.map((edge) => (edge - edges[0]) / (edges.at(-1)! - edges[0]));
    });
    this.place = place;
    this.chartOf(row, event)?.mark(across, up);
    this.readouts[row].textContent = cellText(sheet, { axes, at: place });
  }

  private move(row: number, event: KeyboardEvent): void {
    const { axes, at } = this.selections[this.stage];
    const [along, way] = ARROWS.get(event.key) ?? [];
    const [axis, place] = [axes[along], this.place ?? at];
    if (axis === undefined || event.altKey) return;
    event.preventDefault();
    const { length } = this.sheets[this.stage].dimensions[axis].labels;
    const moved = place[axis] + way * (event.shiftKey ? Math.ceil(length / LEAPS) : 1);
    this.read(row, event, place.with(axis, Math.max(0, Math.min(length - 1, moved))));
  }

  private point(row: number, event: PointerEvent): void {
    const [sheet, { axes, at }] = [this.sheets[this.stage], this.selections[this.stage]];
    const shares = this.chartOf(row, event)?.placeOf(event);
    if (!shares?.every((share) => share >= 0 && share < 1)) return;
    const place = [...at];
    axes.forEach((axis, k) => {
      const edges = edgesOf(sheet.dimensions[axis]);
      const pointed = edges[0] + shares[k] * (edges.at(-1)! - edges[0]);
      place[axis] = edges.findLastIndex((edge) => edge <= pointed);
    });
    this.read(row, event, place);
  }
}
