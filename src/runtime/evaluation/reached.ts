// One policy often keeps to a small part of a large model, and is then followed on that part alone.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import { type ClosedLoop, closedLoop } from "../continuous/closed-loop.js";
import { SECOND } from "../cost/rates.js";
import { reachable } from "../engines/states.js";
import type { Numbering } from "../mdp/numbering.js";
import type { Program } from "../mdp/program.js";
import type { Starts } from "../mdp/start.js";
import type { Policy } from "../policies/policy.js";
import { hasGrids } from "../solving/solve.js";

/** With fewer states, following a policy on all of them takes under a second. */
const WORTH_NARROWING = 1e5;
/** A state found so costs several times what it does in the whole model's kernels. The time is in nanoseconds. */
const MOST = { share: 1 / 25, time: 0.2 * SECOND };

/** Does the `work` on each policy's own loop, with the states that it reaches. Undefined unless those are few for all of them. */
export async function onReachedStates<Result>(
  world: Program,
  policies: Policy[],
  { starts, host, monitor }: { starts: Starts; host: Host; monitor: ProgressMonitor },
  work: (loop: ClosedLoop, numbering: Numbering, policy: number) => Promise<Result>,
): Promise<Result[] | undefined> {
  const { stateCount, criterion, plan, definition } = world;
  const isStationary = definition.objective && criterion !== "horizon" && !plan.timed;
  if (stateCount < WORTH_NARROWING || !isStationary || plan.beliefs || hasGrids(world))
    return undefined;
  if (policies.some(({ chances }) => chances)) return undefined;
  const loops = policies.map((policy) => closedLoop(world, policy));
  const most = MOST.share * stateCount;
  try {
    const numberings: Numbering[] = [];
    for (const { program } of loops) {
      const space = await reachable(program, host, { starts }, monitor, most, MOST.time);
      if (!space) return undefined;
      numberings.push(space.numbering);
    }
    const results: Result[] = [];
    for (const [k, loop] of loops.entries()) results.push(await work(loop, numberings[k], k));
    return results;
  } catch (thrown) {
    // The whole model meets the fault too, and can give its place and its decision.
    if (thrown instanceof DiagnosticError) return undefined;
    throw thrown;
  }
}
