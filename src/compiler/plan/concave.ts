// Finds whether one action with many values can be searched instead of tried in full. The transition
// must see it only through a post-decision state, such as the savings or the stock after ordering.
// The part of the reward that this state does not fix must be concave in the action, piece by piece.
import { near } from "../../base/math/scalar.js";
import { isFiniteRange } from "../../base/math/range.js";
import type { ConcavePlan } from "../../runtime/mdp/concave.js";
import { concavityOf } from "../intervals/concavity.js";
import { boundsOf } from "../intervals/symbolic.js";
import type { Graph } from "../model/graph.js";
import { isStaged, type Model, nodesOf } from "../model/model.js";
import { isExpectation, type Node, reachable } from "../model/node.js";
import { isSemiMarkov } from "./factoring.js";
import type { Formulas } from "./formulas.js";
import type { Slots } from "./slots.js";
import { type Term, totalOf, termsOf } from "./sums.js";

/** A search takes about as long as trying this many values in the factored engine's kernels. */
const WORTH_SEARCHING = 100;
/** Second derivatives and their bounds take dozens of nodes for each of the reward's. */
const MOST_NODES = 200;

/** See `ConcaveEquations`. */
export interface Concave {
  plan: ConcavePlan;
  action: Node;
  /** The upper end of an interval of the action. */
  last: Node;
  shift: Node;
  before: Node;
  after: Node;
  shape: Node;
}

const keyOf = (terms: Term[]): string =>
  terms
    .map(([{ id }, coefficient]) => `${id} ${coefficient}`)
    .sort()
    .join();

/** The post-decision state is the action plus a shift, which the state decides. */
class Shifted {
  constructor(
    private readonly graph: Graph,
    private readonly action: Node,
    readonly terms: Term[],
  ) {}

  /** A sum that holds the action once: the terms that the state decides, with the action's sign as +, and the others. */
  static split(graph: Graph, action: Node, sum: Node): [Term[], Node[]] | undefined {
    const terms = [...termsOf(sum, (node) => node.reads !== 0n)];
    const [, sign = 0] = terms.find(([term]) => term === action) ?? [];
    if (Math.abs(sign) !== 1) return undefined;
    const isShift = (term: Node): boolean =>
      term.reads !== 0n && (term.reads & (graph.random | action.reads)) === 0n;
    return [
      terms
        .filter(([term]) => isShift(term))
        .map(([term, coefficient]) => [term, sign * coefficient]),
      terms.map(([term]) => term).filter((term) => term !== action && !isShift(term)),
    ];
  }

  /** What the roots read besides the post-decision state. That includes the action, if they see it by itself. */
  othersReadBy(roots: Node[]): bigint {
    const { graph, action, terms } = this;
    let reads = 0n;
    const seen = new Set(roots);
    for (const node of seen) {
      const isOwn = (node.reads & action.reads) !== 0n;
      const [shift, rest] = (isOwn && Shifted.split(graph, action, node)) || [];
      if (shift && keyOf(shift) === keyOf(terms)) rest!.forEach((term) => seen.add(term));
      else if (isOwn && node !== action) node.args.forEach((arg) => seen.add(arg));
      else reads |= node.reads;
    }
    return reads & ~graph.random;
  }
}

/** Whether a term moves only by whole steps of the action. */
function isOnLattice({ range, variable, op }: Node, step: number): boolean {
  const spacing = op === "variable" && variable!.domain ? variable!.domain.step : +range.whole;
  const steps = spacing / step;
  return isFiniteRange(range) && steps >= 0.5 && near(steps, Math.round(steps));
}

export function concaveOf(
  model: Model,
  [{ step, means, allows }]: Formulas[],
  slots: Slots,
  thorough: boolean,
): Concave | undefined {
  const { graph, objective, actions } = model;
  const [largest] = actions.toSorted((a, b) => b.domain.size - a.domain.size);
  if (!objective || !largest || largest.domain.size < (thorough ? 3 : WORTH_SEARCHING))
    return undefined;
  const isPlain = objective.per === undefined && objective.constraints.length === 0;
  if (!isPlain || isStaged(model) || isSemiMarkov(model) || model.believed) return undefined;
  const { members, size, step: spacing } = largest.domain;
  const isIncreasing = Array.isArray(members)
    ? members.every((member, k) => k === 0 || member > members[k - 1])
    : spacing > 0;
  const mean = means[objective.reward];
  if (!isIncreasing || reachable([mean, allows]).length > MOST_NODES) return undefined;

  const action = graph.variable(largest);
  const moves = nodesOf(step.next);
  const shifts = reachable(moves)
    .flatMap((node) => (node.reads & action.reads ? [Shifted.split(graph, action, node)?.[0]] : []))
    .filter((terms) => terms?.every(([term]) => spacing > 0 && isOnLattice(term, spacing)));
  const candidates = [...new Map([[], ...shifts].map((terms) => [keyOf(terms!), terms!])).values()]
    .map((terms) => {
      const shifted = new Shifted(graph, action, terms);
      const shift = totalOf(graph, terms);
      const span = terms.length > 0 ? (shift.range.high - shift.range.low) / spacing : 0;
      const [context, length] = [shifted.othersReadBy(moves), size + Math.round(span)];
      return { shifted, shift, context, length, count: length * slots.combinations(context) };
    })
    .filter(({ context }) => (context & action.reads) === 0n);
  const [found] = candidates.toSorted((a, b) => a.count - b.count);
  if (!found) return undefined;

  const terms = [...termsOf(mean, (node) => (node.reads & action.reads) !== 0n)].map(
    ([term, coefficient]): Term => [
      term,
      objective.direction === "maximize" ? coefficient : -coefficient,
    ],
  );
  const isAfter = ([term]: Term): boolean =>
    (found.shifted.othersReadBy([term]) & ~found.context & ~model.time.bit) === 0n;
  const before = totalOf(
    graph,
    terms.filter((term) => !isAfter(term)),
  );
  if (reachable([before]).some((node) => isExpectation(node) && node.reads & action.reads))
    return undefined;
  const last = graph.variable(graph.declare({ role: "auxiliary", name: "last" }), action.range);
  const isConcave = concavityOf(graph, before, action, last);
  if (!isConcave) return undefined;
  const allowed = boundsOf(graph, allows, new Map([[action, last]]));
  const unknown = graph.constant(2);
  const ifAllowed = graph.apply("if", [
    graph.all([allowed.low, isConcave]),
    graph.constant(1),
    unknown,
  ]);
  return {
    plan: {
      action: slots.variables.indexOf(largest),
      context: slots.of(found.context & ~model.time.bit),
      length: found.length,
      leastShift: found.shift.range.low,
    },
    action,
    last,
    shift: found.shift,
    before,
    after: totalOf(graph, terms.filter(isAfter)),
    shape: graph.apply("if", [
      allowed.high,
      ifAllowed,
      graph.apply("multiply", [allowed.low, unknown]),
    ]),
  };
}
