// `solve --trade-off`: the curve in place of one policy.
import { csvLine } from "../formats/csv-writer.js";
import { DiagnosticError } from "../base/diagnostics/diagnostic.js";
import { type Checked, unchecked } from "../runtime/checking/checked.js";
import { discretisationsOf } from "../runtime/checking/discretisations.js";
import { solveChecked } from "../runtime/checking/solve.js";
import type { Program } from "../runtime/mdp/program.js";
import { placedDiagnostics } from "../tasks/solve/placed.js";
import { CONTRADICTED } from "./views/check.js";
import { machine } from "../host/machine.js";
import { tradeOffChart } from "../report/charts/curves.js";
import { type TradeOff, tradeOff } from "../runtime/constrained/trade-off.js";
import { figure } from "../base/values/numbers.js";
import type { SolvingOptions } from "../tasks/session/options.js";
import type { Outcome } from "./outcome.js";
import { openPlot } from "../tasks/session/plot.js";
import type { Session } from "../tasks/session/session.js";
import { objectiveText } from "./views/solution.js";
import { tableText } from "./views/table.js";

/** What each point's last step along the curve cost, for each unit of the reward. */
function costsOf({ points }: TradeOff): (number | undefined)[] {
  return points.map(({ level, value }, k) =>
    k > 0 ? Math.abs((value - points[k - 1].value) / (level - points[k - 1].level)) : undefined,
  );
}

function describe(curve: TradeOff, criterion: string): string {
  const { objective, reward, wanted, discount, points, gap } = curve;
  const measured = `${criterion} \`${reward}\`${criterion === "total" ? (discount < 1 ? ` (discount ${figure(discount)})` : " (undiscounted)") : ""}`;
  if (points.length === 1)
    return `There is no trade-off: the best policy for \`${objective}\`, worth ${figure(points[0].value)}, also gives the ${wanted === "less" ? "least" : "most"} ${measured}, ${figure(points[0].level)}.`;
  const costs = costsOf(curve);
  const rows = points.map(({ level, value }, k) => [
    figure(level),
    figure(value),
    k > 0 ? figure(costs[k]!, 4) : "",
  ]);

  return [
    `The best \`${objective}\` for each level of ${measured}:\n`,
    tableText([[reward, objective, "cost of each unit"], ...rows], 0),
    `\nBetween rows the curve is a straight line${gap < 1e-7 ? "" : `, to within ${figure(100 * gap, 2)}% of its ranges`}.\nFor a row's policy, put its level in a \`subject to\`.`,
  ].join("\n");
}

/** The curve rests on the same grids as the model's own optimum, which is checked in its place. */
async function checkOf(
  session: Session,
  program: Program,
  options: SolvingOptions,
): Promise<Checked> {
  if (options.asDiscretised || discretisationsOf(program).length === 0) return unchecked();
  try {
    return (await solveChecked(program, [], undefined, machine, options, session.watch)).check;
  } catch (thrown) {
    // A curve can be traced although the limit as written cannot be met.
    if (thrown instanceof DiagnosticError) return unchecked(thrown.message);
    throw thrown;
  }
}

export async function traceTradeOff(
  session: Session,
  options: SolvingOptions & { plot?: string },
  asked: string,
): Promise<Outcome> {
  const { program, model } = await session.compile();
  const [, wanted, reward] = /^\s*(?:(less|more)\s+)?(.*?)\s*$/s.exec(asked)!;
  const out = session.createTable(options.out);
  const plot = openPlot(session, options.plot);
  const curve = await tradeOff(
    program,
    reward,
    wanted as TradeOff["wanted"] | undefined,
    machine,
    session.watch,
  );
  const check = await checkOf(session, program, options);
  await plot?.([tradeOffChart(curve)]);
  if (out)
    await session.fill(
      out,
      [
        [curve.reward, curve.objective],
        ...curve.points.map(({ level, value }) => [level, value]),
      ].map(csvLine),
    );
  return {
    fields: { tradeOff: curve, converged: check.stands, asWritten: check.asWritten },
    text: () =>
      `${model.path}: ${objectiveText(model)}\n${check.contradicted ? `${CONTRADICTED}.\n` : ""}\n${describe(curve, model.objective!.criterion)}`,
    diagnostics: placedDiagnostics(model, check),
  };
}
