// Where states are few and decisions many, one policy's explicit rows cost less than a sweep over all
// decisions. Policy iteration then evaluates on those.
import { decisionIn, STOPPED } from "../../../base/values/decision-code.js";
import { policyRowsCost } from "../../cost/engines.js";
import { RATES } from "../../cost/rates.js";
import { Dynamics } from "../../mdp/dynamics.js";
import type { Choices } from "../backup.js";
import type { Transitions } from "../graph.js";
import { RowStore } from "../row-store.js";
import { guessedRowLengthIn } from "../size.js";
import type { FactoredEngine } from "./engine.js";

/** In whole sweeps, the most that a policy's rows and their solving may take. */
const MOST_SWEEPS = 2;

export function paysToListPolicies({ space, sweepCost, isSemiMarkov }: FactoredEngine): boolean {
  const { program, size } = space;
  const entries = size * guessedRowLengthIn(space);
  const sweep = RATES.multiplyAdd * sweepCost;
  return !isSemiMarkov && policyRowsCost(program, size, entries) <= MOST_SWEEPS * sweep;
}

export function policyRows(engine: FactoredEngine, choices: Choices): [Transitions, Choices] {
  const { space, size, time } = engine;
  const { program } = space;
  const codes = engine.codesOf(choices);
  const [dynamics, x] = [new Dynamics(space), program.point(time)];
  const rows = new RowStore();
  const [row, pairs] = [new Int32Array(size), new Int32Array(size).fill(STOPPED)];
  for (let state = 0; state < size; state++) {
    if (codes[state] === STOPPED) continue;
    space.assign(x, state);
    program.decide(x, decisionIn(codes[state]));
    row[state] = rows.add(dynamics.successors(x));
    pairs[state] = state;
  }
  return [{ size, row, rows }, pairs];
}
