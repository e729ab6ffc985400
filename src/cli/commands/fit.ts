import type { Command } from "commander";
import type { Fit } from "../../tasks/fit/fit.js";
import type { Posterior } from "../../tasks/fit/posterior.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { csvLine } from "../../formats/csv-writer.js";
import { Program } from "../../runtime/mdp/program.js";
import { splitName } from "../../base/values/domain.js";
import { counted, figure } from "../../base/values/numbers.js";
import { recordsFrom } from "../../tasks/session/data.js";
import type { DataOptions, ModelOptions } from "../../tasks/session/options.js";
import { stoppedShort } from "../../tasks/session/task.js";
import {
  commaSeparated,
  numeric,
  repeated,
  withDataOptions,
  withModelOptions,
} from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { openPlot } from "../../tasks/session/plot.js";
import { Session } from "../session.js";
import { tableText } from "../views/table.js";

const USUAL_DRAWS = 1000;

interface Options extends ModelOptions, DataOptions {
  estimate: string[][];
  posterior?: number | true;
  prior?: string[];
  seed?: number;
  out?: string;
  plot?: string;
}

function describeFit({ estimates, logLikelihood, aic }: Fit): string {
  const rows = Object.entries(estimates).map(([name, { value, se, onBound }]) => [
    name,
    figure(value, 5),
    se === null ? (onBound ? "on its bound" : "none") : figure(se, 3),
  ]);
  return `${tableText([["parameter", "estimate", "standard error"], ...rows])}\n\nLog-likelihood ${logLikelihood.toFixed(2)}, AIC ${aic.toFixed(2)}`;
}

function describePosterior({ estimates, priors, draws }: Posterior): string {
  const rows = Object.entries(estimates).map(
    ([name, { value, se, quantiles, rhat, effective }]) => [
      name,
      priors[name],
      figure(value, 5),
      figure(se, 3),
      `${figure(quantiles[0.025], 4)} to ${figure(quantiles[0.975], 4)}`,
      rhat.toFixed(2),
      effective.toFixed(0),
    ],
  );
  return `${tableText([["parameter", "prior", "mean", "sd", "95%", "R-hat", "effective draws"], ...rows], 2)}\n\n${counted(draws.length, "draw")} from the posterior`;
}

function estimateLines({ estimates }: Fit, path: string): string[] {
  const all = Object.entries(estimates);
  if (/\.json$/i.test(path))
    return [
      `${JSON.stringify(Object.fromEntries(all.map(([name, { value }]) => [name, value])), null, 2)}\n`,
    ];
  return [["name", "value", "se"], ...all.map(([name, { value, se }]) => [name, value, se])].map(
    csvLine,
  );
}

async function fitModel(session: Session, options: Options): Promise<Outcome> {
  const [{ fit, targetsOf }, { Likelihood }] = await Promise.all([
    import("../../tasks/fit/fit.js"),
    import("../../tasks/fit/likelihood.js"),
  ]);
  if (options.prior && !options.posterior) fail("usage", "--prior goes with --posterior.");
  const asked = options.estimate.flat();
  const { program, model } = await session.compile({
    keepOpen: asked.map((name) => splitName(name).name),
    records: true,
  });
  const targets = targetsOf(model, asked);
  const records = await recordsFrom(session, program, options);
  const out =
    options.out?.toLowerCase().endsWith(".json") && !options.posterior
      ? session.create(options.out)
      : session.createTable(options.out);
  const plot = openPlot(session, options.plot);
  const draw = async ({ estimates }: Fit | Posterior): Promise<void> => {
    if (!plot) return;
    const [{ meansOf }, { meansPlot }] = await Promise.all([
      import("../../tasks/fit/means.js"),
      import("../../report/plots.js"),
    ]);
    const settings = Object.entries(estimates).map(([name, { value }]) => ({ name, value }));
    await plot(
      ...meansPlot(meansOf(new Program(program.definition, settings), records), options.time),
    );
  };
  const likelihood = new Likelihood(program, records, targets.names);
  if (likelihood.isEmpty)
    fail(
      "missing",
      `${records.file} records no step to learn from: each needs its decision, and an observation or a row for the state after it.`,
    );
  const rows = records.units.reduce((sum, unit) => sum + unit.rows.length, 0);
  const heading = `${model.path}: ${counted(rows, "row")} of ${records.file}${options.by ? `, for ${counted(records.units.length, options.by)}` : ""}`;

  if (options.posterior) {
    const [{ samplePosterior }, { priorsFrom }] = await Promise.all([
      import("../../tasks/fit/posterior.js"),
      import("../../tasks/fit/priors.js"),
    ]);
    const count = options.posterior === true ? USUAL_DRAWS : options.posterior;
    const posterior = await samplePosterior(
      likelihood,
      priorsFrom(options.prior ?? [], targets),
      count,
      options.seed ?? 1,
      session.watch,
    );
    const { draws, diagnostics, ...fields } = posterior;
    if (out)
      await session.fill(
        out,
        [["Draw", ...targets.names], ...draws.map((values, k) => [k + 1, ...values])].map(csvLine),
      );
    await draw(posterior);
    return {
      fields: { ...fields, rows, draws: draws.length },
      text: () => `${heading}\n\n${describePosterior(posterior)}`,
      diagnostics: [...records.warnings, ...diagnostics],
    };
  }
  const found = await fit(likelihood, targets, session.watch);
  const { diagnostics, ...fields } = found;
  const unwritten = [options.out, options.plot].flatMap((path) =>
    path ? [` ${path} was not written.`] : [],
  );
  if (!found.converged)
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping} before the likelihood's maximum was found.${unwritten.join("")} Try other starting values with --set.`,
      ),
    );
  else {
    if (out) await session.fill(out, estimateLines(found, options.out!));
    await draw(found);
  }
  return {
    fields: { ...fields, rows },
    text: () => `${heading}\n\n${describeFit(found)}`,
    diagnostics: [...records.warnings, ...diagnostics],
  };
}

export function addFit(mdpc: Command, finish: Finish): void {
  withDataOptions(
    withModelOptions(mdpc.command("fit").argument("<model>")),
    "the records, a row for each step",
    true,
  )
    .description("estimate parameters from records, by maximum likelihood")
    .requiredOption(
      "--estimate <a,b>",
      "the parameters to estimate, starting from their present values",
      repeated(commaSeparated),
    )
    .option(
      "--out <file>",
      "write the estimates for --params, as .csv or .json; or the posterior's draws",
    )
    .option("--plot <file.svg>", "draw the fitted means beside the raw ones")
    .option(
      "--posterior [draws]",
      `draw from the Bayesian posterior instead (default: ${USUAL_DRAWS})`,
      numeric("runs"),
    )
    .option(
      "--prior <name~DIST>",
      "a parameter's prior (repeatable; default: flat within its bounds)",
      repeated(String),
    )
    .option("--seed <n>", "(default: 1)", numeric("seed"))
    .option("--time-limit <seconds>", "stop then", numeric("timeLimit"))
    .action(async (name: string, options: Options) =>
      finish(await Session.run(name, options, (session) => fitModel(session, options))),
    );
}
