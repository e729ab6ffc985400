// `fit`: parameters from records, by maximum likelihood or from the posterior.
import { option } from "../../base/diagnostics/spelling.js";
import type { Model } from "../../compiler/model/model.js";
import { type Records } from "../records/rows.js";
import type { Fit } from "./fit.js";
import type { Posterior } from "./posterior.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Rows } from "../../runtime/listing/rows.js";
import { threadCount } from "../../runtime/context/host.js";
import { Program } from "../../runtime/mdp/program.js";
import { splitName } from "../../base/values/domain.js";
import { complete } from "../records/complete.js";
import { recordsFrom } from "../session/data.js";
import type { DataOptions, ModelOptions, TableSource } from "../session/options.js";
import { stoppedShort, taskOf, type TaskOutcome } from "../session/task.js";
import { type Drawing, openPlot } from "../session/plot.js";
import type { Session } from "../session/session.js";

export const USUAL_DRAWS = 1000;

export interface FitOptions extends ModelOptions, DataOptions {
  data: TableSource;
  estimate: string[];
  /** How many draws to take from the posterior, in place of the maximum of the likelihood. */
  posterior?: number | true;
  prior?: string[];
  seed?: number;
  threads?: number;
  timeLimit?: number;
  out?: string;
  plot?: string;
}

export interface MaximumResult extends Omit<Fit, "diagnostics"> {
  rows: number;
}

export interface PosteriorResult extends Omit<Posterior, "diagnostics" | "draws"> {
  rows: number;
  draws: number;
}

export type FitResult = MaximumResult | PosteriorResult;

export interface FitOutcome extends TaskOutcome<FitResult> {
  model: Model;
  records: Records;
}

function estimatesJson({ estimates }: Fit): string {
  const values = Object.entries(estimates).map(([name, { value }]) => [name, value]);
  return `${JSON.stringify(Object.fromEntries(values), null, 2)}\n`;
}

async function fitModel(session: Session, options: FitOptions): Promise<FitOutcome> {
  const [{ fit: maximise, targetsOf }, { kernelFor, Likelihood }] = await Promise.all([
    import("./fit.js"),
    import("./likelihood.js"),
  ]);
  if (options.prior && !options.posterior)
    fail("usage", `${option("prior")} goes with ${option("posterior")}.`);
  const asked = options.estimate;
  const estimated = asked.map((name) => splitName(name).name);
  const { program, model, planned } = await session.compile({
    keepOpen: estimated,
    records: true,
  });
  const targets = targetsOf(model, asked);
  const records = await recordsFrom(session, program, options);
  complete(model, program, records, estimated);
  const isJson = options.out?.toLowerCase().endsWith(".json") && !options.posterior;
  const out = isJson ? session.create(options.out!) : session.createTable(options.out);
  const plot = openPlot(session, options.plot);
  const drawingOf =
    ({ estimates }: Fit | Posterior): Drawing =>
    async () => {
      const [{ meansOf }, { meansPlot }] = await Promise.all([
        import("./means.js"),
        import("../../report/plots.js"),
      ]);
      const settings = Object.entries(estimates).map(([name, { value }]) => ({ name, value }));
      return meansPlot(
        meansOf(new Program(program.definition, settings), records),
        program.definition.units,
        options.time,
      );
    };
  const { host, monitor } = session;
  const context = { host, monitor, threads: threadCount(host, options.threads) };
  const kernel = await kernelFor(program, records);
  const likelihoodOf = (own: Records): InstanceType<typeof Likelihood> =>
    new Likelihood({ program, planned }, own, targets.names, context, kernel);
  let likelihood = likelihoodOf(records);
  // Whatever is wrong at the starting values is the user's to hear about.
  if (likelihood.setsAside(targets.start)) {
    likelihood.close();
    likelihood = likelihoodOf(records);
    records.warnings = [...new Map(records.warnings.map((own) => [own.message, own])).values()];
  }
  if (likelihood.isEmpty)
    fail(
      "missing",
      `${records.file} records no step to learn from: each needs its decision, and an observation or a row for the state after it.`,
    );
  const rows = records.units.reduce((sum, unit) => sum + unit.rows.length, 0);

  if (options.posterior) {
    const [{ samplePosterior }, { priorsFrom }] = await Promise.all([
      import("./posterior.js"),
      import("./priors.js"),
    ]);
    const count = options.posterior === true ? USUAL_DRAWS : options.posterior;
    const posterior = await samplePosterior(
      likelihood,
      priorsFrom(options.prior ?? [], targets),
      count,
      options.seed ?? 1,
      monitor,
    ).finally(() => likelihood.close());
    const { draws, diagnostics, ...fields } = posterior;
    const table = (): Rows => [
      ["Draw", ...targets.names],
      ...draws.map((values, k) => [k + 1, ...values]),
    ];
    const charts = drawingOf(posterior);
    if (out) await session.fill(out, table());
    await plot?.(charts);
    return {
      result: { ...fields, rows, draws: draws.length },
      table,
      charts,
      model,
      records,
      diagnostics: [...records.warnings, ...diagnostics],
    };
  }
  const found = await maximise(likelihood, targets, monitor).finally(() => likelihood.close());
  const { diagnostics, ...fields } = found;
  const table = (): Rows => [
    ["name", "value", "se"],
    ...Object.entries(found.estimates).map(([name, { value, se }]) => [name, value, se]),
  ];
  const charts = drawingOf(found);
  const unwritten = [options.out, options.plot].flatMap((path) =>
    path ? [` ${path} was not written.`] : [],
  );
  if (!found.converged)
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping} before the likelihood's maximum was found.${unwritten.join("")} Try other starting values with ${option("set")}.`,
      ),
    );
  else {
    if (out && isJson) {
      out.write(estimatesJson(found));
      out.commit();
    } else if (out) await session.fill(out, table());
    await plot?.(charts);
  }
  return {
    result: { ...fields, rows },
    table,
    charts,
    model,
    records,
    diagnostics: [...records.warnings, ...diagnostics],
  };
}

export const fit = taskOf(fitModel);
