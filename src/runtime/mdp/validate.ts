// Looks for faults without solving. Each formula is tried on the variables that it reads alone;
// where it fails, a whole state and decision are sought in which that matters.
import { type Group, groupsAt, quantityFault, unobserved } from "./quantities.js";
import { meanDecisions, MOST_DECISIONS } from "./decisions.js";
import type { FinitenessCheck, Factor, Point } from "./definition.js";
import { Discounting } from "./discounting.js";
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
import { Streams, type Uniform } from "../context/random.js";
import { FactorRow } from "./row.js";
import { startSituations } from "./situation.js";
import { forEachStart } from "./start.js";
import type { StateSpace } from "./state-space.js";
import type { ProgressMonitor } from "../context/progress.js";

export interface Scope {
  /** Outcomes to sum, past which formulas are sampled instead. */
  budget: number;
  /** Leaves out what an engine finds anyway: the transition, `require`, and this reward. */
  solving?: number;
  /** States whose next value is known to be sound. */
  proved?: number[];
}

/** Where `states where` leaves fewer than this share of the combinations, it is quicker to go through those. */
const THIN = 1 / 8;
/** A formula may take half of what is left of the budget, and at least this share of the whole. */
const LEAST_SHARE = 1 / 50;

class Validation {
  exhaustive = true;
  private stage = 0;
  private readonly x: Point;
  private readonly dynamics: Dynamics;
  private uniform?: Uniform;
  /** What is left of the budget. */
  private left: number;
  /** By stage, the groups that have an observation. */
  private readonly observing: Group[][] = [];

  constructor(
    private readonly space: StateSpace,
    private readonly program: Program,
    private readonly scope: Scope,
    private readonly monitor: ProgressMonitor,
  ) {
    this.x = program.point();
    this.left = scope.budget;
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

  /** Those of the slots that vary in the present stage. */
  private inStage(slots: number[]): number[] {
    const { program, stage } = this;
    return slots.filter(
      (slot) => program.hasIn(stage, slot) && (slot > 0 || !program.definition.stages),
    );
  }

  /** Where `isSuspect` holds, tries `confirm` on each setting of the `others`, for it to throw. */
  private async scan(
    doubt: FinitenessCheck,
    isSuspect: () => boolean,
    others: number[],
    confirm: () => void,
  ): Promise<void> {
    const { x, scope } = this;
    const [reads, { outcomes }] = [this.inStage(doubt.reads), doubt];
    const free = this.inStage(others).filter((slot) => !reads.includes(slot));
    const saved = x.slice();
    const budget = Math.max(this.left / 2, LEAST_SHARE * scope.budget) / this.program.stages.length;
    // Suspects may take as long again as looking for them does.
    const end = budget === Infinity ? -Infinity : this.left - 2 * budget;
    let spent = 0;
    for (const done of this.combinations(reads, outcomes, budget)) {
      if (this.left < end) return void (this.exhaustive = false);
      this.left -= outcomes;
      if (isSuspect()) {
        saved.set(x);
        const completions = this.combinations(free, 1, Math.max(budget / 8, 1));
        while (!completions.next().done) {
          if (this.left-- < end) return void (this.exhaustive = false);
          confirm();
        }
        x.set(saved);
      }
      spent += outcomes;
      if (spent < 1e5) continue;
      spent = 0;
      await this.monitor.proceed("Checking", done);
    }
  }

  private isLive(): boolean {
    return exists(this.program, this.x) && stopAt(this.program, this.x) < 0;
  }

  private hasDecision(): boolean {
    const { program, x } = this;
    let any = false;
    for (const decision of program.decisionsAt(x)) {
      program.decide(x, decision);
      const allowed = program.equations.allows(x);
      if (Number.isNaN(allowed)) return false;
      any ||= allowed === 1;
    }
    return any;
  }

  private async decisions(liveness: number[]): Promise<void> {
    const { program, x } = this;
    const reads = program.plan.allowsReads.filter((slot) => !program.actions.includes(slot));
    const tried = meanDecisions(this.space, this.scope.budget);
    if (tried > this.scope.budget) return void (this.exhaustive = false);
    await this.scan(
      { reads, outcomes: tried + 1 },
      () => !this.hasDecision(),
      liveness,
      () => {
        if (!this.isLive()) return;
        forEachDecision(program, x, () => {});
        throw deadEnd(program, x);
      },
    );
  }

  private async factors(guards: number[], isWanted: (factor: Factor) => boolean): Promise<void> {
    const { program, x } = this;
    const isOwn = ({ stage = 0 }: Factor): boolean => stage === this.stage;
    const work = program.plan.factors.reduce(
      (sum, own) => sum + (isOwn(own) ? own.outcomes : 0),
      0,
    );
    for (const [number, factor] of program.plan.factors.entries()) {
      const { targets, parents, outcomes, lasts } = factor;
      if (!isOwn(factor) || !isWanted(factor)) continue;
      const row = new FactorRow(
        targets.map((slot) => program.slots[slot]),
        [],
      );
      const sink = lasts ? new Discounting(row, 1) : row;
      const strays = (): boolean => {
        row.clear();
        program.equations.factors[number](x, sink);
        return row.stray !== undefined;
      };
      // An auxiliary's value is not chosen: it follows from what its own factor reads.
      const hidden = parents.some((slot) => slot > program.timeSlot);
      const causes = hidden
        ? program.plan.factors
            .filter((other) => isOwn(other) && other.targets[0] > program.timeSlot)
            .flatMap((other) => other.parents)
        : [];
      const others = [...new Set([...guards, ...causes])].filter(
        (slot) => slot <= program.timeSlot,
      );
      await this.scan({ reads: parents, outcomes }, strays, others, () => {
        if (!this.isLive() || !allows(program, x)) return;
        this.dynamics.width(x);
        this.left -= work;
      });
    }
  }

  /** The outcomes of the factors, and the next states that they make together. */
  private workOfPair(): number {
    const { plan, stages } = this.program;
    const work = stages.map((_, own) => {
      const factors = plan.factors.filter(({ stage = 0 }) => stage === own);
      const successors = factors.reduce((product, { entries }) => product * entries, 1);
      return factors.reduce(
        (sum, { outcomes }) => sum + outcomes,
        Math.min(successors, this.space.size),
      );
    });
    return work.reduce((a, b) => a + b) / stages.length;
  }

  /** Takes the states one by one, which alone shows a step to a state that is ruled out. */
  private async existingStates(): Promise<void> {
    const { program, space, x, scope } = this;
    const { plan, equations } = program;
    const doubted = (doubts: (FinitenessCheck | null)[]): number[] =>
      doubts.flatMap((doubt, k) => (doubt ? [k] : []));
    const rewards = doubted(plan.doubts.rewards).filter((reward) => reward !== scope.solving);
    const terminals = doubted(plan.doubts.terminals);
    const isWhole = scope.solving === undefined;
    if (!isWhole && rewards.length + terminals.length === 0) return;
    const outcomes = isWhole ? this.workOfPair() : 1;
    const times = plan.timed && program.criterion === "horizon" ? program.horizon : 1;
    const tried = meanDecisions(space);
    if (tried > MOST_DECISIONS) return void (this.exhaustive = false);
    const stride = Math.max(
      1,
      Math.ceil((space.size * times * tried * outcomes) / (4 * scope.budget)),
    );
    if (stride > 1) this.exhaustive = false;
    const checkDecision = (): void => {
      if (isWhole) this.dynamics.check(x);
      if (isWhole && equations.evidence.length > 0) this.confirmObservations();
      for (const reward of rewards) meanReward(program, x, reward);
    };
    for (
      let index = 0;
      index < space.size * times && outcomes <= 100 * scope.budget;
      index += stride
    ) {
      space.assign(x, index % space.size);
      x[program.timeSlot] = Math.floor(index / space.size);
      if (this.isLive()) forEachDecision(program, x, checkDecision);
      else for (const reward of terminals) terminalReward(program, x, reward);
      x[program.timeSlot] = program.horizon;
      if (program.criterion === "horizon")
        for (const reward of terminals) terminalReward(program, x, reward);
      if (index % 256 === 0 || outcomes > 1000)
        await this.monitor.proceed("Checking", index / space.size / times);
    }
  }

  /** Throws if, under some hypothesis, an observation is not finite. */
  private confirmObservations(): void {
    const { program, x } = this;
    const { beliefs, equations, states, stages } = program;
    const groups = (this.observing[stages.length > 1 ? x[0] : 0] ??= groupsAt(program, x).filter(
      (group) => group.quantities.some(({ id }) => id >= states.length),
    ));
    for (const { number, quantities } of groups) {
      const evidence = unobserved(quantities);
      const addAll = (_: number, values: number[]): void => {
        const k = values.findIndex(
          (value, j) => !Number.isFinite(value) && quantities[j]?.id >= states.length,
        );
        if (k >= 0) throw quantityFault(program, x, quantities[k].id, values[k]);
      };
      for (let hypothesis = 0; hypothesis < beliefs.cases.hypotheses.length; hypothesis++) {
        beliefs.suppose(x, hypothesis);
        equations.evidence[number](x, { add() {}, addAll }, evidence);
      }
    }
  }

  private async observations(guards: number[]): Promise<void> {
    const { program, x } = this;
    const reads = [
      ...new Set(
        program.plan.evidence.flatMap(({ quantities, parents }) =>
          quantities.some(({ id }) => id >= program.states.length) ? parents : [],
        ),
      ),
    ];
    if (program.definition.observations.length === 0) return;
    const confirm = (): unknown =>
      this.isLive() && allows(program, x) && this.confirmObservations();
    const fails = (): boolean => {
      try {
        this.confirmObservations();
        return false;
      } catch {
        return true;
      }
    };
    await this.scan(
      { reads, outcomes: 50 * program.beliefs.cases.hypotheses.length },
      fails,
      guards,
      confirm,
    );
  }

  private start(): void {
    const { program, scope } = this;
    if (!program.equations.start || program.plan.startOutcomes > scope.budget) return;
    if (program.plan.beliefs) startSituations(program);
    else forEachStart(program, () => {});
  }

  async run(): Promise<void> {
    const { program, space, x, scope } = this;
    const { plan } = program;
    this.start();
    const combinations = space.blocks.reduce((sum, { size }) => sum + size, 0);
    const isThin = space.size < THIN * combinations;
    const liveness = [...new Set([...plan.stopsReads, ...plan.existsReads])];
    const guards = [...new Set([...liveness, ...plan.allowsReads])];
    for (this.stage = 0; this.stage < program.stages.length; this.stage++) {
      x.set(program.point());
      if (program.definition.stages) x[0] = this.stage;
      if (!isThin) await this.formulas(liveness, guards);
      // The factored engine has no table for a duration that discounts nothing.
      if (plan.instant && scope.solving !== undefined)
        await this.factors(guards, ({ targets, lasts }) => !!lasts && targets.length === 0);
    }
    if (isThin || (space.size < combinations && scope.solving === undefined))
      await this.existingStates();
  }

  private async formulas(liveness: number[], guards: number[]): Promise<void> {
    const { program, x, scope } = this;
    const { plan, equations, timeSlot } = program;
    if (scope.solving === undefined) {
      await this.scan(
        { reads: plan.stopsReads, outcomes: 1 },
        () => Number.isNaN(program.stopAt(x)),
        liveness,
        () => this.isLive(),
      );
      await this.decisions(liveness);
      await this.factors(
        guards,
        ({ targets, lasts }) =>
          !!lasts || this.stage > 0 || targets.some((slot) => !scope.proved?.includes(slot)),
      );
      await this.observations(guards);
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
      await this.scan({ ...doubt, reads }, fails, plan.existsReads, () => {
        if (exists(program, x)) terminalReward(program, x, reward);
      });
      x[timeSlot] = 0;
    }
  }
}

/** Throws the first fault found. Says whether every state and decision was covered. */
export async function validate(
  space: StateSpace,
  scope: Scope,
  monitor: ProgressMonitor,
): Promise<boolean> {
  const validation = new Validation(space, space.program, scope, monitor);
  await validation.run();
  return validation.exhaustive;
}
