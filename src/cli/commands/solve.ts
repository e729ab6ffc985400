import type { Command } from "commander";
import { policyLines } from "../../analysis/policy-table.js";
import { machine } from "../../host/machine.js";
import { pointFrom } from "../../runtime/point.js";
import { tryAsWritten } from "../../runtime/simulation/as-written.js";
import { hasFreeUnknowns, hasGrids, solve } from "../../runtime/solve.js";
import { type SolvingOptions, withSolvingOptions } from "../options.js";
import { type Finish, type Outcome, stoppedShort } from "../outcome.js";
import { Session } from "../session.js";
import { describeSolution } from "../views/solution.js";

async function solveModel(session: Session, options: SolvingOptions): Promise<Outcome> {
  const { program, model } = await session.compile();
  const points = (options.at ?? []).map((named) => pointFrom(program, named));
  const out = session.createTable(options.out);
  const times = out ? "all" : points.map((x) => x[program.timeSlot]);
  const wantsPolicy = hasGrids(program) || hasFreeUnknowns(program);
  const solution = await solve(program, machine, { ...options, times, wantsPolicy }, session.watch);

  const { converged, sweeps, engine, below, above } = solution.data;
  const headline = solution.headline();
  const at = points.map((x) => solution.answer(x));
  const { asWritten, diagnostics } = converged
    ? await tryAsWritten(solution, machine)
    : { asWritten: undefined, diagnostics: [] };
  if (!converged) {
    const bounds = Number.isFinite(below + above)
      ? `The bounds are ${(below + above).toPrecision(2)} apart. They hold, but the policy may not be the best.`
      : "No bounds could be proved.";
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping} short of the tolerance, after ${sweeps} sweeps. ${bounds}`,
      ),
    );
  }
  if (out) {
    for (const line of policyLines(solution)) out.write(line);
    out.commit();
  }
  const planning = hasFreeUnknowns(program);
  const fields = {
    states: solution.space.size,
    converged,
    value: null,
    lower: null,
    upper: null,
    ...headline,
    at,
    planning,
    asWritten,
    engine,
    sweeps,
  };
  return {
    fields,
    text: () => describeSolution({ model, solution, headline, points, at, asWritten }),
    diagnostics,
  };
}

export function addSolve(mdpc: Command, finish: Finish): void {
  withSolvingOptions(
    mdpc.command("solve"),
    "a state to report on (repeatable)",
    "write the policy and value of every state",
  )
    .description("find the optimal policy, and its value with bounds")
    .action(async (name: string, options: SolvingOptions) =>
      finish(await Session.run(name, options, (session) => solveModel(session, options))),
    );
}
