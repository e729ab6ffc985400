// One unit's rows as the passages that a filter goes through, unrecorded steps included.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { listed, quoted } from "../../base/diagnostics/wording.js";
import { near } from "../../base/math/scalar.js";
import { isUndecided, type RecordedTransition, unknownIn } from "../../runtime/beliefs/filter.js";
import {
  groupsAt,
  quantityCount,
  readingsOf,
  slotOf,
  unobserved,
} from "../../runtime/mdp/quantities.js";
import type { Point, Quantity } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { countSlots } from "../../runtime/mdp/posterior.js";
import { addCounts, warnOfSkipped } from "./counts.js";
import { failAtRow, forEachUnit, LONGEST_GAP, type Records, type Row, type Unit } from "./rows.js";
import { firstWeights, type Situation, startSituations } from "../../runtime/mdp/situation.js";

export interface RecordedStep {
  /** The row whose values it weighs last, and to blame if they cannot be. */
  row: Row;
  /** Absent where nothing can be learnt, and the states are simply taken up again at `row`. */
  transition?: RecordedTransition;
  /** The row that it starts from, and the one that it ends at, where those are recorded. */
  leaves?: Row;
  reaches?: Row;
}

export interface History {
  /** The visible states that the first weights go with. */
  first: Point;
  legs: RecordedStep[];
  /** The rows whose steps are passed over. */
  unused: Row[];
  /** By row, a point with the counts once its observations are in. */
  counts: Map<Row, Point>;
}

/** A step of a unit, with the stages that it may be in, and the row that records it if one does. */
type Step = Row & { stages: number[]; recorded?: Row };

function requireColumns(program: Program, records: Records): void {
  const observations = readingsOf(program);
  const hasBeliefs = program.plan.beliefs || program.definition.counting;
  const isCount = ({ id }: Quantity): boolean => !!slotOf(program, id)?.counted;
  const teaching = program.plan.evidence
    .filter(({ informative, quantities }) => informative || quantities.some(isCount) || !hasBeliefs)
    .flatMap(({ quantities }) => quantities.filter((quantity) => !isCount(quantity)));
  const names = teaching.flatMap(({ id }) =>
    id >= program.states.length
      ? [observations[id - program.states.length].name]
      : program.slots[id].hidden
        ? []
        : [program.slots[id].name],
  );
  if (names.length > 0 && names.every((name) => records.absent.includes(name))) {
    const message = `There is no column for ${listed([...new Set(names)].map(quoted), "or")}, so these records can teach nothing. If it has another heading, add ${option("column", [names[0], "HEADING"])}.`;
    throw new DiagnosticError([
      { severity: "error", code: "table", message, place: { file: records.file } },
    ]);
  }
  observations.forEach(({ name }, k) => {
    const isEmpty = records.units.every(({ rows }) =>
      rows.every((row) => Number.isNaN(row.observations[k])),
    );
    if (isEmpty && !records.absent.includes(name))
      records.warnings.push({
        severity: "warning",
        code: "missing",
        message: `The column for \`${name}\` is empty in every row.`,
        place: { file: records.file },
      });
  });
  if (records.absent.length === 0) return;
  const message = `There is no column for ${listed(records.absent.map(quoted), "or")}, which is taken as not recorded. If it has another heading, add ${option("column", [records.absent[0], "HEADING"])}.`;
  records.warnings.push({
    severity: "warning",
    code: "missing",
    message,
    place: { file: records.file },
  });
}

function isWhole(program: Program, x: Point): boolean {
  return unknownIn(program, x).every((slot) => program.slots[slot].hidden);
}

function stagesAfter({ stages, plan }: Program, before: Step | undefined): number[] {
  const reached = before?.stages.flatMap((stage) => plan.blocks[stage].edges.map(({ to }) => to));
  return [...new Set(reached ?? stages.keys())];
}

/** All is unknown but a stage that is the only one possible, and what none of these stages has. */
function unrecordedPoint(program: Program, stages: number[]): Point {
  const x = program.point();
  for (let slot = 0; slot < program.timeSlot; slot++)
    if (stages.some((stage) => program.hasIn(stage, slot))) x[slot] = NaN;
  if (program.definition.stages && stages.length === 1) x[0] = stages[0];
  return x;
}

function requireStage(program: Program, records: Records, row: Row, possible: number[]): number {
  const stage = program.stages.indexOf(program.stageAt(row.x));
  if (possible.includes(stage)) return stage;
  const nameOf = (number: number): string => quoted(program.stages[number].name);
  return failAtRow(
    records,
    row,
    "ruled-out",
    `At this step the model is in the stage ${listed(possible.map(nameOf), "or")}, but this row has ${nameOf(stage)}. Each visit to a stage is one step. Where some have no row, number the steps in a column and name it with ${option("time")}. If the rows are of several animals or sites, add ${option("by")}.`,
  );
}

/** Rows for the steps that the time column shows to be missing, back to the start where that counts them too. */
function withGapsFilled(
  program: Program,
  records: Records,
  { rows }: Unit,
  starts: Situation[],
): Step[] {
  const { clock } = records;

  const begins = starts.length === 1 ? starts[0].x[clock!] : rows[0].time;
  const filled: Step[] = [];
  for (const row of rows) {
    const previous =
      filled.at(-1)?.time ??
      (Number.isInteger(row.time - begins) && row.time - begins <= LONGEST_GAP
        ? begins
        : row.time) - 1;
    for (let time = previous + 1; time < row.time - 0.5; time++) {
      const stages = stagesAfter(program, filled.at(-1));
      const x = unrecordedPoint(program, stages);
      if (filled.length === 0) x.set(starts[0].x.subarray(0, program.states.length));
      if (clock !== undefined) x[clock] = program.slots[clock].domain.held(time);
      filled.push({
        line: row.line,
        index: row.index,
        notes: [],
        time,
        x,
        stages,
        observations: row.observations.map(() => NaN),
      });
    }
    const stage = requireStage(program, records, row, stagesAfter(program, filled.at(-1)));
    filled.push({ ...row, x: row.x.slice(), stages: [stage], recorded: row });
  }
  const elapsed = program.definition.clock;
  if (elapsed !== undefined) filled[0].x[elapsed] ||= 0;
  if (program.plan.timed || program.criterion === "horizon")
    filled.forEach(({ x }, step) => (x[program.timeSlot] = step));
  return filled;
}

/** A row's observations come after its step. The last row's step has been taken if anything shows that it has. */
function historyOf(
  program: Program,
  records: Records,
  unit: Unit,
  starts: Situation[],
  skipped: Set<number>,
): History {
  const { states, beliefs } = program;
  const hasHidden = beliefs.cases.hidden.length > 0;
  const all = withGapsFilled(program, records, unit, starts);
  const counted = addCounts(program, records, all, skipped);
  const firstWhole = all.findIndex(({ x }) => isWhole(program, x));
  if (firstWhole < 0 || (firstWhole > 0 && hasHidden)) {
    const missing = unknownIn(program, all[0].x)
      .filter((slot) => !program.slots[slot].hidden)
      .map((slot) => quoted(program.slots[slot].name));
    failAtRow(
      records,
      all[0],
      "missing",
      `The first row${unit.name && ` of ${unit.name}`} must give every visible state, and it has no ${listed(missing, "or")}.`,
    );
  }
  const recorded = (k: number): Row | undefined => all[k]?.recorded;
  const unused = all.slice(0, firstWhole).flatMap((step) => step.recorded ?? []);
  const legs: RecordedStep[] = [];
  for (let k = firstWhole; k < all.length; k++) {
    const [row, next] = [all[k], all[k + 1]];
    const { actions } = program.stages[row.stages[0]];
    const isStepped =
      row.observations.some((value) => !Number.isNaN(value)) ||
      (hasHidden && actions.length > 0 && actions.every((slot) => !Number.isNaN(row.x[slot])));
    if (!next && !isStepped) break;
    const groups = program.plan.evidence.filter(({ stage }) => row.stages.includes(stage));
    if (!hasHidden && isUndecided(program, row.x, groups)) {
      // What followed an unknown decision says nothing certain about the hypotheses.
      let resumed = k + 1;
      while (resumed < all.length && !isWhole(program, all[resumed].x)) resumed++;
      for (let j = k; j < resumed; j++) if (recorded(j)) unused.push(recorded(j)!);
      if (resumed === all.length) break;
      legs.push({ row: all[resumed], leaves: recorded(k), reaches: recorded(resumed) });
      k = resumed - 1;
      continue;
    }
    const seen = new Float64Array(quantityCount(program)).fill(NaN);
    if (next) seen.set(next.x.subarray(0, states.length));
    else for (const slot of countSlots(program)) seen[slot] = counted[k][slot];
    seen.set(row.observations, states.length);
    const blamed = next && row.observations.every(Number.isNaN) ? next : row;
    legs.push({
      row: blamed,
      transition: { from: row.x, seen, derived: records.derived },
      leaves: recorded(k),
      reaches: recorded(k + 1),
    });
  }
  const counts = new Map(
    all.flatMap((step, k) => (step.recorded ? [[step.recorded, counted[k]]] : [])),
  );
  return { first: all[firstWhole].x, legs, unused, counts };
}

/**
 * A state that follows for certain, such as an age, teaches nothing, so Bayes' rule never reads it.
 * But where it is wrong the rows are out of order, or of several units.
 */
function requireSequence(
  program: Program,
  records: Records,
  { transition, leaves, reaches }: RecordedStep,
): void {
  if (!transition || !leaves || !reaches) return;
  for (const { number, informative, parents, quantities } of groupsAt(program, transition.from)) {
    if (informative || quantities.length > 1) continue;
    const [{ id, continuous, problem }] = quantities;
    if (continuous || problem) continue;
    if (id >= program.states.length || program.slots[id].grid || program.slots[id].counted)
      continue;
    if (
      Number.isNaN(parents.reduce((sum, slot) => sum + transition.from[slot], transition.seen[id]))
    )
      continue;
    const outcomes: number[] = [];
    program.equations.evidence[number](
      transition.from,
      {
        add() {},
        addAll: (_, [value]) => void outcomes.push(value),
      },
      unobserved(quantities),
    );
    const { name, domain } = program.slots[id];
    if (
      outcomes.length === 1 &&
      domain.contains(outcomes[0]) &&
      !near(outcomes[0], transition.seen[id])
    )
      failAtRow(
        records,
        reaches,
        "ruled-out",
        `After line ${leaves.line} the model gives ${name} = ${domain.show(outcomes[0])}, but this row has ${domain.show(transition.seen[id])}. Mend it if it is mistyped. If the rows are of several animals or sites, add ${option("by")}; if they are out of order or have gaps, add ${option("time")}.`,
      );
  }
}

/** Each unit's history. What the records lack, and the rows that this makes useless, are warned of. */
export function historiesOf(program: Program, records: Records): History[] {
  requireColumns(program, records);
  const countsFromStart =
    records.clock !== undefined &&
    program.beliefs.cases.hidden.length > 0 &&
    program.equations.start;
  const starts = countsFromStart ? startSituations(program) : [];
  const skipped = new Set<number>();
  const histories = forEachUnit(records, (unit) => {
    const history = historyOf(program, records, unit, starts, skipped);
    for (const leg of history.legs) requireSequence(program, records, leg);
    return history;
  });
  const lines = histories
    .flatMap(({ unused }) => unused.map(({ line }) => line))
    .sort((a, b) => a - b);
  for (const line of lines) skipped.delete(line);
  warnOfSkipped(records, skipped);
  if (lines.length > 0) {
    const [steps, them] = lines.length === 1 ? ["step of line", "it"] : ["steps of lines", "them"];
    records.warnings.push({
      severity: "warning",
      code: "missing",
      message: `Nothing is learnt from the ${steps} ${listed(lines.map(String))}, since the decision or the state before ${them} is not recorded.`,
      place: { file: records.file, line: lines[0] },
    });
  }
  return histories;
}

/** The first weights of each distinct first state, computed once. */
export function firstWeightsBy(program: Program, curved: boolean): (first: Point) => Float64Array {
  const known = new Map<string, Float64Array>();
  return (first) => {
    const key = program.plan.beliefs ? first.subarray(0, program.states.length).join() : "";
    if (!known.has(key)) known.set(key, firstWeights(program, first, curved));
    return known.get(key)!;
  };
}

export function transitionKey(program: Program, { from, seen }: RecordedTransition): string {
  return `${from.subarray(0, program.timeSlot + Number(program.plan.timed))} ${seen}`;
}
