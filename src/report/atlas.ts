// A solved policy as plain data, which can go to another thread or into a page.
import type { Situation } from "../runtime/mdp/situation.js";
import { anyTableOf, rangeOf } from "../runtime/solving/solution.js";
import {
  isBelief,
  likeliestStart,
  type Shown,
  shownBy,
  type Slice,
  slicesOf,
} from "../tables/policy-slice.js";
import type { Program } from "../runtime/mdp/program.js";
import { type Entry, takeDecision } from "../runtime/listing/policy.js";
import type { Model, Part } from "../compiler/model/model.js";
import type { Point } from "../runtime/mdp/definition.js";
import { codeOf, decisionIn, isTiedIn, STOPPED } from "../base/values/decision-code.js";
import { merged } from "../runtime/solving/randomised-policy.js";
import type { SolvedModel } from "../runtime/planning/solved-model.js";
import { decidingWork } from "../runtime/solving/work.js";
import { ProgressMonitor } from "../runtime/context/progress.js";
import { exactText } from "../base/values/numbers.js";
import { BeliefRanges } from "./belief-ranges.js";
import { withoutImplied } from "./implied.js";
import { dimensionOf, narrowed, type Range, slotRange, timeRange } from "./ranges.js";
import { ABSENT, type Sheet } from "./sheet.js";
import { lossUnit, unitOf, valueUnit } from "../base/values/units.js";

/** An action with no more values than this has them all in its legend, so that they keep their colours. */
const FEW_VALUES = 12;
/** A continuous action is shown in at least so many steps. */
const SHADES = 200;
const DIGITS = { least: 2, most: 6 };
/** A cell that is not stored takes a backup for each of its decision, its value and its bound. */
const BACKUPS_PER_CELL = 3;

export interface AtlasOptions {
  /** The maps pass through these. */
  asked?: Situation[];
  /** The most cells in all sheets together. With 0, each has its one map. */
  cells?: number;
  /** The most work, in counted seconds, for cells that are not stored, and so must be worked out. */
  seconds?: number;
  /** How many further solves may be spent on other weights of a manager who holds them fixed. */
  solves?: number;
  monitor?: ProgressMonitor;
}

/** A comment at the top of the file may stand above a declaration too, but is about the model. */
function meaningOf(model: Model, { description }: Part): string | undefined {
  return description === model.description ? undefined : description;
}

/** The two states of the slice. Where there are fewer, a belief or the time takes their place. */
function axesOf(ranges: Range[], { states, axes }: Slice): number[] {
  const others = ranges.flatMap(({ kind, isAxis }, k) => (kind !== "state" && isAxis ? [k] : []));
  const chosen = [...axes.map((slot) => states.indexOf(slot)), ...others].slice(0, 2);
  const lengthOf = (k: number): number => (ranges[k].kind === "time" ? Infinity : ranges[k].size);
  return chosen.sort((a, b) => lengthOf(b) - lengthOf(a));
}

function legendOf(
  model: Model,
  { program }: Shown,
  { anchor }: Slice,
  found: Entry[],
): Pick<Sheet, "actions" | "decisions"> {
  const x = anchor.slice();
  const { actions } = program.stageAt(x);
  const taken = found.map((entry) => {
    takeDecision(program, x, entry);
    return actions.map((slot) => x[slot]);
  });
  const listed = actions.map((slot, k) => {
    const { domain, grid } = program.slots[slot];
    const values =
      domain.size <= FEW_VALUES && !grid ? domain.values : new Set(taken.map((own) => own[k]));
    const rank = (value: number): number =>
      domain.kind === "number" ? value : domain.position(value);
    return [...values].sort((a, b) => rank(a) - rank(b));
  });
  const positions = listed.map((values) => new Map(values.map((value, k) => [value, k])));
  return {
    actions: actions.map((slot, k) => {
      const { name, domain } = program.slots[slot];
      return {
        name,
        description: meaningOf(model, model.actions[slot - program.states.length]),
        unit: unitOf(model.units, name),
        labels: listed[k].map((value) => exactText(domain.show(value))),
        numbers: domain.kind === "number" ? listed[k] : undefined,
      };
    }),
    decisions: taken.map((values) => values.map((value, k) => positions[k].get(value)!)),
  };
}

/** With no more digits than its bounds support, which are wider at beliefs that were not solved for. */
function valueOf(entry: Entry, isRelative: boolean): number | null {
  const [{ value, lower, upper }, { relative = NaN }] = [rangeOf(entry), entry];
  const supported = 1 + Math.floor(Math.log10(Math.abs(value) / (upper - lower)));
  const digits =
    isRelative || !(supported < DIGITS.most) ? DIGITS.most : Math.max(DIGITS.least, supported);
  const shown = isRelative ? relative : value;
  return Number.isFinite(shown) ? Number(shown.toPrecision(digits)) : null;
}

/** Entries with the same key show the same decision. A continuous action is rounded for that, in the entry too. */
function keyOf(program: Program, x: Point, entry: Entry): number | string {
  if (!program.equations.continuous) return decisionIn(entry.code);
  const decided = x.slice();
  takeDecision(program, decided, entry);
  for (const slot of program.actions) {
    const { grid, domain } = program.slots[slot];
    const unit = 10 ** Math.floor(Math.log10((domain.high - domain.low || 1) / SHADES));
    if (grid) decided[slot] = Number((Math.round(decided[slot] / unit) * unit).toPrecision(12)) + 0;
  }
  entry.decided = decided;
  return program.actions.map((slot) => decided[slot]).join();
}

/** The codes and values of a sheet, and the decisions that its codes number. */
async function cellsOf(
  shown: Shown,
  anchor: Point,
  ranges: Range[],
  beliefs: BeliefRanges,
  isRelative: boolean,
  monitor: ProgressMonitor,
): Promise<Pick<Sheet, "codes" | "values"> & { found: Entry[] }> {
  const [numbers, found] = [new Map<number | string, number>(), [] as Entry[]];
  const [codes, values]: [Sheet["codes"], Sheet["values"]] = [[], []];
  const count = ranges.reduce((product, { kept }) => product * kept.length, 1);
  const firstBelief = ranges.findIndex(({ kind }) => kind === "belief");
  const [x, believed] = [anchor.slice(), beliefs.ranges.map(() => 0)];
  for (let cell = 0; cell < count; cell++) {
    for (let k = ranges.length - 1, rest = cell; k >= 0; k--) {
      const { kept, slot, valueAt } = ranges[k];
      const value = valueAt(kept[rest % kept.length]);
      if (slot === undefined) believed[k - firstBelief] = value;
      else x[slot] = value;
      rest = Math.floor(rest / kept.length);
    }
    const known = beliefs.known(believed);
    if (known === undefined || cell % 256 === 255)
      await monitor.proceed("Drawing the policy", cell / count);
    const weights = known ?? (await beliefs.planned(believed, x));
    const entry = weights ? shown.entryAt(x, weights) : undefined;
    const code = entry?.code ?? ABSENT;
    const key = code > STOPPED ? keyOf(shown.program, x, entry!) : code;
    if (code > STOPPED && !numbers.has(key)) numbers.set(key, found.push(entry!) - 1);
    const hasRival = shown.program.equations.constraints
      ? merged(entry?.chances ?? []).length > 1
      : isTiedIn(code);
    codes.push(code > STOPPED ? codeOf(numbers.get(key)!, hasRival) : code);
    values.push(entry ? valueOf(entry, isRelative) : null);
  }
  return { found, codes, values };
}

/** A sheet for each stage that decides anything. Times are those that were kept in solving. */
export async function atlasOf(
  model: Model,
  solved: SolvedModel,
  {
    asked = [],
    cells = 250_000,
    seconds = 4,
    solves = 0,
    monitor = new ProgressMonitor(),
  }: AtlasOptions = {},
): Promise<Sheet[]> {
  const { manager, strategy } = solved;
  const { program } = manager;
  const { slots } = program;
  const { weights: first } = asked[0] ?? solved.main;
  const all = shownBy(manager, first);
  const slices = slicesOf(all, solved, asked);
  const beliefs = new BeliefRanges(manager, first, solves, model);
  // Under `average` every state usually has the same value, and only the relative ones differ.

  const isRelative =
    program.criterion === "average" &&
    (!!strategy.continuous || typeof anyTableOf(strategy)?.data.gains === "number");
  const start = asked[0]?.x ?? likeliestStart(solved);
  const isBetween =
    start &&
    program.states.some(
      (slot) => !isBelief(slots[slot]) && !slots[slot].domain.contains(start[slot]),
    );
  const startName = `${isBetween ? "the grid point nearest " : ""}${asked.length > 0 ? "the situation now" : "the start"}`;
  const affordable = strategy.table
    ? Infinity
    : seconds / (BACKUPS_PER_CELL * decidingWork(strategy, false));
  const sheets: Sheet[] = [];
  for (const full of slices) {
    const [shown, slice] = withoutImplied(all, full);
    const { anchor, states } = slice;
    const whole = [
      ...states.map((slot) =>
        slotRange(program, slot, anchor, meaningOf(model, model.states[slot])),
      ),
      ...beliefs.ranges,
      ...timeRange(solved, anchor),
    ];
    const axes = axesOf(whole, slice);
    const ranges = narrowed(whole, axes, cells / slices.length, affordable / slices.length);

    const { found, codes, values } = await cellsOf(
      shown,
      anchor,
      ranges,
      beliefs,
      isRelative,
      monitor,
    );
    const stage = program.stageAt(anchor);
    const isAtStart =
      !!start &&
      program.stageAt(start) === stage &&
      states.every(
        (slot) =>
          slots[slot].domain.nearest(start[slot]) === slots[slot].domain.position(anchor[slot]),
      );
    sheets.push({
      stage: stage.name,
      dimensions: ranges.map(dimensionOf),
      axes,
      ...legendOf(model, shown, slice, found),
      codes,
      valueUnit: isRelative ? lossUnit(model) : valueUnit(model),
      isRelative,
      isRandomised: program.equations.constraints !== undefined,
      marked: isAtStart ? startName : undefined,
      values,
      implied: full.states.filter((slot) => !states.includes(slot)).map((slot) => slots[slot].name),
      unsolved: !manager.converged,
    });
  }
  return sheets;
}
