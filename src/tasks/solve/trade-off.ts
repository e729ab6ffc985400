// The best objective for each level of a reward: a curve in place of one policy.
import type { Model } from "../../compiler/model/model.js";
import type { Rows } from "../../runtime/listing/rows.js";
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import type { AsWritten } from "../../runtime/checking/check.js";
import type { Checked, CheckSettings } from "../../runtime/checking/checked.js";
import { unchecked } from "../../runtime/checking/unchecked.js";
import { discretisationsOf } from "../../runtime/checking/discretisations.js";
import { solveChecked } from "../../runtime/checking/solve.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import type { Program } from "../../runtime/mdp/program.js";
import { taskOf, type TaskOutcome } from "../session/task.js";
import { placedDiagnostics } from "./placed.js";
import { tradeOffChart } from "../../report/charts/curves.js";
import { curveOf } from "./curve.js";
import type { TradeOff } from "../../runtime/planning/trade-off.js";
import { beliefsFrom } from "../session/data.js";
import type { DataOptions, SolverOptions } from "../session/options.js";
import { type Drawing, openPlot } from "../session/plot.js";
import type { Session } from "../session/session.js";

export interface TradeOffOptions extends SolverOptions, DataOptions, CheckSettings {
  reward: string;
  /** By default, the model's `subject to` on the reward says which way it is wanted. */
  wanted?: TradeOff["wanted"];
  out?: string;
  plot?: string;
}

export interface TradeOffResult {
  tradeOff: TradeOff;
  converged: boolean;
  asWritten?: AsWritten;
}

export interface TradeOffOutcome extends TaskOutcome<TradeOffResult> {
  model: Model;
  check: Checked;
}

/** The curve rests on the same grids as the model's own optimum, which is checked in its place. */
async function checkOf(
  session: Session,
  program: Program,
  weights: Weights | undefined,
  options: TradeOffOptions,
): Promise<Checked> {
  if (options.asDiscretised || discretisationsOf(program).length === 0) return unchecked();
  try {
    return (await solveChecked(program, [], weights, session.host, options, session.monitor)).check;
  } catch (thrown) {
    // A curve can be traced although the limit as written cannot be met.
    if (thrown instanceof DiagnosticError) return unchecked(thrown.message);
    throw thrown;
  }
}

async function traceTradeOff(session: Session, options: TradeOffOptions): Promise<TradeOffOutcome> {
  const compiled = await session.compileToSolve({}, { always: true });
  const { program, model } = compiled;
  const { weights, warnings } = await beliefsFrom(session, program, options);
  const out = session.createTable(options.out);
  const plot = openPlot(session, options.plot);
  const curve = await curveOf(
    compiled,
    { ...options, priors: weights },
    session.host,
    session.monitor,
  );
  const check = await checkOf(session, program, weights, options);
  const charts: Drawing = () => [[tradeOffChart(curve, compiled.model)]];
  const table = (): Rows => [
    [curve.reward, curve.objective],
    ...curve.points.map(({ level, value }) => [level, value]),
  ];
  await plot?.(charts);
  if (out) await session.fill(out, table());
  return {
    result: { tradeOff: curve, converged: check.stands, asWritten: check.asWritten },
    table,
    charts,
    model,
    check,
    diagnostics: [...warnings, ...placedDiagnostics(model, check)],
  };
}

export const tradeOff = taskOf(traceTradeOff);
