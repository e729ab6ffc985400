// The MDP on the counts of exchangeable parts. Its states are those that are not counted and then
// each group's tally; its actions are those that are not the parts' and then a placement's number.
// Each of its formulas is the model's own, at the one state and decision that represent the others.
import { hashed } from "../../base/math/tally.js";
import { splitName } from "../../base/values/domain.js";
import { RATES } from "../cost/rates.js";
import type { Definition, Equations, Formula, PartData, Plan, Point } from "../mdp/definition.js";
import { Fault } from "../mdp/fault.js";
import { Program } from "../mdp/program.js";
import { forEachStart } from "../mdp/start.js";
import type { Parts, Reach } from "./parts.js";
import { place, type Placement, Placements } from "./placements.js";

function numbersBelow(name: string, count: number): PartData {
  return {
    name,
    domain: { kind: "number", members: { low: 0, high: count - 1, count } },
    internal: true,
  };
}

export class LumpedMdp {
  readonly program: Program;
  /** By slot, the model's own; -1 for a tally and for the placement. */
  private readonly origins: number[];
  private readonly firstPoint: Point;
  private readonly firstTally: number;
  private readonly placementSlot: number;
  /** The model's point that was last asked for, with the tallies and the placement that it has. */
  private readonly last: { x: Point; tallies: number; placement?: Placement };

  /** `placements` are by the combination of the tallies. */
  private constructor(
    readonly parts: Parts,
    private readonly placements: Placement[][],
  ) {
    const { program: own, sharedStates, sharedActions, groups } = parts;
    this.origins = [...sharedStates, ...groups.map(() => -1), ...sharedActions, -1, own.timeSlot];
    this.firstTally = sharedStates.length;
    this.placementSlot = this.origins.length - 2;
    this.last = { x: own.point(), tallies: -1 };
    const equations = this.equations();
    this.program = new Program({ ...this.description(), equations: () => () => equations });
    this.firstPoint = this.program.point();
  }

  /** Undefined if listing its decisions takes more steps than `budget`. */
  static of(parts: Parts, budget = Infinity): LumpedMdp | undefined {
    const lister = new Placements(parts);
    const all = parts.groups.reduce(
      (lists, { tallies }) =>
        lists.flatMap((list) =>
          Array.from({ length: tallies.size }, (_, tally) => [...list, tally]),
        ),
      [[]] as number[][],
    );
    const placements: Placement[][] = [];
    for (const tallied of all) {
      const own = lister.at(tallied, budget);
      if (!own) return undefined;
      placements.push(own);
      budget -= own.length;
    }
    return new LumpedMdp(parts, placements);
  }

  /** Tells apart two numberings of the states and decisions, for files that hold those numbers. */
  get signature(): string {
    const numbers = this.placements.flatMap((own) => [
      own.length,
      ...own.flatMap(({ moved, named }) => [...moved.flatMap(Object.values), ...named]),
    ]);
    const hash = [...this.origins, ...numbers].reduce(hashed, 0);
    return `${this.program.stateCount} ${numbers.length} ${hash}`;
  }

  private talliesAt(point: Point): Point {
    return point.subarray(this.firstTally, this.program.states.length);
  }

  private combinationAt(point: Point): number {
    return this.parts.groups.reduce(
      (sum, { tallies }, group) => sum * tallies.size + point[this.firstTally + group],
      0,
    );
  }

  /** Undefined past the last that the point's tallies have. */
  placementAt(point: Point): Placement | undefined {
    return this.placements[this.combinationAt(point)][point[this.placementSlot]];
  }

  /** The point that counts one of the model's, with its first decision. */
  pointOf(x: Point): Point {
    const { parts, firstTally } = this;
    const point = this.firstPoint.slice();
    parts.sharedStates.forEach((origin, slot) => (point[slot] = x[origin]));
    parts.talliesAt(x).forEach((tally, group) => (point[firstTally + group] = tally));
    point[this.program.timeSlot] = x[parts.program.timeSlot];
    return point;
  }

  /** Gives `x`, which `point` counts, the point's decision. */
  decideAs(x: Point, point: Point, ranked = this.parts.ranked(x)): void {
    const first = this.program.states.length;
    this.parts.sharedActions.forEach((slot, k) => (x[slot] = point[first + k]));
    place(this.parts, x, ranked, this.placementAt(point)!);
  }

  /** The model's point that represents this one. The next call overwrites it. */
  represented(point: Point): Point {
    const { parts, origins, last } = this;
    const [tallies, placement] = [this.combinationAt(point), this.placementAt(point)];
    origins.forEach((origin, slot) => origin >= 0 && (last.x[origin] = point[slot]));
    if (tallies !== last.tallies) parts.represent(last.x, this.talliesAt(point));
    if (placement && placement !== last.placement) place(parts, last.x, parts.all, placement);
    [last.tallies, last.placement] = [tallies, placement];
    return last.x;
  }

  /** A fault on counts is reported at the state that represents them. */
  inOwnTerms(thrown: unknown): unknown {
    if (!(thrown instanceof Fault) || thrown.program !== this.program) return thrown;
    const { code, message } = thrown.diagnostics[0];
    const [, state] =
      /^state (\d+)$/.exec(("formula" in thrown.site && thrown.site.formula) || "") ?? [];
    const site = state
      ? {
          kind: thrown.site.kind as "step" | "start",
          formula: `state ${this.origins[+state]}` as const,
        }
      : thrown.site;
    return new Fault(this.parts.program, site, this.represented(thrown.x), code, message);
  }

  private forEachStart(reach: Reach): void {
    const { parts } = this;
    const { program: own } = parts;
    if (own.equations.alike!.start) return parts.forEachOutcome(own.point(), "start", reach);
    const count = this.program.states.length;
    forEachStart(own, (x, probability) =>
      reach(probability, [...this.pointOf(x).subarray(0, count)]),
    );
  }

  private equations(): Equations {
    const { parts } = this;
    const own = parts.program.equations;
    const lifted =
      (formula: Formula): Formula =>
      (point) =>
        formula(this.represented(point));
    const allows = lifted(own.allows);
    return {
      discount: own.discount,
      horizon: own.horizon,
      exists: () => 1,
      stops: own.stops.map(lifted),
      allows: (point) => (this.placementAt(point) ? allows(point) : 0),
      possible: () => 1,
      rewards: own.rewards.map(lifted),
      terminals: own.terminals.map(lifted),
      duration: lifted(own.duration),
      factors: [
        (point, row) =>
          parts.forEachOutcome(this.represented(point), "step", (p, next) => row.addAll(p, next)),
      ],
      start: own.start && ((_, row) => this.forEachStart((p, first) => row.addAll(p, first))),
      tables: [],
      evidence: [],
      policies: [],
      drawUnknowns: () => [],
      step() {
        throw new Error("It is the model that is simulated, and never its counts.");
      },
    };
  }

  private description(): Omit<Definition, "equations"> {
    const { program: own, groups, sharedStates, sharedActions } = this.parts;
    const { definition } = own;
    const most = this.placements.reduce((count, { length }) => Math.max(count, length), 1);
    const nameOf = (slot: number): string => splitName(own.slots[slot].name).name;
    const states = [
      ...sharedStates.map((slot) => definition.states[slot]),
      ...groups.map(({ parts, tallies }) =>
        numbersBelow(`counts of ${nameOf(parts[0].states[0])}`, tallies.size),
      ),
    ];
    return {
      states,
      actions: [
        ...sharedActions.map((slot) => definition.actions[slot - own.states.length]),
        numbersBelow("placement", most),
      ],
      parameters: [],
      unknowns: [],
      observations: [],
      learning: { mode: "none" },
      rewards: definition.rewards,
      policies: [],
      objective: definition.objective,
      plan: this.plan([...states.keys()]),
    };
  }

  /** It is only ever solved on explicit rows, so it has no schedule. */
  private plan(states: number[]): Plan {
    const { program: own, groups } = this.parts;
    const { plan, definition } = own;
    const { branches, outcomes } = plan.alike!;
    const all = [...this.origins.keys()].slice(0, plan.timed ? undefined : -1);
    const entries = groups.reduce((count, { tallies }) => count * tallies.size, branches);
    const work = groups.reduce(
      (sum, { tallies }) =>
        sum + tallies.kinds * outcomes + (RATES.sweptEntry * tallies.work) / RATES.outcome,
      0,
    );
    const { reward } = definition.objective!;
    const payoff = { instructions: [], channels: [], sound: false };
    return {
      auxiliaries: [],
      factors: [
        {
          targets: states,
          parents: all,
          outcomes: entries + branches * work,
          entries,
          lasts: plan.semiMarkov || undefined,
        },
      ],
      blocks: [{ edges: [], outer: [], payoff, cost: Infinity }],
      tables: [],
      stateOrder: states,
      sweepCost: Infinity,
      rowKeys: 0,
      stepCost: plan.stepCost,
      allowsReads: all,
      stopsReads: plan.stopsReads.length > 0 ? states : [],
      existsReads: [],
      restricted: false,
      timed: plan.timed,
      semiMarkov: plan.semiMarkov,
      instant: plan.instant,
      ends: plan.ends,
      startOutcomes: own.equations.alike!.start ? entries : plan.startOutcomes,
      // Only the objective's rewards are proved to be the same at all the states that one represents.
      doubts: {
        rewards: plan.doubts.rewards.map(() => null),
        terminals: plan.doubts.terminals.map((doubt, k) =>
          doubt && k === reward ? { ...doubt, reads: states } : null,
        ),
      },
      evidence: [],
    };
  }
}
