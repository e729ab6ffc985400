// The slots, factors and blocks of a belief MDP, which follow from those of its POMDP.
import { joinSchedules, type Outline } from "../engines/factored/schedule.js";
import {
  type Definition,
  type Factor,
  type PartData,
  type Plan,
  type Stage,
} from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import type { Kernels } from "./kernel.js";
import type { Simplex } from "./simplex.js";
import { visibleStates } from "./visible.js";

/** A `CHANNEL`, or whether the decision is allowed. */
export type PayoffPart = number | "allowed";

export class GridLayout {
  readonly beliefSlot: number;
  /** By slot, the POMDP's own; -1 for the belief. */
  readonly origins: number[];
  /** Each is one of the POMDP's that is `kept`, or else its stage's factor of the belief. */
  readonly factors: { stage: number; kept?: number; factor: Factor }[];
  readonly tables: { stage: number; part: PayoffPart; reads: number[] }[] = [];
  readonly description: Omit<Definition, "equations">;

  /** A belief has this many `weights`. */
  constructor(
    private readonly pomdp: Program,
    kernels: Kernels[],
    private readonly weights: number,
    private readonly simplex: Simplex,
  ) {
    const { definition } = pomdp;
    const visible = visibleStates(pomdp);
    this.beliefSlot = visible.length;
    this.origins = [...visible, -1, ...pomdp.actions, pomdp.timeSlot];
    this.factors = kernels.flatMap((own, stage) => [
      ...this.keptFactors(own, stage),
      { stage, factor: this.beliefFactor(own, stage) },
    ]);
    const belief: PartData = {
      name: "belief",
      domain: { kind: "number", members: { low: 0, high: simplex.size - 1, count: simplex.size } },
      grid: true,
      internal: true,
    };
    const stages = definition.stages?.map(({ name, states, actions }) => ({
      name,
      states: this.withBelief(states),
      actions: this.slotsOf(actions),
    }));
    this.description = {
      states: [...visible.map((slot) => definition.states[slot]), belief],
      actions: definition.actions,
      parameters: [],
      unknowns: [],
      observations: [],
      stages,
      clock: definition.clock && this.origins.indexOf(definition.clock),
      learning: { mode: "none" },
      rewards: definition.rewards,
      policies: [],
      objective: definition.objective,
      plan: this.planFor(stages),
    };
  }

  /** Hidden states have no slot here. */
  private slotsOf(slots: number[]): number[] {
    return slots.map((slot) => this.origins.indexOf(slot)).filter((slot) => slot >= 0);
  }

  private withBelief(slots: number[]): number[] {
    return [...new Set([...this.slotsOf(slots).sort((a, b) => a - b), this.beliefSlot])];
  }

  /** What `require` reads in one stage. */
  private allowsReads(stage: number): number[] {
    return this.pomdp.plan.allowsReads.filter((slot) => this.pomdp.hasIn(stage, slot));
  }

  private keptFactors(kernels: Kernels, stage: number): GridLayout["factors"] {
    const { factors, beliefs } = this.pomdp.plan;
    return factors.flatMap((own, kept) => {
      if ((own.stage ?? 0) !== stage || kernels.replaces(own)) return [];
      const parents = beliefs!.inMoves ? this.withBelief(own.parents) : this.slotsOf(own.parents);
      return [{ stage, kept, factor: { ...own, targets: this.slotsOf(own.targets), parents } }];
    });
  }

  /** It reads what `require` does, so that the rows of forbidden decisions need not be filled. */
  private beliefFactor({ seen, moved, parents, lasts }: Kernels, stage: number): Factor {
    const readings = seen.length - moved.length;
    const signals = Math.min(40 * 2 ** readings, this.pomdp.combinations(moved) * 32 ** readings);
    const entries = signals * Math.min(this.weights, this.simplex.steps) * 0.75;
    return {
      targets: [...this.slotsOf(moved), this.beliefSlot],
      parents: this.withBelief([...parents, ...this.allowsReads(stage)]),
      outcomes: entries,
      entries,
      stage: stage || undefined,
      lasts: lasts || undefined,
    };
  }

  /** Each channel that the POMDP's block has becomes one table, which reads the belief too. */
  private outlineOf(stage: number): Outline {
    const { plan } = this.pomdp;
    const { edges, payoff } = plan.blocks[stage];
    const instructions: Outline["payoff"]["instructions"] = [];
    const tabulated = (part: PayoffPart, reads: number[]): number =>
      instructions.push({ op: "table", args: [this.tables.push({ stage, part, reads }) - 1] }) - 1;
    const reads = this.withBelief(
      payoff.instructions.flatMap(({ op, args }) => (op === "table" ? plan.tables[args[0]] : [])),
    );
    const channels = payoff.channels.map((own, channel) =>
      own === null ? null : tabulated(channel, reads),
    );
    const required = this.allowsReads(stage);
    const allowed = tabulated(
      "allowed",
      plan.beliefs!.inProblem ? this.withBelief(required) : this.slotsOf(required),
    );
    return {
      targets: edges.map(({ to }) => to),
      payoff: { instructions, channels, allowed, sound: false },
      discounts: plan.semiMarkov,
    };
  }

  private planFor(stages: Stage[] | undefined): Plan {
    const { plan, slots, actions, timeSlot } = this.pomdp;
    const factors = this.factors.map(({ factor }) => factor);
    const sizes = this.origins.map((origin) =>
      origin < 0 ? this.simplex.size : origin === timeSlot ? 1 : slots[origin].size,
    );
    const joint = plan.joint?.map((own) => ({ ...own, slots: this.slotsOf(own.slots) }));
    const schedules = joinSchedules(
      {
        sizes,
        stateCount: this.beliefSlot + 1,
        actionCount: actions.length,
        stages,
        factors,
        joint,
      },
      plan.blocks.map((_, stage) => this.outlineOf(stage)),
    );
    const readsOf = (own: number[]): number[] =>
      plan.beliefs!.inProblem ? this.withBelief(own) : this.slotsOf(own);
    // The POMDP's formulas are checked as its own, so none is in doubt here.
    const noDoubts = plan.doubts.rewards.map(() => null);
    return {
      auxiliaries: [],
      factors,
      ...schedules,
      joint,
      tables: this.tables.map(({ reads }) => reads),
      rowKeys: 0,
      stepCost: plan.stepCost,
      allowsReads: readsOf(plan.allowsReads),
      stopsReads: readsOf(plan.stopsReads),
      existsReads: this.slotsOf(plan.existsReads),
      restricted: plan.restricted,
      timed: plan.timed,
      semiMarkov: plan.semiMarkov,
      instant: plan.instant,
      ends: plan.ends,
      startOutcomes: 0,
      doubts: { rewards: noDoubts, terminals: noDoubts },
      evidence: [],
    };
  }
}
