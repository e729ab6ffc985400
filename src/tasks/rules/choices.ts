// What rules may prescribe: a decision, or an amount that follows the state by a simple formula.
import { ceil, floor, near } from "../../base/math/scalar.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Domain } from "../../base/values/domain.js";
import type { Choice, Feature, Reading } from "./list.js";
import type { Situation } from "../../runtime/mdp/situation.js";

export const MOST_DECISIONS = 64;
const MOST = { formulas: 8, pointsForAllowance: 50 };
/** An action with fewer members is as well served by naming them. */
const FEWEST_AMOUNTS = 5;

/** A situation with its best decision, and how much it counts. */
export interface Example extends Situation {
  best: number;
  weight: number;
}

function constant(program: Program, point: Point, decision: number): Choice {
  const x = point.slice();
  program.decisionsIn(x).assign(x, decision);
  return {
    decide: () => decision,
    values: program.stageAt(x).actions.map((slot) => program.slots[slot].domain.show(x[slot])),
  };
}

/** Where decisions are listed state by state, those of a few examples and all that are best somewhere. */
function candidates(program: Program, point: Point, examples: Example[]): number[] {
  if (!program.equations.mayAllow) return Array.from(program.decisionsAt(point));
  const all = new Set(examples.map(({ best }) => best));
  for (const { x } of fewOf(examples))
    for (const decision of program.decisionsAt(x)) all.add(decision);
  return [...all].sort((a, b) => a - b);
}

function fewOf(examples: Example[]): Example[] {
  const stride = Math.ceil(examples.length / MOST.pointsForAllowance);
  return examples.filter((_, k) => k % stride === 0);
}

/** Of many decisions: some spread over those that are best somewhere, and the most widely allowed. */
function shortlist(program: Program, point: Point, examples: Example[]): number[] {
  const all = candidates(program, point, examples);
  if (all.length <= MOST_DECISIONS) return all;
  const weights = new Map<number, number>();
  for (const { best, weight } of examples) weights.set(best, (weights.get(best) ?? 0) + weight);
  // Roots keep one dominant decision from crowding out the rest.
  const gap =
    [...weights.values()].reduce((sum, weight) => sum + weight ** 0.5, 0) / MOST_DECISIONS;
  let passed = gap / 2;
  const spread = all.filter((decision) => {
    const before = Math.floor(passed / gap);
    return Math.floor((passed += (weights.get(decision) ?? 0) ** 0.5) / gap) > before;
  });
  const points = fewOf(examples).map(({ x, weights: own }) => ({
    x: x.slice(),
    believing: program.writtenAt(own),
  }));
  const allowances = all.map(
    (decision) =>
      points.filter(({ x, believing }) => {
        program.decide(x, decision);
        return believing.equations.allows(x) === 1;
      }).length,
  );
  const widest = allowances.indexOf(allowances.reduce((a, b) => Math.max(a, b)));
  return [...new Set([all[widest], ...spread])].sort((a, b) => a - b);
}

/** An amount by a formula, rounded down to one of the action's members. */
function amount(
  { step, low, high, size }: Domain,
  text: string,
  read: Reading,
  isWhole?: boolean,
): Choice {
  const unit = Number(step.toPrecision(14));
  const rounded =
    step === 1
      ? isWhole
        ? text
        : `floor(${text})`
      : `${unit} * floor(${/ [-+] /.test(text) ? `(${text})` : text} / ${unit})`;
  const rounding =
    rounded === text ? "" : `rounded down${step === 1 ? "" : ` to a multiple of ${unit}`} and `;
  return {
    decide: (x, weights) =>
      Math.min(Math.max(floor(read(x, weights) / unit) - Math.round(low / step), 0), size - 1),
    values: [
      {
        formula: `clamp(${rounded}, ${low}, ${high})`,
        words: `${text}, ${rounding}kept between ${low} and ${high}`,
      },
    ],
  };
}

/** The keys that explain most of the examples, each for more than one best decision. */
function commonest(
  examples: Example[],
  keyOf: (example: Example) => number,
): { key: number; weight: number }[] {
  const groups = new Map<number, Example[]>();
  for (const example of examples) {
    const key = keyOf(example);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)!.push(example);
  }
  return [...groups]
    .filter(([key, own]) => Number.isFinite(key) && own.some(({ best }) => best !== own[0].best))
    .map(([key, own]) => ({ key, weight: own.reduce((sum, { weight }) => sum + weight, 0) }));
}

/** All above a level (constant escapement), all up to a level, or a share (a constant harvest rate). */
function amounts(domain: Domain, features: Feature[], examples: Example[]): Choice[] {
  const { step, low, size } = domain;
  if (step === 0 || size < FEWEST_AMOUNTS || !near(low, step * Math.round(low / step))) return [];
  const between = examples.filter(({ best }) => best > 0 && best < size - 1);
  const numbers = features.filter(({ says, time }) => !says && !time);
  const levels = numbers.flatMap(({ text, read, isWhole }) =>
    [1, -1].flatMap((sign) =>
      commonest(
        between,
        ({ x, weights, best }) =>
          (sign > 0 ? floor : ceil)(read(x, weights) / step) -
          sign * Math.round(domain.at(best) / step),
      ).map(({ key, weight }) => {
        const level = Number((key * step).toPrecision(14));
        const excess = level === 0 ? text : `${text} ${level > 0 ? "-" : "+"} ${Math.abs(level)}`;
        const gap = sign > 0 ? excess : `${level} - ${text}`;
        return {
          weight,
          choice: amount(domain, gap, (x, weights) => sign * (read(x, weights) - level), isWhole),
        };
      }),
    ),
  );
  const shares = numbers.flatMap(({ text, read }) =>
    commonest(between, ({ x, weights, best }) =>
      Number(((domain.at(best) + step / 2) / read(x, weights)).toPrecision(2)),
    ).map(({ key, weight }) => ({
      weight,
      choice: amount(domain, `${key} * ${text}`, (x, weights) => key * read(x, weights)),
    })),
  );
  // Where the action is itself a share, leaving a level is one minus the level over the stock.
  const left = (domain.high <= 1 && low >= 0 ? numbers : []).flatMap(({ text, read }) =>
    commonest(between, ({ x, weights, best }) =>
      Number(((1 - domain.at(best) - step / 2) * read(x, weights)).toPrecision(2)),
    )
      .filter(({ key }) => key > 0)
      .map(({ key, weight }) => ({
        weight,
        choice: amount(
          domain,
          `1 - ${key} / max(${text}, ${key})`,
          (x, weights) => 1 - key / Math.max(read(x, weights), key),
        ),
      })),
  );
  return [levels, shares, left].flatMap((found) =>
    found
      .sort((a, b) => b.weight - a.weight)
      .slice(0, MOST.formulas)
      .map(({ choice }) => choice),
  );
}

/** `point` is any of the stage's. */
export function choicesAt(
  program: Program,
  point: Point,
  features: Feature[],
  examples: Example[],
): Choice[] {
  const { actions } = program.stageAt(point);
  const decisions = shortlist(program, point, examples);
  return [
    ...(decisions.length > 0 ? decisions : [0]).map((decision) =>
      constant(program, point, decision),
    ),
    ...(actions.length === 1
      ? amounts(
          program.slots[actions[0]].domain,
          features.filter(({ isSpelt }) => isSpelt),
          examples,
        )
      : []),
  ];
}
