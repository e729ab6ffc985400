// One state's rows as terms: the circuit, written out for each decision and each outcome of the draws.
import { CLOSENESS } from "../../../base/math/scalar.js";
import type { Circuit } from "../../mdp/circuit.js";
import { CHANNEL } from "../../mdp/definition.js";
import { sharesOf } from "../../mdp/placing.js";
import type { Slot } from "../../mdp/program.js";
import type { StateSpace } from "../../mdp/state-space.js";
import { channelsOf, NO_KEY } from "./batch.js";
import { MOST_KERNEL_OUTCOMES, MOST_UNROLLED, SHORT_ROW } from "./limits.js";
import { jointOutcomes, meanOf } from "./outcomes.js";
import { READS, type Term, Terms, Unsupported } from "./terms.js";

export interface Entry {
  /** Among all the combinations of states. What discounting takes goes to the place after the last. */
  place: Term;
  probability: Term;
  /** Whether the step has no fault. It matters only where the probability is not 0. */
  isSound: Term;
}

export interface Pair {
  decision: Term;
  allowed: Term;
  /** Those of `channelsOf`, with the sign that solvers maximise, and whether they may be what they are. */
  rewards: Term[];
  isSound: Term;
  rowKey?: Term;
  entries: Entry[];
}

/** Its inputs are `place`, counted from the stage's first, `time`, and `decision`. */
export interface UnrolledStage {
  stop: Term;
  terminal: Term;
  pairs: Pair[];
  /** How many decisions its one pair is repeated for, if they are too many to write out. */
  loop?: number;
}

/** Operations applied in unrolling a model. This many take about 40 ms. */
const MOST_WORK = 6e4;

type Share = [position: Term, share: Term];

/** As `FactorRow` does it: the members that stand for a value, and whether any does. */
function located(terms: Terms, slot: Slot, value: Term): { shares: Share[]; isSound: Term } {
  const { domain, grid, size } = slot;
  const { low, high, step } = domain;
  const position = (term: Term): Term => terms.apply("assumed", term, 0, size - 1);
  const split = (below: Term, share: Term): Share[] => [
    [position(below), terms.apply("subtract", 1, share)],
    [position(terms.apply("add", below, 1)), share],
  ];
  if (step === 1 && domain.whole && value.range.whole && !grid)
    return {
      shares: [[position(terms.apply("subtract", value, low)), terms.one]],
      isSound: terms.both(terms.apply("le", low, value), terms.apply("le", value, high)),
    };
  if (step === 0 || !grid) {
    const below = grid
      ? terms.call((own) => sharesOf(slot, own, false)[0]?.[0] ?? NaN, value)
      : terms.apply("position", terms.constant(domain), value);
    const share = grid
      ? terms.call((own) => sharesOf(slot, own, false)[1]?.[1] ?? 0, value)
      : terms.zero;
    return { shares: split(below, share), isSound: terms.apply("le", 0, below) };
  }
  const held = terms.apply("min", terms.apply("max", value, low), high);
  const place = terms.apply("divide", terms.apply("subtract", held, low), step);
  const nearest = terms.apply("down", terms.apply("add", place, 0.5));
  const gap = terms.apply(
    "multiply",
    terms.apply("abs", terms.apply("subtract", place, nearest)),
    step,
  );
  const allowance = terms.apply(
    "multiply",
    terms.apply("max", terms.apply("abs", held), 1),
    CLOSENESS,
  );
  const isOn = terms.apply("le", gap, allowance);
  const below = terms.apply("if", isOn, nearest, terms.apply("down", place));
  const share = terms.apply("if", isOn, 0, terms.apply("subtract", place, below));
  return { shares: split(below, share), isSound: terms.isFinite(value) };
}

class Unroller {
  private readonly variables: Term[];
  private readonly converted: Term[] = [];
  private readonly decision: Term;
  private readonly decisionCount: number;

  constructor(
    private readonly terms: Terms,
    private readonly space: StateSpace,
    private readonly circuit: Circuit,
    private readonly stage: number,
    private readonly discount: number,
  ) {
    const { program } = space;
    const { order, size } = space.blocks[stage];
    const { actions } = program.stages[stage];
    this.variables = Array.from(program.point(), (value) => terms.constant(value));
    if (program.definition.stages) this.variables[0] = terms.constant(stage);
    this.variables[program.timeSlot] = terms.input("time", 2 ** 31 - 1);
    this.decisionCount = program.combinations(actions);
    this.decision = terms.input("decision", this.decisionCount - 1, READS.decision);
    this.decode(terms.input("place", size - 1), order);
    this.decode(this.decision, actions);
  }

  /** As `Program.assign`. */
  private decode(combination: Term, slots: number[]): void {
    const { terms } = this;
    for (const slot of slots.toReversed()) {
      const { domain, size } = this.space.program.slots[slot];
      const rest = terms.apply("quotient", combination, size);
      const remainder = terms.apply("subtract", combination, terms.apply("multiply", rest, size));
      const position = terms.apply("assumed", remainder, 0, size - 1);
      this.variables[slot] =
        domain.step !== 0 && domain.whole
          ? terms.apply("add", terms.apply("multiply", position, domain.step), domain.low)
          : terms.apply("load", terms.constant(domain.values), position);
      combination = rest;
    }
  }

  private termOf = (node: number): Term => (this.converted[node] ??= this.convert(node));

  private convert(node: number): Term {
    const { terms, termOf } = this;
    const [op, ...args] = this.circuit.nodes[node];
    if (op === "constant") return terms.constant(this.circuit.constants[args[0]]);
    if (op === "variable") return this.variables[args[0]];
    if (op === "expected") return meanOf(terms, termOf(args[0]));
    // The node's number tells draws from the same distribution apart.
    return op === "draw"
      ? terms.apply(op, termOf(args[0]), node)
      : terms.apply(op, ...args.map(termOf));
  }

  /** The entries that one outcome gives, which are several between grid points. */
  private spread(next: Term[], probability: Term, isSound: Term): Entry[] {
    const { terms, space } = this;
    const { program, blocks, strides } = space;
    let corners = [{ place: terms.zero, probability }];
    for (const [slot, value] of next.entries()) {
      const own = located(terms, program.slots[slot], value);
      const offsetOf = (position: Term): Term =>
        slot === 0 && program.definition.stages
          ? terms.apply(
              "element",
              terms.constant(blocks.map(({ first }) => first)),
              terms.apply("if", own.isSound, position, 0),
            )
          : terms.apply("multiply", position, strides[slot] ?? 0);
      isSound = terms.both(own.isSound, isSound);
      const shares = own.shares.filter(([, share]) => share !== terms.zero);
      corners = corners.flatMap((corner) =>
        shares.map(([position, share]) => ({
          place: terms.apply("add", corner.place, offsetOf(position)),
          probability: terms.apply("multiply", corner.probability, share),
        })),
      );
      if (corners.length > MOST_KERNEL_OUTCOMES) throw new Unsupported();
    }
    return corners.map((corner) => ({ ...corner, isSound }));
  }

  /** `moves` are the next states and then the duration. */
  private entriesOf(moves: Term[]): Entry[] {
    const { terms, space, discount } = this;
    const entries: Entry[] = [];
    const add = (entry: Entry): void => {
      const same = entries.find(
        ({ place, isSound }) => place === entry.place && isSound === entry.isSound,
      );
      if (same) same.probability = terms.apply("add", same.probability, entry.probability);
      else if (entries.push(entry) > MOST_KERNEL_OUTCOMES) throw new Unsupported();
    };
    let absorbed = terms.zero;
    for (const { values, probability } of jointOutcomes(terms, moves)) {
      const duration = values.at(-1)!;
      const isSound = terms.both(terms.apply("le", 0, duration), terms.isFinite(duration));
      let weight = probability;
      if (space.program.plan.semiMarkov && discount < 1) {
        const exponentOf = (own: number): number => (own > 0 ? Math.log(discount) * own : 0);
        const lost = terms.call((own) => -Math.expm1(exponentOf(own)), duration);
        const kept = terms.call((own) => Math.exp(exponentOf(own)), duration);
        // A faulty outcome must not vanish with its weight.
        weight = terms.apply("multiply", probability, terms.apply("if", isSound, kept, 1));
        absorbed = terms.apply("add", absorbed, terms.apply("multiply", probability, lost));
      }
      this.spread(values.slice(0, -1), weight, isSound).forEach(add);
    }
    if (absorbed !== terms.zero)
      add({ place: terms.constant(space.places), probability: absorbed, isSound: terms.one });
    return entries;
  }

  /** `decision` is a constant, or the input itself. */
  private pairAt(decision: Term): Pair | undefined {
    const { terms, termOf } = this;
    const { program } = this.space;
    const own = this.circuit.stages[this.stage];
    const at = (nodes: number[]): Term[] =>
      terms.substitute(nodes.map(termOf), this.decision, decision);
    const [allowed] = at([own.allows]);
    if (allowed === terms.zero) return undefined;
    let isSound = terms.one;
    const rewards = channelsOf(program).map((channel) => {
      const [mean] = at([own.channels[channel]]);
      const limit = program.equations.constraints?.[channel - CHANNEL.firstLimit];
      isSound = terms.both(terms.isFinite(mean), isSound);
      if (channel === CHANNEL.divisor) isSound = terms.both(terms.apply("le", 0, mean), isSound);
      const sign = channel === CHANNEL.objective ? program.sign : limit?.atMost ? -1 : 1;
      return terms.apply("multiply", mean, sign);
    });
    const entries = this.entriesOf(at([...own.next, own.duration]));
    // A short row of its own is quicker made than found.
    const key =
      decision === this.decision || entries.length > SHORT_ROW ? at([own.rowKey])[0] : undefined;
    const rowKey =
      key && key.range.high >= 0
        ? terms.apply("if", terms.apply("le", 0, key), key, NO_KEY)
        : undefined;
    return { decision, allowed, rewards, isSound, rowKey, entries };
  }

  unroll(isLooped: boolean): UnrolledStage {
    const { terms, termOf, decisionCount } = this;
    const { stops, terminal } = this.circuit.stages[this.stage];
    const loop = isLooped || decisionCount > MOST_UNROLLED.decisions ? decisionCount : undefined;
    const decisions = loop
      ? [this.decision]
      : Array.from({ length: decisionCount }, (_, decision) => terms.constant(decision));
    return {
      stop: stops.map(termOf).reduceRight((rest, first) => terms.either(first, rest), terms.zero),
      terminal: terms.apply("multiply", termOf(terminal), this.space.program.sign),
      pairs: decisions.flatMap((decision) => this.pairAt(decision) ?? []),
      loop,
    };
  }
}

/** With durations, each outcome is weighted by `discount ^ duration`. It may throw `Unsupported`. */
export function unrolled(space: StateSpace, circuit: Circuit, discount: number): UnrolledStage[] {
  const attempt = (isLooped: boolean): UnrolledStage[] => {
    const terms = new Terms(MOST_WORK);
    const stages = space.blocks.map((_, stage) =>
      new Unroller(terms, space, circuit, stage, discount).unroll(isLooped),
    );
    const entries = stages.flatMap(({ pairs }) => pairs.flatMap((pair) => pair.entries));
    if (entries.length > MOST_UNROLLED.entries) throw new Unsupported();
    return stages;
  };
  try {
    return attempt(false);
  } catch (thrown) {
    if (!(thrown instanceof Unsupported)) throw thrown;
    return attempt(true);
  }
}
