// Writes out the joint outcomes of the draws in some terms.
import { SUM_TOLERANCE } from "../../../base/math/discrete.js";
import type { Distribution } from "../../../base/math/distribution.js";
import { MOST_KERNEL_OUTCOMES } from "./limits.js";
import { isConstant, READS, type Term, type Terms, Unsupported } from "./terms.js";

/** The probability is undefined wherever the math library should judge the distribution. */
type Outcome = [value: Term, probability: Term];

export interface JointOutcome {
  values: Term[];
  probability: Term;
}

function itemsOf(terms: Terms, list: Term): Term[] {
  return isConstant(list)
    ? Array.from(list.value as ArrayLike<number>, (item) => terms.constant(item))
    : list.args;
}

function categorical(terms: Terms, [values, given, { value: rest }]: Term[]): Outcome[] {
  const items = itemsOf(terms, given);
  const chances = items.map((item, k) =>
    k === rest
      ? terms.zero
      : terms.where(terms.apply("atMost", 0, item), terms.apply("max", item, 0)),
  );
  let sum = chances.reduce((a, b) => terms.apply("add", a, b));
  if ((rest as number) >= 0) {
    const left = terms.apply("subtract", 1, sum);
    const isLeft = terms.apply("lt", items.length * Number.EPSILON, left);
    chances[rest as number] = terms.apply("if", isLeft, left, 0);
    sum = terms.apply("if", isLeft, 1, sum);
  }
  const error = terms.apply("abs", terms.apply("subtract", sum, 1));
  const total = terms.where(terms.apply("le", error, SUM_TOLERANCE), sum);
  return itemsOf(terms, values).map((value, k) => [
    value,
    terms.apply("divide", chances[k], total),
  ]);
}

/** One of two probabilities is 0 where the other is undefined, if its branch is not taken. */
function product(terms: Terms, first: Term, second: Term): Term {
  const both = terms.apply("multiply", first, second);
  return second.range.defined ? both : terms.apply("if", terms.apply("eq", first, 0), 0, both);
}

function outcomesOf(terms: Terms, distribution: Term): Outcome[] {
  const { op, args, value } = distribution;
  if (distribution === terms.undefined) return [[terms.zero, terms.undefined]];
  if (op === "constant") {
    const { values, probabilities } = (value as Distribution).outcomes();
    return values.map((own, k) => [terms.constant(own), terms.constant(probabilities[k])]);
  }
  if (op === "categorical") return categorical(terms, args);
  if (op === "bernoulli") {
    const isSound = terms.both(
      terms.apply("atMost", 0, args[0]),
      terms.apply("atMost", args[0], 1),
    );
    const p = terms.where(isSound, terms.apply("min", terms.apply("max", args[0], 0), 1));
    return [
      [terms.zero, terms.apply("subtract", 1, p)],
      [terms.one, p],
    ];
  }
  if (op !== "if") throw new Unsupported();
  const [then, otherwise] = [args[1], args[2]].map((branch) =>
    merged(terms, outcomesOf(terms, branch)),
  );
  return [...new Set([...then.keys(), ...otherwise.keys()])].map((own) => [
    own,
    terms.apply("if", args[0], then.get(own) ?? 0, otherwise.get(own) ?? 0),
  ]);
}

function merged(terms: Terms, outcomes: Outcome[]): Map<Term, Term> {
  const chances = new Map<Term, Term>();
  for (const [value, probability] of outcomes)
    chances.set(value, terms.apply("add", chances.get(value) ?? 0, probability));
  return chances;
}

/** A draw that needs no other. Conditions come first, so that a draw in a branch not taken is never made. */
function firstDraw(roots: Term[]): Term | undefined {
  const random = roots.find(({ reads }) => reads & READS.draw);
  return random && (firstDraw(random.args) ?? random);
}

export function jointOutcomes(terms: Terms, roots: Term[]): JointOutcome[] {
  const found: JointOutcome[] = [];
  const branch = (values: Term[], probability: Term): void => {
    if (probability === terms.zero) return;
    const draw = firstDraw(values);
    if (!draw) {
      if (found.push({ values, probability }) > MOST_KERNEL_OUTCOMES) throw new Unsupported();
      return;
    }
    for (const [value, chance] of merged(terms, outcomesOf(terms, draw.args[0])))
      branch(terms.substitute(values, draw, value), product(terms, probability, chance));
  };
  branch(roots, terms.one);
  return found;
}

export function meanOf(terms: Terms, root: Term): Term {
  return jointOutcomes(terms, [root]).reduce(
    (sum, { values: [value], probability }) =>
      terms.apply("add", sum, product(terms, probability, value)),
    terms.zero,
  );
}
