// What rules may prescribe for a continuous action: an end of its range, a constant, or one of the
// formulas that the field uses. Each formula's number is fitted to the loss of the decisions that it gives.
import { Matrix, solve } from "ml-matrix";
import { textOf } from "../../base/diagnostics/source.js";
import { AS_SET } from "../../base/values/decision-code.js";
import type { Clause, Part } from "../../compiler/model/model.js";
import { fixedNumber, type Node } from "../../compiler/model/node.js";
import { peakNear } from "../../runtime/continuous/line-search.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import type { Choice, Feature, Reading } from "./list.js";

const MOST = { forEachAction: 8, groups: 6, features: 6, tunedOn: 120 };
/** Besides the best constant, those at these quantiles of the best decisions serve parts of the states. */
const QUANTILES = [0.1, 0.5, 0.9];
/** A formula, or a further digit, must win this share of the loss to be preferred to a plainer one. */
const PLAINER = 0.05;
const SIGNS: Record<string, string> = { add: "+", subtract: "-", multiply: "*", divide: "/" };

/** A situation whose point has its best decision. */
export interface Decided extends Situation {
  weight: number;
  /** What another decision, set in a copy of the point, loses here. */
  lossOf(x: Point): number;
}

interface Formula {
  text: string;
  read: Reading;
  /** Whether it never leaves the action's range. */
  isInside?: boolean;
}

/** Formulas that differ in one number. `numberFor` gives the one that takes a decision exactly. */
interface Family {
  numberFor(action: number, example: Situation): number;
  with(number: number): Formula;
}

function familiesOf({ text, read }: Feature): Family[] {
  const family = (
    numberFor: (action: number, feature: number) => number,
    wording: (number: number) => string,
    amount: (number: number, feature: number) => number,
  ): Family => ({
    numberFor: (action, { x, weights }) => numberFor(action, read(x, weights)),
    with: (number) => ({
      text: wording(number),
      read: (x, weights) => amount(number, read(x, weights)),
    }),
  });
  return [
    // Constant escapement, as an amount and as a share.
    family(
      (action, own) => own - action,
      (level) => `${text} ${level < 0 ? "+" : "-"} ${Math.abs(level)}`,
      (level, own) => own - level,
    ),
    family(
      (action, own) => own * (1 - action),
      (level) => `1 - ${level} / max(${text}, ${level})`,
      (level, own) => 1 - level / Math.max(own, level),
    ),
    // Filling up to a level, and a constant rate.
    family(
      (action, own) => own + action,
      (level) => `${level} - ${text}`,
      (level, own) => level - own,
    ),
    family(
      (action, own) => action / own,
      (rate) => `${rate} * ${text}`,
      (rate, own) => rate * own,
    ),
  ];
}

const CONSTANTS: Family = {
  numberFor: (action) => action,
  with: (number) => ({ text: String(number), read: () => number }),
};

/** An end of an indexed action is written out for its element, since the source has only the index's name. */
function endText({ node, span }: Clause, { name }: Part): string {
  const written = (own: Node): string => {
    if (fixedNumber(own) !== undefined || (own.open && own.value !== undefined))
      return String(own.value);
    if (own.name) return own.name;
    const args = own.args.map(written);
    if (own.op in SIGNS) return `(${args.join(` ${SIGNS[own.op]} `)})`;
    if (own.op === "power") return `(${args.join(" ^ ")})`;
    return own.op === "negate" ? `(-${args[0]})` : `${own.op}(${args.join(", ")})`;
  };
  return name.includes("[") ? written(node) : textOf(span).replace(/#.*/g, "").replace(/\s+/g, " ");
}

function weightedQuantile(numbers: number[], weights: number[], share: number): number {
  const order = [...numbers.keys()]
    .filter((k) => Number.isFinite(numbers[k]))
    .sort((a, b) => numbers[a] - numbers[b]);
  let left = share * order.reduce((sum, k) => sum + weights[k], 0);
  for (const k of order) {
    left -= weights[k];
    if (left <= 0) return numbers[k];
  }
  return NaN;
}

/** The formulas for one action, with all the others as is best. */
class ActionFitter {
  readonly ends: string[];
  private readonly inner: Decided[];

  /** `position` is among the stage's continuous actions. Losses below `negligible` count as none. */
  constructor(
    private readonly program: Program,
    private readonly slot: number,
    private readonly position: number,
    part: Part,
    private readonly examples: Decided[],
    private readonly negligible: number,
  ) {
    this.ends = part.ends!.map((end) => endText(end, part));
    this.inner = examples.filter(({ x }) => {
      const [low, high] = [this.end(x, 0), this.end(x, 1)];
      return Math.min(x[slot] - low, high - x[slot]) > 1e-6 * (high - low);
    });
  }

  private end(x: Point, side: number): number {
    return this.program.endsAt(x)[2 * this.position + side];
  }

  /** A forbidden decision counts as a fair loss, since a condition may keep the formula from there. */
  private lossOf({ read }: Formula): number {
    return this.examples.reduce((sum, { x, weights, weight, lossOf }) => {
      const tried = x.with(this.slot, read(x, weights));
      this.program.holdActions(tried);
      const loss = lossOf(tried);
      return sum + weight * (loss < Infinity ? loss : 100 * this.negligible);
    }, 0);
  }

  private isAsGood(plain: number, best: number): boolean {
    return plain <= (1 + PLAINER) * best + this.negligible;
  }

  /** With the fewest digits that do about as well as all. */
  private rounded(make: (round: (x: number) => number) => Formula): Formula {
    const exact = this.lossOf(make((x) => x));
    const tried = [2, 3, 4, 5, 6].map((digits) => make((x) => Number(x.toPrecision(digits))));
    return tried.find((formula) => this.isAsGood(this.lossOf(formula), exact)) ?? tried.at(-1)!;
  }

  private quantileOf(family: Family, share: number): number {
    const { inner, slot } = this;
    const numbers = inner.map((example) => family.numberFor(example.x[slot], example));
    return weightedQuantile(
      numbers,
      inner.map(({ weight }) => weight),
      share,
    );
  }

  private tuned(family: Family): Formula[] {
    const [low, middle, high] = [0.02, 0.5, 0.98].map((share) => this.quantileOf(family, share));
    if (Number.isNaN(middle)) return [];
    const numberAt = (share: number): number => low + share * (high - low);
    const gain = (share: number): number => -this.lossOf(family.with(numberAt(share)));
    const { at } =
      high > low ? peakNear(gain, (middle - low) / (high - low), 0.1, 1e-3) : { at: 0 };
    return [this.rounded((round) => family.with(round(numberAt(at))))];
  }

  /** By weighted least squares on the states themselves: linear feedback. */
  private linear(states: Feature[]): Formula[] {
    const { inner, slot } = this;
    if (states.length === 0 || inner.length <= 2 * (states.length + 1)) return [];
    const rows = inner.map(({ x, weights, weight }) =>
      [1, ...states.map(({ read }) => read(x, weights)), x[slot]].map((own) => own * weight ** 0.5),
    );
    const [terms, actions] = [
      rows.map((row) => row.slice(0, -1)),
      rows.map((row) => row.slice(-1)),
    ];
    const fitted = solve(new Matrix(terms), new Matrix(actions), true).to1DArray();
    const sizes = fitted.map((own, k) => Math.abs(own) * Math.hypot(...terms.map((row) => row[k])));
    const make = (round: (x: number) => number): Formula => {
      const numbers = fitted.map((own, k) =>
        sizes[k] > 1e-3 * Math.max(...sizes) ? round(own) : 0,
      );
      const words = numbers.flatMap((number, k) =>
        number === 0 ? [] : [k === 0 ? String(number) : `${number} * ${states[k - 1].text}`],
      );
      return {
        text: words.join(" + ").replaceAll("+ -", "- ") || "0",
        read: (x, weights) =>
          states.reduce((sum, { read }, k) => sum + numbers[k + 1] * read(x, weights), numbers[0]),
      };
    };
    return [this.rounded(make)];
  }

  /** The best first, and of those that are about as good the plainest. */
  formulas(features: Feature[], states: Feature[]): Formula[] {
    const ends = this.ends.map((text, side) => ({
      text,
      read: (x: Point) => this.end(x, side),
      isInside: true,
    }));
    const constants = QUANTILES.map((share) => this.quantileOf(CONSTANTS, share))
      .filter(Number.isFinite)
      .map((number) => CONSTANTS.with(Number(number.toPrecision(3))));
    const fitted = [CONSTANTS, ...features.flatMap(familiesOf)].flatMap((own) => this.tuned(own));
    const all = [...ends, ...fitted, ...this.linear(states)];
    const losses = new Map(all.map((formula) => [formula, this.lossOf(formula)]));
    const least = Math.min(...losses.values());
    const best = all.find((formula) => this.isAsGood(losses.get(formula)!, least)) ?? all[0];
    // One that is barely better than the best would only crowd it out.
    const others = all
      .filter((formula) => !this.isAsGood(losses.get(formula)!, least))
      .sort((a, b) => losses.get(a)! - losses.get(b)!)
      .slice(0, MOST.forEachAction - ends.length);
    const kept = [best, ...ends, ...others, ...(least > this.negligible ? constants : [])];
    return kept.filter(({ text }, k) => kept.findIndex((other) => other.text === text) === k);
  }

  valueOf({ text, read, isInside }: Formula): Choice["values"][number] {
    const staysInside = (x: Point, weights: Float64Array): boolean => {
      const value = read(x, weights);
      return value >= this.end(x, 0) && value <= this.end(x, 1);
    };
    const areFixed = this.ends.every((end) => Number.isFinite(Number(end)));
    const [{ x, weights }] = this.examples;
    if (isInside || (areFixed && Number.isFinite(Number(text)) && staysInside(x, weights)))
      return { formula: text, words: text };
    const [low, high] = this.ends;
    return {
      formula: `clamp(${text}, ${low}, ${high})`,
      words: `${text}, kept between ${low} and ${high}`,
    };
  }
}

/** `parts` are the model's actions, and `examples` are of one stage. The best few choices of each listed decision. */
export function formulaChoices(
  program: Program,
  parts: Part[],
  features: Feature[],
  examples: Decided[],
  negligible: number,
): Choice[] {
  const { slots, states } = program;
  const { actions } = program.stageAt(examples[0].x);
  const continuous = actions.filter((slot) => slots[slot].grid);
  const numbers = features.filter(({ says, time, isSpelt }) => !says && !time && isSpelt);
  const ofStates = numbers.filter(({ text }) => states.some((slot) => slots[slot].name === text));
  const groups = new Map<string, Decided[]>();
  for (const example of examples) {
    const key = actions.map((slot) => (slots[slot].grid ? "" : example.x[slot])).join();
    if (!groups.get(key)?.push(example)) groups.set(key, [example]);
  }
  const weightOf = (group: Decided[]): number => group.reduce((sum, { weight }) => sum + weight, 0);
  const largest = [...groups.values()].sort((a, b) => weightOf(b) - weightOf(a));
  return largest
    .slice(0, continuous.length > 0 ? MOST.groups : 10 * MOST.groups)
    .flatMap((group) => {
      const stride = Math.ceil(group.length / MOST.tunedOn);
      const few = group.filter((_, k) => k % stride === 0);
      const slack = negligible * weightOf(few);
      const fitters = continuous.map(
        (slot, k) => new ActionFitter(program, slot, k, parts[slot - states.length], few, slack),
      );
      const ranked = fitters.map((own) => own.formulas(numbers.slice(0, MOST.features), ofStates));
      const best = ranked.map(([first]) => first);
      const tried = ranked.flatMap(([, ...others], k) =>
        others.map((other) => best.with(k, other)),
      );
      const listed = group[0].x.slice();
      return [best, ...tried].map((formulas): Choice => ({
        decide(x, weights) {
          for (const slot of actions) x[slot] = listed[slot];
          continuous.forEach((slot, k) => (x[slot] = formulas[k].read(x, weights)));
          return continuous.every((slot) => !Number.isNaN(x[slot])) ? AS_SET : -1;
        },
        values: actions.map((slot) => {
          const k = continuous.indexOf(slot);
          return k < 0 ? slots[slot].domain.show(listed[slot]) : fitters[k].valueOf(formulas[k]);
        }),
      }));
    });
}
