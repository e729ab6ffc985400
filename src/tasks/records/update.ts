// Beliefs after each row of records.
import type { Rows } from "../../runtime/listing/rows.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import { Filter, resumed, unknownIn } from "../../runtime/beliefs/filter.js";
import { Operator } from "../../runtime/beliefs/operator.js";
import { readingsOf } from "../../runtime/mdp/quantities.js";
import { beliefSummariesOf } from "../../runtime/beliefs/marginals.js";
import { countSlots } from "../../runtime/mdp/posterior.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { Domain } from "../../base/values/domain.js";
import { normalised } from "../../runtime/mdp/situation.js";
import { cellsOf, freeHeading, recordedColumns } from "../../runtime/listing/columns.js";
import { firstWeightsBy, historiesOf, transitionKey } from "./history.js";
import { type RecordOptions } from "./records.js";
import { failAtRow, forEachUnit, otherHeadings, type Records, type Row } from "./rows.js";

export interface Updated {
  name: string;
  /** On reaching the row, and once its observations are in. Its hidden states are then the next ones. */
  rows: { row: Row; before: Weights; after: Weights; counts: Point }[];
  /** A point with the counts now. */
  counts: Point;
  /** Now; with the visible states, if all of them are certain. */
  weights: Weights;
  x?: Point;
}

/** From weights over hypotheses and `carried` states: the belief, and the states that are certain. */
function settled(
  program: Program,
  weights: Float64Array,
  known: ArrayLike<number>,
): { weights: Weights; x?: Point } {
  const { hidden, hiddenCount } = program.beliefs.cases;
  const carried = unknownIn(program, known);
  const combinations = program.combinations(carried);
  const belief = new Float64Array(program.beliefs.size);
  const x = program.point();
  for (const slot of program.states) if (!carried.includes(slot)) x[slot] = known[slot];
  const visible = new Set<number>();
  weights.forEach((weight, k) => {
    if (!(weight > 0)) return;
    program.assign(x, carried, k % combinations);
    belief[Math.floor(k / combinations) * hiddenCount + program.combinationAt(x, hidden)] += weight;
    visible.add(
      program.combinationAt(
        x,
        carried.filter((slot) => !hidden.includes(slot)),
      ),
    );
  });
  return { weights: normalised(belief), x: visible.size === 1 ? x : undefined };
}

export function updateAll(program: Program, records: Records): Updated[] {
  const histories = historiesOf(program, records);
  const filter = new Filter(program, { whole: false, repeats: true });
  const operators = new Map<string, Operator>();
  const firstWeights = firstWeightsBy(program, false);
  return forEachUnit(records, (unit, number) => {
    const { first, legs, counts } = histories[number];
    let weights = firstWeights(first);
    let now = settled(program, weights, first);
    let time = first[program.timeSlot];
    const [start, before, after] = [now.weights, new Map<Row, Weights>(), new Map<Row, Weights>()];
    for (const { row, transition, leaves, reaches } of legs) {
      if (transition) {
        const key = transitionKey(program, transition);
        const operator = operators.get(key) ?? new Operator(filter, transition);
        if (operators.size < 1e4) operators.set(key, operator);
        // The row's own observations, without what the next row will show.
        const hasObserved = leaves?.observations.some((value) => !Number.isNaN(value));
        const alone =
          hasObserved &&
          reaches &&
          transition.seen.map((value, k) => (k < program.states.length ? NaN : value));
        const own =
          alone &&
          program.plan.evidence.some(
            ({ informative, quantities }) =>
              informative &&
              quantities.some(({ id }) => id < program.states.length && !program.slots[id].hidden),
          );
        const early =
          own &&
          settled(
            program,
            new Operator(filter, { ...transition, seen: alone }).apply(weights),
            alone,
          ).weights;
        weights = operator.apply(weights);
        if (!(operator.likelihood > 0)) {
          failAtRow(
            records,
            row,
            "ruled-out",
            `No hypothesis can give this row${unit.name && ` of ${unit.name}`}, after those before it. If it is mistyped, mend it or empty its cells; otherwise the model needs more noise or another hypothesis.`,
          );
        }
        now = settled(program, weights, transition.seen);
        if (leaves && (hasObserved || program.beliefs.cases.hidden.length > 0))
          after.set(leaves, early || now.weights);
      } else now = settled(program, (weights = resumed(program, weights)), row.x);
      time = transition
        ? transition.from[program.timeSlot] + Number(program.criterion === "horizon")
        : row.x[program.timeSlot];
      if (reaches) before.set(reaches, now.weights);
    }
    let latest = start;
    const rows = unit.rows.map((row) => {
      const own = before.get(row) ?? latest;
      return {
        row,
        before: own,
        after: (latest = after.get(row) ?? own),
        counts: counts.get(row)!,
      };
    });
    const last = unit.rows.at(-1)!;
    // Where the records end with steps that could not be followed, the state now is not known.
    const isCurrent =
      legs.length === 0
        ? unit.rows.length === 1
        : legs.some(({ leaves, reaches }) => leaves === last || reaches === last);
    if (now.x) now.x[program.timeSlot] = Math.min(time, program.horizon);
    return {
      name: unit.name,
      rows,
      counts: counts.get(last)!,
      weights: now.weights,
      x: isCurrent ? now.x : undefined,
    };
  });
}

/** Sums leave noise in their last digits, which shows where a mean is 0. */
export function cleanSummaries(program: Program): ReturnType<typeof beliefSummariesOf> {
  return beliefSummariesOf(program).map(({ name, aspect, read }) => {
    const isMean = name === aspect.name;
    const noise = isMean ? 1e-12 * Math.min(-aspect.domain.low, aspect.domain.high) : 0;
    const cleaned = (value: number): number => (Math.abs(value) < noise ? 0 : value);
    return { name, aspect, read: (weights) => cleaned(read(weights)) };
  });
}

/** The records again, with the beliefs beside them. A hidden state has columns for before and after its row's step. */
export function* updateRows(
  program: Program,
  records: Records,
  updated: Updated[],
  { by, time }: RecordOptions,
): Rows {
  const columns = recordedColumns(program);
  const counted = countSlots(program);
  const observations = readingsOf(program);
  const domains = observations.map(({ domain }) => domain && new Domain(domain));
  const beliefSummaries = cleanSummaries(program);
  const hidden = beliefSummaries.filter(({ aspect }) => aspect.isHidden);
  const [hasBy, hasTime] = [by, time].map(
    (heading) =>
      heading && !columns.some(({ name }) => name.toLowerCase() === heading.toLowerCase()),
  );
  const recorded = [...columns, ...observations].map(({ name }) => name);
  const hasNotes = updated.some(({ rows }) => rows.some(({ row }) => row.notes.length > 0));
  const ours = [
    ...(hasBy ? [by!] : []),
    ...(hasTime ? [time!] : []),
    ...recorded,
    ...beliefSummaries.map(({ name }) => name),
    ...hidden.map(({ name }) => `next ${name}`),
    ...counted.map((slot) => program.slots[slot].name),
    ...(hasNotes ? [freeHeading("note", program)] : []),
  ];
  yield [...ours, ...otherHeadings(records, ours)];
  for (const { name, rows } of updated) {
    for (const { row, before, after, counts } of rows) {
      const seen = Array.from(row.observations, (value, k) =>
        Number.isNaN(value) ? null : (domains[k]?.show(value) ?? value),
      );
      const beliefs = [
        ...beliefSummaries.map(({ aspect, read }) => read(aspect.isHidden ? before : after)),
        ...hidden.map(({ read }) => read(after)),
        ...counted.map((slot) => counts[slot]),
      ];
      yield [
        ...(hasBy ? [name] : []),
        ...(hasTime ? [row.time] : []),
        ...cellsOf(program, row.x, columns),
        ...seen,
        ...beliefs,
        ...(hasNotes ? [row.notes.join("; ")] : []),
        ...records.others.map(([, at]) => at(row.index)),
      ];
    }
  }
}
