// The charts that `--plot` writes.
import type { Situation } from "../runtime/mdp/situation.js";
import type { Means } from "../tasks/fit/means.js";
import type { Model } from "../compiler/model/model.js";
import type { SolvedModel } from "../runtime/planning/solved-model.js";
import { atlasOf } from "./atlas.js";
import { meansChart } from "./charts/curves.js";
import { policyCharts, valueChart } from "./charts/maps.js";
import { courseChart, courseKey } from "./charts/paths.js";
import { coursesOf, type Simulated } from "./courses.js";
import type { Program } from "../runtime/mdp/program.js";
import { counted } from "../base/values/numbers.js";
import { firstSelection } from "./sheet.js";
import type { Spec } from "./theme.js";
import type { Units } from "../base/values/units.js";

const MOST_CHARTS = 24;

type Plotted = [specs: Spec[], columns: number, notes: string[]];

function capped(specs: Spec[], columns: number, notes: string[]): Plotted {
  const left = specs.length - MOST_CHARTS;
  const more = left > 0 ? [`Left out: ${counted(left, "more chart")}.`] : [];
  return [specs.slice(0, MOST_CHARTS), columns, [...notes, ...more]];
}

/** The first map of each stage and action. Where nothing is decided, the value. */
export async function policyPlot(
  model: Model,
  solved: SolvedModel,
  asked: Situation[],
): Promise<Spec[]> {
  return (await atlasOf(model, solved, { asked, cells: 0 })).flatMap((sheet) =>
    sheet.actions.length > 0
      ? policyCharts(sheet, firstSelection(sheet))
      : [valueChart(sheet, firstSelection(sheet))],
  );
}

export function coursePlot(world: Program, simulated: Simulated, steps?: number): Plotted {
  const all = coursesOf(world, simulated, steps);
  const { pathRuns, converged } = simulated.simulation;
  const [only, another] = all.policies;
  const whose = another || world.actions.length === 0 ? "" : ` of the policy ${only}`;
  return capped(
    all.courses.map((course) => courseChart(all, course)),
    another ? 1 : 2,
    [
      `From ${counted(pathRuns, "run")}${whose}${converged ? "" : ", STOPPED SHORT"}.`,
      ...courseKey(all),
    ],
  );
}

export function meansPlot(means: Means[], units?: Units, clock = "rows since the first"): Plotted {
  return capped(
    means.map((own) => meansChart(own, clock, units)),
    2,
    [
      "Raw: the mean of the records, with its 95% margin.",
      "Fitted: what the model expects for those rows, from their states and decisions alone.",
    ],
  );
}
