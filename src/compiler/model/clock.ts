// With stages, a horizon counts time. Steps differ in length, so the elapsed time becomes a state, on
// the lattice that the durations span, and the process stops when that reaches the horizon.
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Span } from "../../base/diagnostics/source.js";
import { MemberSet } from "../../base/math/member-set.js";
import { near } from "../../base/math/scalar.js";
import { Domain, shortNumber } from "../../base/values/domain.js";
import { LIMITS } from "./limits.js";
import { isStaged, type Model } from "./model.js";
import { type Node, reachable } from "./node.js";
import { declarationsOf } from "./symbols.js";
import type { Unroller } from "./unroller.js";

export interface Clock {
  /** The times that can have elapsed, of which the last is the horizon. */
  times: Domain;
  /** Where the horizon is written, with its keyword. */
  span: Span;
  /** The open parameters that those times depend on. */
  parameters: string[];
}

/** A remainder below this share of the numbers is taken for rounding error. */
const ROUNDING = 1e-10;

/** Euclid's algorithm on real numbers. NaN stands for numbers that have no common measure. */
function commonMeasure(a: number, b: number): number {
  const largest = Math.max(Math.abs(a), Math.abs(b));
  if (!(largest > 0 && largest < Infinity)) return largest === 0 ? 0 : NaN;
  let [measure, rest] = [largest, Math.min(Math.abs(a), Math.abs(b))];
  while (rest > ROUNDING * largest)
    [measure, rest] = [rest, Math.abs(measure - rest * Math.round(measure / rest))];
  return largest / Math.round(largest / measure);
}

/** Finds a number of which every value of a node is a whole multiple. */
export class Measurer {
  readonly parameters = new Set<string>();
  private readonly known = new Map<Node, number>();

  constructor(private readonly priors: Unroller["priors"]) {}

  /** The values of a constant, a table or a variable; undefined for any other node. */
  membersOf(node: Node): number[] | undefined {
    const { value, variable, op, args } = node;
    if (op === "element" && value === undefined) return this.membersOf(args[0]);
    const set = op === "variable" && !variable!.grid ? variable!.domain : value;
    if (set instanceof MemberSet) return [...set.values];
    if (typeof set !== "number" && !(set && "length" in set)) return undefined;
    for (const part of reachable([node]))
      if (part.op === "parameter") this.parameters.add(part.name!);
    return typeof set === "number" ? [set] : Array.from(set);
  }

  measureOf(node: Node): number {
    if (!this.known.has(node)) {
      const measure = this.derived(node);
      this.known.set(node, Number.isNaN(measure) && node.range.whole ? 1 : measure);
    }
    return this.known.get(node)!;
  }

  measureOfAll(nodes: Node[]): number {
    return nodes.map((node) => this.measureOf(node)).reduce(commonMeasure, 0);
  }

  private derived(node: Node): number {
    const { op, args } = node;
    // An undefined or infinite duration is reported where it is met.
    const ofAll = (numbers: number[]): number =>
      numbers.filter(Number.isFinite).reduce(commonMeasure, 0);
    const members = this.membersOf(node);
    if (members) return ofAll(members);
    switch (op) {
      case "variable":
        return this.priors.has(node) ? this.measureOf(this.priors.get(node)!) : NaN;
      case "add":
      case "subtract":
      case "negate":
      case "abs":
      case "min":
      case "max":
      case "mod":
      case "list":
        return this.measureOfAll(args);
      case "if":
      case "rounded":
        return this.measureOfAll(args.slice(1));
      case "draw":
      case "element":
      case "categorical":
      case "choice":
        return this.measureOf(args[0]);
      case "multiply":
        return this.measureOf(args[0]) * this.measureOf(args[1]);
      case "divide": {
        const inverses = this.membersOf(args[1])?.map((divisor) => 1 / divisor);
        return inverses ? this.measureOf(args[0]) * ofAll(inverses) : NaN;
      }
      case "unmatched":
      case "unchosen":
        return 0;
      default:
        return NaN;
    }
  }
}

function timesUpTo(horizon: number, tick: number): Domain {
  const ticks = Math.round(horizon / tick);
  if (near(ticks * tick, horizon))
    return new Domain({ kind: "number", members: { low: 0, high: horizon, count: ticks + 1 } });
  const before = Array.from({ length: Math.ceil(horizon / tick) }, (_, k) => k * tick);
  return new Domain({ kind: "number", members: [...before, horizon] });
}

/** The clock that a model needs, if it has stages and a horizon. */
export function clockFor(model: Model, { priors, loaded }: Unroller): Clock | undefined {
  if (!isStaged(model) || !model.objective) return undefined;
  const measurer = new Measurer(priors);
  const [horizon] = measurer.membersOf(model.objective.horizon)!;
  if (horizon === Infinity) return undefined;
  const namesake = [...model.states, ...model.actions].find(({ name }) => name === "time");
  if (namesake)
    fail(
      "duplicate",
      `With stages and a horizon, \`time\` names the time that has passed. Give this ${namesake.role} another name.`,
      namesake.span,
    );

  const advice = "Round the durations, as `round(4 * d) / 4` does to quarters.";
  let tick = 0;
  for (const { duration } of model.steps) {
    tick = commonMeasure(tick, measurer.measureOf(duration.node));
    if (Number.isNaN(tick))
      fail(
        "not-supported",
        `Under a horizon the best decision depends on the time that has passed, which must therefore have finitely many values. But this duration is not a multiple of any unit. ${advice}`,
        duration.span,
      );
  }
  const written = declarationsOf(loaded, "objective")[0].criterion.horizon!.span;
  const span = { ...written, start: written.source.text.lastIndexOf("horizon", written.start - 1) };
  if (tick === 0)
    fail("no-time", "No stage takes any time, so the horizon is never reached.", span);
  if (horizon / tick > LIMITS.times)
    fail(
      "limit",
      `The durations share no unit longer than ${shortNumber(tick)}, so the time that has passed could have more than ${LIMITS.times.toLocaleString("en")} values. ${advice} Or shorten the horizon.`,
      span,
    );
  return { times: timesUpTo(horizon, tick), span, parameters: [...measurer.parameters] };
}
