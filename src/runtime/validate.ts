// Looks for faults without solving. Each formula is tried on the variables that it reads alone;
// where it fails, a whole state and decision are sought in which that matters.
import type { Doubt, Point } from "./definition.js";
import { Dynamics } from "./dynamics.js";
import {
  allows,
  deadEnd,
  exists,
  forEachDecision,
  meanReward,
  stopAt,
  terminalReward,
} from "./formulas.js";
import { Odometer } from "./odometer.js";
import type { Program } from "./program.js";
import { Streams, type Uniform } from "./random.js";
import { FactorRow } from "./row.js";
import { forEachStart } from "./start.js";
import type { StateSpace } from "./state-space.js";
import type { Watch } from "./watch.js";

export interface Scope {
  /** Outcomes to sum for each formula, past which it is sampled instead. */
  budget: number;
  /** Leaves out what an engine finds anyway: the transition, `require`, and this reward. */
  solving?: number;
}

class Validation {
  exhaustive = true;
  private readonly x: Point;
  private readonly dynamics: Dynamics;
  private uniform?: Uniform;
  /** What is left of the present formula's budget. */
  private left = 0;

  constructor(
    private readonly space: StateSpace,
    private readonly program: Program,
    private readonly scope: Scope,
    private readonly watch: Watch,
  ) {
    this.x = program.point();
    this.dynamics = new Dynamics(space);
  }

  /** Sets `slots` to every combination, or to random ones if `budget` does not cover them all. */
  private *combinations(slots: number[], cost: number, budget: number): Generator<number> {
    const { program, x } = this;
    const total = program.combinations(slots);
    if (total * cost <= budget) {
      const odometer = new Odometer(program, slots, x);
      for (let k = 0; k < total; k++, odometer.advance()) yield k / total;
      return;
    }
    this.exhaustive = false;
    const uniform = (this.uniform ??= new Streams(1).stream(0));
    for (let spent = cost + slots.length; spent <= budget / 2; spent += cost + slots.length) {
      for (const slot of slots) {
        const { domain, size } = program.slots[slot];
        // Faults gather at the ends of sets.
        const share = Math.min(Math.max(1.5 * uniform() - 0.25, 0), 1 - 1e-12);
        x[slot] = share * size < domain.size ? domain.at(Math.floor(share * size)) : NaN;
      }
      yield (2 * spent) / budget;
    }
  }

  /** Where `isSuspect` holds, tries `confirm` on each setting of the `others`, for it to throw. */
  private async scan(
    { reads, outcomes }: Doubt,
    isSuspect: () => boolean,
    others: number[],
    confirm: () => void,
  ): Promise<void> {
    const { x } = this;
    const free = others.filter((slot) => !reads.includes(slot));
    const saved = x.slice();
    this.left = this.scope.budget;
    let spent = 0;
    for (const done of this.combinations(reads, outcomes, this.scope.budget)) {
      if (isSuspect()) {
        saved.set(x);
        const completions = this.combinations(free, 1, Math.max(this.left / 8, 1));
        while (!completions.next().done) {
          this.left--;
          confirm();
        }
        x.set(saved);
      }
      if ((spent += outcomes) < 1e5) continue;
      spent = 0;
      await this.watch.proceed("Checking", done);
    }
  }

  private isLive(): boolean {
    return exists(this.program, this.x) && stopAt(this.program, this.x) < 0;
  }

  private hasDecision(): boolean {
    const { program, x } = this;
    let any = false;
    for (const decision of program.decisions) {
      program.assign(x, program.actions, decision);
      const allowed = program.equations.allows(x);
      if (allowed !== allowed) return false;
      any ||= allowed === 1;
    }
    return any;
  }

  private async decisions(liveness: number[]): Promise<void> {
    const { program, x } = this;
    const reads = program.plan.allowsReads.filter((slot) => !program.actions.includes(slot));
    if (program.decisionCount > this.scope.budget) return void (this.exhaustive = false);
    await this.scan(
      { reads, outcomes: program.decisions.length + 1 },
      () => !this.hasDecision(),
      liveness,
      () => {
        if (!this.isLive()) return;
        forEachDecision(program, x, () => {});
        throw deadEnd(program, x);
      },
    );
  }

  private async factors(guards: number[]): Promise<void> {
    const { program, x } = this;
    for (const [number, { targets, parents, outcomes }] of program.plan.factors.entries()) {
      const row = new FactorRow(
        targets.map((slot) => program.slots[slot]),
        [],
      );
      const strays = (): boolean => {
        row.clear();
        program.equations.factors[number](x, row);
        return row.stray !== undefined;
      };
      // An auxiliary's value is not chosen: it follows from what its own factor reads.
      const hidden = parents.some((slot) => slot > program.timeSlot);
      const causes = hidden
        ? program.plan.factors.slice(0, program.plan.auxiliaries.length).flatMap((f) => f.parents)
        : [];
      const others = [...new Set([...guards, ...causes])].filter(
        (slot) => slot <= program.timeSlot,
      );
      await this.scan({ reads: parents, outcomes }, strays, others, () => {
        if (this.isLive() && allows(program, x)) this.dynamics.check(x);
      });
    }
  }

  /** Under `states where`, most combinations do not exist, so the states are taken one by one. */
  private async existingStates(): Promise<void> {
    const { program, space, x } = this;
    const outcomes = program.plan.factors.reduce((sum, factor) => sum + factor.outcomes, 0);
    const stride = Math.ceil(
      (space.size * program.decisionCount * outcomes) / (4 * this.scope.budget),
    );
    if (stride > 1) this.exhaustive = false;
    for (
      let index = 0;
      index < space.size && outcomes <= 100 * this.scope.budget;
      index += stride
    ) {
      space.assign(x, index);
      if (this.isLive()) forEachDecision(program, x, () => this.dynamics.check(x));
      await this.watch.proceed("Checking", index / space.size);
    }
  }

  async run(): Promise<void> {
    const { program, x, scope } = this;
    const { plan, equations, timeSlot } = program;
    const liveness = plan.restricted
      ? [...new Set([...program.states, ...plan.stopsReads])]
      : plan.stopsReads;
    const guards = [...new Set([...liveness, ...plan.allowsReads])];
    if (scope.solving === undefined) {
      await this.scan(
        { reads: plan.stopsReads, outcomes: 1 },
        () => Number.isNaN(program.stopAt(x)),
        liveness,
        () => this.isLive(),
      );
      await this.decisions(liveness);
      await (plan.restricted ? this.existingStates() : this.factors(guards));
    }
    for (const [reward, doubt] of plan.doubts.rewards.entries()) {
      if (!doubt || reward === scope.solving) continue;
      await this.scan(
        doubt,
        () => !Number.isFinite(equations.rewards[reward](x)),
        guards,
        () => {
          if (this.isLive() && allows(program, x)) meanReward(program, x, reward);
        },
      );
    }
    for (const [reward, doubt] of plan.doubts.terminals.entries()) {
      if (!doubt) continue;
      const fails = (): boolean => !Number.isFinite(equations.terminals[reward](x));
      await this.scan(doubt, fails, liveness, () => {
        if (exists(program, x) && stopAt(program, x) >= 0) terminalReward(program, x, reward);
      });
      if (program.criterion !== "horizon") continue;
      x[timeSlot] = program.horizon;
      const reads = doubt.reads.filter((slot) => slot !== timeSlot);
      await this.scan({ ...doubt, reads }, fails, plan.restricted ? program.states : [], () => {
        if (exists(program, x)) terminalReward(program, x, reward);
      });
      x[timeSlot] = 0;
    }
    if (equations.start && plan.startOutcomes <= scope.budget) forEachStart(program, () => {});
  }
}

/** Throws the first fault found. Says whether every state and decision was covered. */
export async function validate(space: StateSpace, scope: Scope, watch: Watch): Promise<boolean> {
  const validation = new Validation(space, space.program, scope, watch);
  await validation.run();
  return validation.exhaustive;
}
