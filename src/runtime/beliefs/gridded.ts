// Lowers a problem with beliefs to an ordinary one, whose last state is a point of a grid of beliefs.
import { roughCount } from "../../base/diagnostics/wording.js";
import type {
  Definition,
  Equations,
  Factor,
  Filling,
  Formula,
  PartData,
  Plan,
  Point,
} from "../mdp/definition.js";
import { joinSchedules } from "../engines/factored/schedule.js";
import { Refusal } from "../mdp/fault.js";
import { Program } from "../mdp/program.js";
import type { FactorRow } from "../mdp/row.js";
import { StateSpace } from "../mdp/state-space.js";
import { finished } from "../context/watch.js";
import { afterSignal, Kernels, type Signal } from "./kernel.js";
import { Simplex, simplexSize } from "./simplex.js";
import type { Situation } from "./situation.js";
import type { Tracking } from "./tracking.js";

/** The default is the finest of these that keeps within the numbers of beliefs and of states. */
const USUAL_STEPS = [200, 100, 50, 20, 10, 5];
const USUAL_MOST = { beliefs: 6000, states: 4e5 };
const MOST_BELIEFS = 2e6;
/** Past this many rows, signals rarer than `RARE` are folded into their neighbours to save memory. */
const MANY_ROWS = 3e5;
const RARE = 1e-4;
/** The value of the belief's slot that stands for a belief between the grid's points. */
const EXACT = 0.5;

export function visibleStates({ states, slots }: Program): number[] {
  return states.filter((slot) => !slots[slot].hidden);
}

/** How many combinations the visible states have, in all stages together. */
export function visibleCount(program: Program): number {
  return program.stateCount / program.beliefs.cases.hiddenCount;
}

/** Numbers the visible states. Its points are the model's own, with each hidden state at its first value. */
export function visibleSpace({ definition, settings, beliefs, slots }: Program): StateSpace {
  const pinned = (state: PartData, slot: number): PartData => ({
    name: state.name,
    domain: { kind: "number", members: [slots[slot].domain.at(0)] },
  });
  const states = definition.states.map((state, slot) =>
    state.hidden ? pinned(state, slot) : state,
  );
  return finished(StateSpace.listed(new Program({ ...definition, states }, settings, beliefs)));
}

/** The steps of a grid over `weights` weights; undefined if there is no usable one. */
export function stepsFor(program: Program, weights: number): number | undefined {
  const { points } = program.definition.learning;
  const visible = visibleCount(program);
  if (points) return simplexSize(weights, points - 1) <= MOST_BELIEFS ? points - 1 : undefined;
  const fits = (steps: number): boolean =>
    simplexSize(weights, steps) <= Math.min(USUAL_MOST.beliefs, USUAL_MOST.states / visible);
  return (
    USUAL_STEPS.find(fits) ??
    USUAL_STEPS.slice(-2).find((steps) => simplexSize(weights, steps) <= USUAL_MOST.beliefs / 10)
  );
}

export class Gridded {
  readonly program: Program;
  readonly simplex: Simplex;
  readonly kernels: Kernels;
  readonly beliefSlot: number;
  /** By slot of the lowered model, the slot of the model itself; -1 for the belief. */
  private readonly origins: number[];
  private readonly inner: Point;
  private readonly points: Float64Array[] = [];
  private exact: Float64Array = new Float64Array(0);
  private belief: Float64Array = this.exact;

  constructor(
    private readonly base: Program,
    private readonly tracking: Tracking,
  ) {
    const visible = visibleStates(base);
    if (base.definition.stages || base.plan.lasting)
      throw new Refusal(
        base,
        "learning",
        "not-supported",
        "A grid of beliefs does not go with stages or durations.",
      );
    const steps = stepsFor(base, tracking.size);
    if (steps === undefined) {
      const tried = (base.definition.learning.points ?? 6) - 1;
      const size = `${roughCount(tracking.size)} weights in steps of 1/${tried} make ${roughCount(simplexSize(tracking.size, tried))} beliefs`;
      throw new Refusal(
        base,
        "learning",
        "too-large",
        `There are too many beliefs to put on a grid: ${size}. Use \`learning passive\`, give the unknowns fewer values, or set a coarser grid with \`points\`.`,
      );
    }
    this.simplex = new Simplex(tracking.size, steps);
    this.beliefSlot = visible.length;
    this.origins = [...visible, -1, ...base.actions, base.timeSlot];
    this.inner = base.point();
    const rows = this.simplex.size * base.combinations([...visible, ...base.actions]);
    this.kernels = new Kernels(base, tracking, 0, { rarest: rows > MANY_ROWS ? RARE : undefined });
    this.program = new Program(this.lowered(visible));
  }

  /** The lowered point of a situation. Only the last one made is valid, unless its belief is on the grid. */
  pointOf({ x, weights }: Situation): Point {
    const point = this.program.point();
    this.origins.forEach((origin, slot) => (point[slot] = x[origin]));
    this.exact = this.tracking.project(weights);
    point[this.beliefSlot] =
      this.simplex.split(this.exact, 1) === 1 ? this.simplex.vertices[0] : EXACT;
    return point;
  }

  /** Puts the lowered point's belief in force, and gives the model's own point. */
  enter(x: Point): Point {
    const { origins, inner, base } = this;
    for (let slot = 0; slot < origins.length; slot++)
      if (origins[slot] >= 0) inner[origins[slot]] = x[slot];
    const index = x[this.beliefSlot];
    this.belief = index === EXACT ? this.exact : (this.points[index] ??= this.simplex.point(index));
    base.beliefs.weights = this.tracking.expand(this.belief);
    return inner;
  }

  private jointFactor(): Filling {
    const { kernels, simplex, base } = this;
    const after = new Float64Array(this.tracking.size);
    const moved = kernels.moved.map((slot) => ({
      domain: base.slots[slot].domain,
      at: kernels.seen.indexOf(slot),
    }));
    const combinationOf = ({ values }: Signal): number =>
      moved.reduce((sum, { domain, at }) => sum * domain.size + domain.position(values[at]), 0);
    return (x, sink) => {
      // Positions are known here, so they go straight into the row that every caller passes.
      const row = sink as FactorRow;
      const inner = this.enter(x);
      const isListed =
        x[this.beliefSlot] !== EXACT ||
        kernels.parents.every(
          (slot) => slot === base.timeSlot || base.slots[slot].domain.position(inner[slot]) >= 0,
        );
      const signals = kernels.at(inner, isListed);
      if (!signals) return row.addAll(1, new Array<number>(moved.length + 1).fill(NaN));
      const { vertices, shares, size } = simplex;
      for (const signal of signals) {
        const chance = afterSignal(signal, this.belief, after);
        if (!(chance > 0)) continue;
        if (signal.combination < 0) signal.combination = combinationOf(signal);
        const first = size * signal.combination;
        for (let k = 0, count = simplex.split(after, chance); k < count; k++)
          row.put(first + vertices[k], chance * shares[k]);
      }
    };
  }

  private lowered(visible: number[]): Definition {
    const { base, kernels, beliefSlot, simplex } = this;
    const { definition, plan, equations } = base;
    const slotsOf = (slots: number[]): number[] =>
      slots.map((slot) => this.origins.indexOf(slot)).filter((slot) => slot >= 0);
    const withBelief = (slots: number[]): number[] => [
      ...new Set([...slotsOf(slots).sort((a, b) => a - b), beliefSlot]),
    ];
    const plain = plan.factors.flatMap((factor, k) =>
      kernels.replaces(factor) ? [] : [{ factor, fill: equations.factors[k] }],
    );
    const signals = Math.min(
      40 * 2 ** (kernels.seen.length - kernels.moved.length),
      base.combinations(kernels.moved) * 32 ** (kernels.seen.length - kernels.moved.length),
    );
    const entries = signals * Math.min(this.tracking.size, simplex.steps) * 0.75;
    const factors: Factor[] = [
      ...plain.map(({ factor }) => ({
        ...factor,
        targets: slotsOf(factor.targets),
        parents: plan.beliefs!.inMoves ? withBelief(factor.parents) : slotsOf(factor.parents),
      })),
      {
        targets: [...slotsOf(kernels.moved), beliefSlot],
        parents: withBelief([...kernels.parents, ...plan.allowsReads]),
        outcomes: entries,
        entries,
      },
    ];
    const states = [
      ...visible.map((slot) => definition.states[slot]),
      {
        name: "belief",
        domain: {
          kind: "number" as const,
          members: { low: 0, high: simplex.size - 1, count: simplex.size },
        },
      },
    ];
    const sizes = this.origins.map((origin) =>
      origin < 0 ? simplex.size : origin === base.timeSlot ? 1 : base.slots[origin].size,
    );
    const everything = withBelief([
      ...visible,
      ...base.actions,
      ...(plan.timed ? [base.timeSlot] : []),
    ]);
    const allowsReads = plan.beliefs!.inProblem
      ? withBelief(plan.allowsReads)
      : slotsOf(plan.allowsReads);
    const instructions = [0, 1].map((table) => ({ op: "table", args: [table] }));
    const payoff = { instructions, channels: [0], allowed: 1, sound: false };
    const loweredPlan: Plan = {
      ...plan,
      factors,
      ...joinSchedules(
        { sizes, stateCount: states.length, actionCount: base.actions.length, factors },
        [{ targets: [0], payoff, discounts: false }],
      ),
      tables: [everything, allowsReads],
      allowsReads,
      stopsReads: slotsOf(plan.stopsReads),
      existsReads: slotsOf(plan.existsReads),
      prunes: false,
      doubts: {
        rewards: plan.doubts.rewards.map(() => null),
        terminals: plan.doubts.terminals.map(() => null),
      },
      evidence: [],
      beliefs: undefined,
      isLowered: true,
    };

    const lifted =
      (formula: Formula): Formula =>
      (x) =>
        formula(this.enter(x));
    const earned = equations.rewards[definition.objective!.reward];
    const loweredEquations: Equations = {
      ...equations,
      exists: lifted(equations.exists),
      stops: equations.stops.map(lifted),
      allows: lifted(equations.allows),
      possible: lifted(equations.possible),
      rewards: equations.rewards.map(lifted),
      terminals: equations.terminals.map(lifted),
      factors: [
        ...plain.map(
          ({ fill }): Filling =>
            (x, row) =>
              fill(this.enter(x), row),
        ),
        this.jointFactor(),
      ],
      tables: [lifted((x) => base.sign * earned(x)), lifted(equations.allows)],
      prior: undefined,
      start: undefined,
    };
    return {
      ...definition,
      states,
      parameters: [],
      unknowns: [],
      observations: [],
      plan: loweredPlan,
      equations: () => loweredEquations,
    };
  }
}
