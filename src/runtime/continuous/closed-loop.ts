// A policy may give any number in range, which no list of decisions holds. So the engines follow it in a
// model that has it built in, and has nothing left to decide.
import { AS_SET } from "../../base/values/decision-code.js";
import type { Definition, Equations, Filling, Formula, Point, Sink } from "../mdp/definition.js";
import { PointCache } from "../mdp/point-cache.js";
import { Program } from "../mdp/program.js";
import type { Policy } from "../policies/policy.js";
import { INSET } from "./axis.js";

interface Acted {
  point: Point;
  isDecided: boolean;
}

/**
 * Sharing a value between grid points would put some of it on an end that is never left, as a stock of 0
 * is not. Where the process itself moves away from an end, values in that end's cell go to the next point.
 */
function keptFromEnds(world: Program, targets: number[], fill: Filling): (row: Sink) => Sink {
  const repels = (target: number, end: number, next: number): boolean => {
    const x = world.point();
    for (const slot of world.states)
      x[slot] = world.slots[slot].domain.valueAt(world.slots[slot].size >> 1);
    const meanFrom = (value: number): number => {
      let mean = 0;
      const addAll = (p: number, values: number[]): void => void (mean += p * values[target]);
      fill(x.with(targets[target], value), { addAll, add: (p, own) => addAll(p, [own]) });
      return (mean - end) / (next - end);
    };
    return meanFrom(end) < 1e-3 && meanFrom((end + next) / 2) > 0.5;
  };
  const cells = targets.flatMap((slot, target) => {
    const { domain, size } = world.slots[slot];
    if (!world.definition.states[slot]?.within || world.definition.stages || size < 3) return [];
    return [
      { target, end: domain.low, next: domain.at(1) },
      { target, end: domain.high, next: domain.at(size - 2) },
    ].filter(({ end, next }) => repels(target, end, next));
  });
  if (cells.length === 0) return (row) => row;
  const moved = (value: number, k: number): number =>
    cells.find(({ target, end, next }) => target === k && (value - end) * (next - value) > 0)
      ?.next ?? value;
  return (row) => ({
    add: (p, value) => row.add(p, moved(value, 0)),
    addAll: (p, values) => row.addAll(p, values.map(moved)),
  });
}

/** The model on its round numbers, and the policy that takes its one decision. */
export interface ClosedLoop {
  program: Program;
  policy: Policy;
}

export function closedLoop(world: Program, policy: Policy): ClosedLoop {
  const { states, timeSlot, equations: own, definition, plan } = world;
  const weights = plan.beliefs && world.weights;
  const isSound = (x: Point): boolean => own.rewards.every((mean) => Number.isFinite(mean(x)));
  const act = (given: Point): Acted => {
    const point = given.slice();
    const decision = policy.decide(point, weights);
    if (decision >= 0) world.decide(point, decision);
    if (decision >= 0 && own.allows(point) === 1) return { point, isDecided: true };
    // Any decision will do to build the rows. It is a fault only if the process gets here.
    for (const other of world.decisionsAt(point)) {
      world.decide(point, other);
      if (own.allows(point) === 1 && isSound(point)) break;
    }
    return { point, isDecided: false };
  };
  const inset = (x: Point): Point =>
    x.map((value, slot) => {
      if (!definition.states[slot]?.within || !world.has(x, slot)) return value;
      const { low, high } = world.slots[slot].domain;
      return Math.min(Math.max(value, low + INSET * (high - low)), high - INSET * (high - low));
    });
  const cache = new PointCache<Acted>([...states, timeSlot]);
  const actedAt = (x: Point): Acted =>
    cache.get(x, () => {
      const acted = act(x);
      return acted.isDecided && isSound(acted.point) ? acted : act(inset(x));
    });
  const room = world.point();
  const decided = (x: Point): Point => {
    room.set(x.subarray(0, room.length));
    room.set(actedAt(x).point.subarray(0, timeSlot));
    return room;
  };
  const lifted =
    (formula: Formula): Formula =>
    (x) =>
      formula(decided(x));
  const equations: Equations = {
    ...own,
    continuous: undefined,
    mayAllow: undefined,
    circuit: undefined,
    rowKey: undefined,
    possible: () => 1,
    allows: lifted(own.allows),
    rewards: own.rewards.map(lifted),
    undiscounted: own.undiscounted?.map(lifted),
    constraints: own.constraints?.map((limit) => ({ ...limit, mean: lifted(limit.mean) })),
    terminals: own.terminals.map((ending) => (x) => {
      const value = ending(x);
      return Number.isFinite(value) ? value : ending(inset(x));
    }),
    duration: lifted(own.duration),
    factors: own.factors.map((fill, k) => {
      const sinkOf = keptFromEnds(world, plan.factors[k].targets, (x, row) =>
        fill(decided(x), row),
      );
      return (x, row) => fill(decided(x), sinkOf(row));
    }),
  };
  const everything = (reads: number[]): number[] =>
    [...new Set([...states, ...reads])].sort((a, b) => a - b);
  const closed: Definition = {
    ...definition,
    actions: definition.actions.map(({ name }) => ({
      name,
      domain: { kind: "number", members: [0] },
    })),
    plan: {
      ...plan,
      factors: plan.factors.map((factor) => ({ ...factor, parents: everything(factor.parents) })),
      allowsReads: states,
      doubts: { rewards: own.rewards.map(() => null), terminals: own.rewards.map(() => null) },
      rowKeys: 0,
      joint: undefined,
      timed: plan.timed || world.criterion === "horizon",
      // Its equations have been weighed by the world's belief already.
      beliefs: undefined,
    },
    source: undefined,
    equations: () => () => equations,
  };
  return {
    program: new Program(closed),
    policy: {
      decide: (x) => (actedAt(x).isDecided ? 0 : -1),
      fault: (x) => policy.fault(x.slice(), weights),
    },
  };
}

/** The listed decision that is nearest to the one that a policy gave, where only those can be followed. */
export function listedDecision(program: Program, x: Point, decision: number): number {
  if (decision !== AS_SET) return decision;
  for (const slot of program.stageAt(x).actions) {
    const { domain } = program.slots[slot];
    x[slot] = domain.valueAt(domain.nearest(x[slot]));
  }
  return program.decisionsIn(x).numberAt(x);
}
