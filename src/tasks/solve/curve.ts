// Finds the limit that a trade-off moves. A reward that has no `subject to` is given one that never binds.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { listed, suggestion } from "../../base/diagnostics/wording.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { traceLimit, type TradeOff } from "../../runtime/planning/trade-off.js";
import { Program } from "../../runtime/mdp/program.js";
import { type SolveSettings } from "../../runtime/solving/solve.js";
import type { Host } from "../../runtime/context/host.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { requireSupport } from "../../runtime/mdp/supports.js";

interface CurveOptions extends Pick<SolveSettings, "engine" | "threads" | "tolerance" | "priors"> {
  reward: string;
  /** By default, the way that its `subject to` wants it. */
  wanted?: TradeOff["wanted"];
}

/** It is measured as its `subject to` is, if it has one. Else as the objective is, but undiscounted where a horizon allows. */
export async function curveOf(
  { program, recompile }: Pick<Compiled, "recompile"> & { program: Program },
  { reward: name, wanted, engine, threads, tolerance, priors }: CurveOptions,
  host: Host,
  monitor: ProgressMonitor,
): Promise<TradeOff> {
  requireSupport(program, "solve", { priors });
  if (!program.equations.start && program.criterion !== "average")
    fail("missing", "A trade-off is measured from the start. Add a `start`.");
  const { rewards, objective } = program.definition;
  const reward = rewards.indexOf(name);
  const others = rewards.filter((_, k) => k !== objective!.reward);
  if (reward < 0 || reward === objective!.reward)
    fail(
      "usage",
      `A trade-off is between the objective and another reward.${suggestion(name, others) || (others.length > 0 ? ` The model has ${listed(others)}.` : " The model has no other.")}`,
    );
  const settings = { engine, threads, tolerance, priors };
  const { constraints = [] } = program.equations;
  const own = constraints.findIndex(
    (limit) => limit.reward === reward && wanted !== (limit.atMost ? "more" : "less"),
  );
  if (own >= 0) return traceLimit(program, own, host, settings, monitor);
  if (!wanted)
    fail("usage", `Say which way \`${name}\` is wanted: "less ${name}" or "more ${name}".`);
  const isDiscounted = program.criterion !== "horizon" || program.plan.semiMarkov;
  const { definition } = recompile({
    slackLimit: { reward, atMost: wanted === "less", isDiscounted },
  });
  return traceLimit(
    new Program(definition, program.settings),
    constraints.length,
    host,
    settings,
    monitor,
  );
}
