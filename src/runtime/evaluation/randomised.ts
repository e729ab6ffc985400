// Evaluates a randomised policy as its likeliest decisions, whose rows and rewards become mixtures.
import { meanOverShares, mixedRow, type Shares } from "../constrained/blend.js";
import type { Formula, Point } from "../mdp/definition.js";
import type { Engine } from "../engines/backup.js";
import { type Chances, likeliest, merged } from "../policies/lottery.js";
import type { Program } from "../mdp/program.js";
import { Entries } from "../mdp/row.js";
import type { Policy } from "../policies/policy.js";

/** Undefined where the decision is certain. */
export function chancesAt(decider: Policy, x: Point): Chances | undefined {
  const chances = decider.chances && merged(decider.chances(x));
  return chances && chances.length > 1 ? chances : undefined;
}

/** The mean of `formula` over the decisions. Without chances, `x` holds the decision. */
export function meanByChances(
  program: Program,
  x: Point,
  chances: Chances | undefined,
  formula: Formula,
): number {
  if (!chances) return formula(x);
  return chances.reduce((sum, [decision, chance]) => {
    program.decide(x, decision);
    return sum + chance * formula(x);
  }, 0);
}

/** Changes the engine's rows in these states, until the function that it gives is called. */
export function blendRows({ sparse: mdp }: Engine, mixed: Map<number, Chances>): () => void {
  if (!mdp || mixed.size === 0) return () => {};
  const { pairStart, decision, row, divisor } = mdp;
  const entries = new Entries(mdp.size);
  const before = [...mixed].map(([state, chances]) => {
    const shares: Shares = chances.map(([own, chance]) => [
      decision.indexOf(own, pairStart[state]),
      chance,
    ]);
    const pair = likeliest(shares);
    const own = { pair, row: row[pair], divisor: divisor?.[pair] };
    row[pair] = mixedRow(mdp, shares, entries);
    if (divisor) divisor[pair] = meanOverShares(shares, divisor);
    return own;
  });
  return () => {
    for (const own of before) {
      row[own.pair] = own.row;
      if (divisor) divisor[own.pair] = own.divisor!;
    }
  };
}
