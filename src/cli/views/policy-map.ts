// The policy as a manager reads it: one state down, another across, and the rest held fixed.
import { listed } from "../../diagnostics/wording.js";
import type { Point } from "../../runtime/definition.js";
import { STOPPED } from "../../runtime/engines/backup.js";
import { describeWitness } from "../../runtime/fault.js";
import type { Solution } from "../../runtime/solution.js";
import { stdout } from "../terminal.js";
import { figure, valueText } from "./numbers.js";
import { tableText, tableWidth, thinned } from "./table.js";

const WIDTH = Math.max(60, stdout.terminal?.columns || 120);
const MOST_ROWS = 40;
const MOST_MAPS = 4;
/** A longer axis is sampled before anything else is done. */
const MOST_POSITIONS = 2000;
const PROBES = 200;
const [STOP_MARK, TIE_MARK] = ["-", "*"];

/** Neighbouring values of a state for which the policy is the same. */
interface Band {
  first: number;
  last: number;
}

class PolicyMap {
  private readonly codes: Int32Array;
  private readonly x: Point;

  constructor(
    private readonly solution: Solution,
    private readonly anchor: Point,
  ) {
    this.codes = solution.frameAt(anchor[solution.program.timeSlot])!.codes!;
    this.x = anchor.slice();
  }

  /** The two states along which the decision changes most, in declared order. */
  axes(): number[] {
    const { program, space } = this.solution;
    const { x, codes } = this;
    const changes = program.states.map((slot) => {
      const { domain, size } = program.slots[slot];
      let count = 0;
      for (let probe = 0; probe < PROBES && program.states.length > 2 && size > 1; probe++) {
        space.assign(x, Math.floor(((probe * 0.618034) % 1) * space.size));
        const seen = thinned(
          Array.from({ length: Math.min(size, MOST_POSITIONS) }, (_, k) => k),
          12,
        ).map((position) => {
          x[slot] = domain.at(position);
          return codes[space.indexAt(x)] >> 1;
        });
        count += new Set(seen).size - 1;
      }
      return size > 1 ? count : -1;
    });
    const busiest = program.states.toSorted((a, b) => changes[b] - changes[a]).slice(0, 2);
    return busiest.sort((a, b) => a - b);
  }

  /** `action` is undefined for a model without decisions, whose values are shown instead. */
  private cell(action: number | undefined, axes: number[], positions: number[]): string {
    const { solution, x, codes } = this;
    const { program, space } = solution;
    x.set(this.anchor);
    axes.forEach((slot, k) => (x[slot] = program.slots[slot].domain.at(positions[k])));
    const state = space.indexAt(x);
    if (state < 0) return "";
    if (action === undefined)
      return figure(solution.bounded(solution.storedValue(state, x[program.timeSlot])).value, 4);
    if (codes[state] === STOPPED) return STOP_MARK;
    program.assign(x, program.actions, codes[state] >> 1);
    return (
      valueText(program.slots[action].domain.show(x[action])) +
      (codes[state] % 2 === 1 ? TIE_MARK : "")
    );
  }

  private bands(slot: number | undefined): Band[] {
    const size = slot === undefined ? 1 : this.solution.program.slots[slot].size;
    const stride = Math.ceil(size / MOST_POSITIONS);
    return Array.from({ length: Math.ceil(size / stride) }, (_, k) => ({
      first: k * stride,
      last: k * stride,
    }));
  }

  private label(slot: number, { first, last }: Band): string {
    const { domain } = this.solution.program.slots[slot];
    const shown = (position: number): string => valueText(domain.show(domain.at(position)));
    return first === last ? shown(first) : `${shown(first)} to ${shown(last)}`;
  }

  text(action: number | undefined, axes: number[], title: string): string {
    const { slots } = this.solution.program;
    const [down, across] = axes;
    const cell = (row: Band, column: Band): string =>
      this.cell(action, axes, [row.first, column.first]);
    const canMerge = (slot: number): boolean =>
      slots[slot].domain.kind === "number" && slots[slot].size <= MOST_POSITIONS;
    let [rows, columns] = [this.bands(down), this.bands(across)];
    let short = new Map<string, string>();
    const grid = (): string[][] => [
      across === undefined
        ? [slots[down].name, title]
        : [slots[down].name, ...columns.map((column) => this.label(across, column))],
      ...rows.map((row) => [
        this.label(down, row),
        ...columns.map((column) => abbreviated(cell(row, column), short)),
      ]),
    ];

    const allColumns = thinned(columns, 200);
    let isThinned = slots[down].size > rows.length;
    if (rows.length > MOST_ROWS && canMerge(down))
      rows = merged(rows, (row) => allColumns.map((column) => cell(row, column)).join());
    if (rows.length > MOST_ROWS) [rows, isThinned] = [thinned(this.bands(down), MOST_ROWS), true];
    if (columns.length > WIDTH / 3) [columns, isThinned] = [thinned(columns, WIDTH / 3), true];
    if (tableWidth(grid()) > WIDTH && action !== undefined)
      short = abbreviations(slots[action].domain.data.labels ?? []);
    for (let most = columns.length - 1; tableWidth(grid()) > WIDTH && most >= 2; most--)
      [columns, isThinned] = [thinned(this.bands(across), most), true];

    const table = grid();
    const marks = table.slice(1).flatMap((row) => row.slice(1));
    const key = [
      ...[...short].map(([label, letters]) => `${letters} ${label}`),
      marks.some((mark) => mark.endsWith(TIE_MARK)) && `${TIE_MARK} another decision is as good`,
      marks.includes(STOP_MARK) && `${STOP_MARK} the process has stopped`,
      isThinned && "only some states are shown: --out writes all",
    ].filter(Boolean);
    const heading =
      across === undefined
        ? []
        : [`  ${title}, by ${slots[down].name} (down) and ${slots[across].name} (across)`];
    return [
      ...heading,
      tableText(table),
      ...(key.length > 0 ? [`  (${key.join("; ")})`] : []),
    ].join("\n");
  }
}

function merged(bands: Band[], contents: (band: Band) => string): Band[] {
  const result: Band[] = [];
  let before: string | undefined;
  for (const band of bands) {
    const own = contents(band);
    if (own === before) result[result.length - 1].last = band.last;
    else result.push({ ...band });
    before = own;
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

/** Where most combinations do not exist, a slice shows next to nothing, so states are listed instead. */
function stateList(solution: Solution, anchor: Point): string {
  const { program, space } = solution;
  const { states, actions, slots, timeSlot } = program;
  const { codes } = solution.frameAt(anchor[timeSlot])!;
  const x = anchor.slice();
  const shown = thinned(
    Array.from({ length: space.size }, (_, state) => state),
    MOST_ROWS,
  );
  const rows = shown.map((state) => {
    space.assign(x, state);
    program.assign(x, actions, Math.max(0, codes![state] >> 1));
    const cells = [...states, ...actions].map((slot) =>
      slot >= states.length && codes![state] === STOPPED
        ? STOP_MARK
        : valueText(slots[slot].domain.show(x[slot])),
    );
    return [
      ...cells,
      figure(solution.bounded(solution.storedValue(state, x[timeSlot])).value),
      codes![state] % 2 === 1 ? "tied" : "",
    ];
  });
  const table = tableText(
    [[...[...states, ...actions].map((slot) => slots[slot].name), "value"], ...rows],
    0,
  );
  return shown.length < space.size
    ? `${table}\n  (only some states are shown: --out writes all)`
    : table;
}

/** `near` says where to hold the states that are not shown. */
export function describePolicy(solution: Solution, near: Point): string {
  const { program } = solution;
  const { states, actions, slots, timeSlot } = program;
  const anchor = near.slice();
  for (const slot of states)
    anchor[slot] = slots[slot].domain.at(slots[slot].domain.nearest(near[slot]));
  anchor[timeSlot] = near[timeSlot] < program.horizon ? near[timeSlot] : 0;
  const when =
    program.criterion === "horizon"
      ? ` at time ${anchor[timeSlot]}, with ${program.horizon - anchor[timeSlot]} to go`
      : "";
  const subject = actions.length > 0 ? "The best decision" : "The value";
  const isListed =
    solution.space.numbering.existing ||
    states.length === 0 ||
    (states.length === 1 && solution.space.size <= MOST_ROWS);
  if (isListed) return `${subject}${when}:\n\n${stateList(solution, anchor)}`;

  const map = new PolicyMap(solution, anchor);
  const axes = map.axes();
  const held = states.filter((slot) => !axes.includes(slot));
  const where =
    held.length > 0
      ? `, where ${describeWitness(program.show(anchor, held))} (--at moves this slice)`
      : "";
  const maps =
    actions.length === 0
      ? [map.text(undefined, axes, "value")]
      : actions.slice(0, MOST_MAPS).map((action) => map.text(action, axes, slots[action].name));
  const others = actions.slice(MOST_MAPS).map((slot) => slots[slot].name);
  return [
    `${subject}${when}${where}:`,
    ...maps,
    ...(others.length > 0 ? [`  (--at and --out also give ${listed(others)})`] : []),
  ].join("\n\n");
}
