// The round numbers of a `within` state are spread over its whole range. Where a policy keeps the process
// within a few of them, they say nothing of it, so tables and courses get closer ones there.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { type Members, MemberSet, roundMembers } from "../../base/math/member-set.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { isCollocated } from "../../runtime/continuous/accuracy.js";
import { visitsOf } from "../../runtime/continuous/paths.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { Program } from "../../runtime/mdp/program.js";
import type { Policy } from "../../runtime/policies/policy.js";

type Followed = Pick<Policy, "decide" | "chances">;

const WALK = { runs: 12, steps: 40 };
/** Runs that keep within this share of a state's range, and within this many of its points, need closer ones. */
const NARROW = { share: 0.1, points: 10 };

/** The least and the greatest value of each state. */
function spansOf(program: Program, policies: Followed[], from: Point[]): [number, number][] {
  const spans = program.states.map((): [number, number] => [Infinity, -Infinity]);
  for (const policy of policies)
    for (const { x } of visitsOf(program, (own) => policy.decide(own), { ...WALK, from }))
      for (const slot of program.states.filter((own) => program.has(x, own)))
        spans[slot] = [Math.min(spans[slot][0], x[slot]), Math.max(spans[slot][1], x[slot])];
  return spans;
}

/** Beyond the span the gaps double, so that a rare step out of it is not thrown a whole cell away. */
function closerIn(set: MemberSet, [least, most]: [number, number]): Members | undefined {
  const { low, high, values, size } = set;
  const [width, cell] = [most - least, (high - low) / (size - 1)];
  const inside = values.filter((value) => value >= least && value <= most).length;
  if (!(width >= 0 && width < NARROW.share * (high - low) && inside < NARROW.points))
    return undefined;
  if (width <= 1e-9 * cell)
    return set.contains(least) === 1 ? undefined : [...values, least].sort((a, b) => a - b);
  const round = new MemberSet(roundMembers(least, most, Math.ceil(size / 2))).values.slice(1, -1);
  if (round.length < 2) return undefined;
  const step = round[1] - round[0];
  const points = [...round];
  for (let gap = step; gap < cell; gap *= 2) points.push(round[0] - gap, round.at(-1)! + gap);
  const added = points
    .map((point) => Number(point.toPrecision(12)))
    .filter((point) => point > low && point < high)
    .filter((point) => Math.abs(point - set.valueAt(set.nearest(point))) > step / 4);
  return [...values, ...added].sort((a, b) => a - b);
}

/** The same model on such points, or undefined if it needs none. Runs begin at `from`, or else at the start. */
export function withCloserPoints(
  { model, program, recompile }: Compiled & { program: Program },
  policies: Followed[],
  from: Point[],
): Program | undefined {
  const canBegin = from.length > 0 || !!program.equations.start;
  const isPlain = !program.plan.beliefs && !model.counting && !policies.some((own) => own.chances);
  if (!isCollocated(program) || !isPlain || !canBegin) return undefined;
  try {
    const spans = spansOf(program, policies, from);
    const closer = model.states.map(({ within, key, domain }, slot) =>
      within && model.actions.every((action) => action.key !== key)
        ? closerIn(domain, spans[slot])
        : undefined,
    );
    if (!closer.some(Boolean)) return undefined;
    const lists = model.states.flatMap(({ key }, slot) =>
      closer[slot] ? [[key, closer[slot]]] : [],
    );
    return new Program(recompile({ lists: Object.fromEntries(lists) }).definition);
  } catch (thrown) {
    // The work that follows meets the fault again, and reports it in its place.
    if (thrown instanceof DiagnosticError) return undefined;
    throw thrown;
  }
}
