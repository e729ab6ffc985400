import { counted, figure } from "../../base/values/numbers.js";
import type {
  FitOptions,
  FitOutcome,
  MaximumResult,
  PosteriorResult,
} from "../../tasks/fit/task.js";
import { tableText } from "./table.js";
import { headingOf, type Units } from "../../base/values/units.js";

function describeMaximum({ estimates, logLikelihood, aic }: MaximumResult, units?: Units): string {
  const rows = Object.entries(estimates).map(([name, { value, se, onBound }]) => [
    headingOf(units, name),
    figure(value, 5),
    se === null ? (onBound ? "on its bound" : "none") : figure(se, 3),
  ]);
  return `${tableText([["parameter", "estimate", "standard error"], ...rows])}\n\nLog-likelihood ${logLikelihood.toFixed(2)}, AIC ${aic.toFixed(2)}`;
}

function describePosterior({ estimates, priors, draws }: PosteriorResult, units?: Units): string {
  const rows = Object.entries(estimates).map(
    ([name, { value, se, quantiles, rhat, effective }]) => [
      headingOf(units, name),
      priors[name],
      figure(value, 5),
      figure(se, 3),
      `${figure(quantiles[0.025], 4)} to ${figure(quantiles[0.975], 4)}`,
      rhat.toFixed(2),
      effective.toFixed(0),
    ],
  );
  return `${tableText([["parameter", "prior", "mean", "sd", "95%", "R-hat", "effective draws"], ...rows], 2)}\n\n${counted(draws, "draw")} from the posterior`;
}

export function describeFit({ result, model, records }: FitOutcome, { by }: FitOptions): string {
  const units = by ? `, for ${counted(records.units.length, by)}` : "";
  const heading = `${model.path}: ${counted(result.rows, "row")} of ${records.file}${units}`;
  return `${heading}\n\n${"draws" in result ? describePosterior(result, model.units) : describeMaximum(result, model.units)}`;
}
