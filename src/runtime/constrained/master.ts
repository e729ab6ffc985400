// The linear program that mixes policies: the most of one measure, with floors under others.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { linearSolver, runFeasible } from "./linear-solver.js";

export interface Candidate {
  /** By measure. */
  totals: number[];
  /** A loop is gone round any number of times, on top of a mixture of whole policies. */
  isLoop: boolean;
}

export interface Mixture {
  /** By candidate. */
  shares: number[];
  /** By measure, the Lagrange multiplier: the goal gained for each unit by which its floor is lowered. */
  multipliers: number[];
  isFeasible: boolean;
}

const OPTIONS = {
  output_flag: false,
  presolve: "off",
  primal_feasibility_tolerance: 1e-10,
  dual_feasibility_tolerance: 1e-10,
  small_matrix_value: 1e-12,
};
const LARGEST_ENTRY = 1e14;
/** A floor that is missed by less than this share is met. */
const SLACK = 1e-9;
const URGENT = 1e9;
/** As a share of the most that one step adds to the goal. */
const LEAST_AT_STAKE = 1e-3;

function refuse(): never {
  return fail(
    "not-supported",
    "The linear program that mixes policies to meet `subject to` could not be solved. Its numbers may differ too much in size: give the rewards units in which the limits are near 1.",
  );
}

/**
 * While the floors cannot be met, the mixture that misses them least, with multipliers so high that
 * little else counts. Measures are taken in units of `scales`. Undefined if a loop makes the goal endless.
 */
export async function bestMixture(
  candidates: Candidate[],
  goal: number,
  floors: number[],
  scales: number[],
  largestStep = 0,
): Promise<Mixture | undefined> {
  const highs = await linearSolver();
  const limited = [...floors.keys()].filter((k) => floors[k] > -Infinity);
  const numRows = limited.length + 1;
  const scaled = (amount: number, k: number): number =>
    Math.max(-LARGEST_ENTRY, Math.min(LARGEST_ENTRY, amount / scales[k]));
  const hasPolicy = candidates.some(({ isLoop }) => !isLoop);
  const alone = (row: number): number[] => Array.from({ length: numRows }, (_, k) => +(k === row));
  // After the candidates come what each floor is missed by, and a stand-in until there is a policy.
  const columns = [
    ...candidates.map(({ totals, isLoop }) => [
      ...limited.map((k) => scaled(totals[k] - (isLoop ? 0 : floors[k]), k)),
      +!isLoop,
    ]),
    ...limited.map((_, row) => alone(row)),
    ...(hasPolicy ? [] : [alone(limited.length)]),
  ];
  const misses = limited.map((_, row) => candidates.length + row);
  const numCols = columns.length;
  const program = {
    numCols,
    numRows,
    colCost: columns.map((_, k) => +misses.includes(k)),
    colLower: columns.map(() => 0),
    colUpper: columns.map(() => highs.infinity),
    rowLower: [...limited.map(() => 0), 1],
    rowUpper: [...limited.map(() => highs.infinity), 1],
    matrix: {
      format: "csc" as const,
      numRows,
      numCols,
      starts: Array.from({ length: numCols + 1 }, (_, column) => column * numRows),
      indices: columns.flatMap((entries) => [...entries.keys()]),
      values: columns.flat(),
    },
  };
  return highs.withModel(program, (model) => {
    model.options.set(OPTIONS);
    if (runFeasible(highs, model) !== "optimal") refuse();
    const isMet = model.getObjectiveValue() <= SLACK;
    if (isMet) {
      const missed = model.getSolution().colValue;
      for (const k of misses) model.changeColBounds(k, 0, Math.max(0, missed[k]));
      for (const k of columns.keys())
        model.changeColCost(
          k,
          k < candidates.length ? -scaled(candidates[k].totals[goal], goal) : 0,
        );
      const verdict = runFeasible(highs, model);
      if (verdict === "unbounded") return undefined;
      if (verdict === "failed") refuse();
    }
    // The policies so far may earn next to nothing of the goal, where one that meets the floors loses much.
    const unit = isMet
      ? scales[goal]
      : URGENT * Math.max(scales[goal], LEAST_AT_STAKE * largestStep);
    const { colValue, rowDual } = model.getSolution();
    const multipliers = floors.map(() => 0);
    limited.forEach((k, row) => (multipliers[k] = (Math.max(0, rowDual[row]) * unit) / scales[k]));
    return {
      shares: candidates.map((_, k) => Math.max(0, colValue[k])),
      multipliers,
      isFeasible: isMet && hasPolicy,
    };
  });
}
