// Single values, not combinations: most sound models have combinations that never arise.
import { isStaged, nodesOf, type Part } from "../../compiler/model/model.js";
import { type Node, reachable } from "../../compiler/model/node.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { forEachStart } from "../../runtime/mdp/start.js";
import { type Chain, chainOf, wholeChain } from "../chains.js";
import { causesOf } from "../influence.js";
import type { General, Lint, Subject } from "../subject.js";
import { describeMembers } from "../wording.js";

/** Outcomes summed and successors visited: for the whole model, and then for all the states one by one. */
const BUDGET = 3e5;
const MOST_STARTS = 1e4;
const MOST_MEMBERS = 1e5;

/** Whether a state follows a parameter that may be keeping it back: a switch, a 0, or its start. */
function isHeldBack({ model }: General, slot: number): boolean {
  const { states, steps, start } = model;
  const causes = causesOf(model, [model.graph.variable(states[slot])]);
  const slots = [...states.keys()].filter((k) => causes.has(states[k]));
  const read = (roots: Node[]): typeof model.parameters => {
    const nodes = new Set(reachable(roots));
    return model.parameters.filter(({ node }) => nodes.has(node));
  };
  const moves = steps.flatMap(({ next, requirements }) => [
    ...slots.map((k) => next[k]),
    ...requirements,
  ]);
  return (
    read([start![slot].node]).some(({ structural }) => !structural) ||
    read(nodesOf(moves)).some(
      ({ within, node }) =>
        ("data" in within && within.kind !== "number") ||
        Array.from(node.value as ArrayLike<number>).every((value) => value === 0),
    )
  );
}

/** Whether all that is missing is the little that lies behind the start, as when a count only falls. */
function isJustBehind({ domain }: Part, start: unknown, missing: Set<number>): boolean {
  if (domain.kind !== "number" || missing.size > domain.size / 5) return false;
  const first = domain.position(start as number);
  const positions = [...missing];
  return (
    (missing.size === first && positions.every((k) => k < first)) ||
    (missing.size === domain.size - 1 - first && positions.every((k) => k > first))
  );
}

/** Strikes out each value that it finds a way to. */
class Search {
  left = BUDGET;
  /** By slot, the positions of the values not yet reached. */
  readonly missing = new Map<number, Set<number>>();
  private readonly starts: Point[] = [];

  constructor(
    private readonly program: Program,
    slots: number[],
  ) {
    for (const slot of slots)
      this.missing.set(slot, new Set(program.slots[slot].domain.values.keys()));
    forEachStart(program, (x) => this.starts.push(x.slice()));
  }

  /** Says whether it followed the chain to its end, or until nothing was missing. */
  follow(chain: Chain): boolean {
    const { program, missing } = this;
    const open = new Set(chain.slots.filter((slot) => missing.get(slot)?.size));
    const strike = (x: Point): void => {
      for (const slot of open) {
        const positions = missing.get(slot)!;
        if (program.has(x, slot)) positions.delete(program.slots[slot].domain.position(x[slot]));
        if (positions.size === 0) open.delete(slot);
      }
    };
    const waiting: Point[] = this.starts.map((x) => x.slice());
    waiting.forEach(strike);
    const seen = new Set<number>();
    while (open.size > 0 && waiting.length > 0) {
      this.left -= chain.cost;
      if (!(this.left > 0)) break;
      const x = waiting.pop()!;
      chain.forEachMove(x, ({ index, count }) => {
        for (let k = 0; k < count && --this.left > 0; k++) {
          if (seen.has(index[k])) continue;
          seen.add(index[k]);
          const reached = x.slice();
          chain.assign(reached, index[k]);
          strike(reached);
          waiting.push(reached);
          this.left -= reached.length;
        }
      });
    }
    return this.left > 0;
  }
}

export function* unreachable({ model, program, space, general }: Subject): Iterable<Lint> {
  const { plan } = program;
  const { states, actions, steps, unknowns } = model;
  if (!model.start || !general || plan.startOutcomes > MOST_STARTS) return;
  if (plan.beliefs?.inStart || plan.beliefs?.inMoves) return;
  // What one hypothesis cannot reach, another may.
  if (unknowns.some(({ prior }) => prior.value !== undefined)) return;
  let room = MOST_MEMBERS;
  const slots = program.states.filter((slot) => {
    const { grid, domain, key } = states[slot];
    return !grid && actions.every((action) => action.key !== key) && (room -= domain.size) >= 0;
  });
  if (slots.length === 0) return;
  const search = new Search(program, slots);
  const width = plan.factors.reduce((count, { entries }) => count * entries, 1);
  const isNarrow = Math.min(width, space.size) * program.decisionCount <= BUDGET;
  const isWhole = (isStaged(model) || isNarrow) && search.follow(wholeChain(space));
  if (!isWhole && isStaged(model)) return;
  search.left = BUDGET;

  const unentered = isStaged(model) ? search.missing.get(0)! : new Set();
  for (const [slot, positions] of search.missing) {
    if (positions.size > 0 && !isWhole && !search.follow(chainOf(space, slot))) continue;
    if (positions.size === 0 || isHeldBack(general, slot)) continue;
    if (isJustBehind(states[slot], model.start[slot].node.value, positions)) continue;
    const { name, domain, span } = states[slot];
    const [first] = positions;
    if (positions === unentered) {
      for (const stage of Array.from(positions, (k) => general.unroller.loaded.stages[k]))
        yield {
          code: "unreachable",
          message: `The process never enters the stage \`${stage.name}\` from the start, whatever is decided. Lead a \`goto\` to it, or remove it.`,
          span: stage.span,
        };
    } else if (steps.some((step, k) => step.states.includes(slot) && !unentered.has(k)))
      yield {
        code: "unreachable",
        message: `From the start, \`${name}\` never becomes ${describeMembers(domain, [...positions])}, whatever is decided. Either its next value leaves something out, or its set is wider than it need be.`,
        span,
        witness: { [name]: domain.show(domain.at(first)) },
      };
  }
}
