import { textOf } from "../../diagnostics/source.js";
import type { Model } from "../../model/model.js";
import type { Point } from "../../runtime/definition.js";
import { describeWitness } from "../../runtime/fault.js";
import type { AsWritten } from "../../runtime/simulation/as-written.js";
import type { Answer, Bounded, Solution } from "../../runtime/solution.js";
import { hasFreeUnknowns } from "../../runtime/solve.js";
import { forEachStart } from "../../runtime/start.js";
import { boundsText, counted, figure, percent, valueText } from "./numbers.js";
import { describePolicy } from "./policy-map.js";
import { tableText } from "./table.js";

const MOST_CHOICES = 12;

export interface Solved {
  model: Model;
  solution: Solution;
  headline?: Bounded;
  points: Point[];
  at: Answer[];
  asWritten?: AsWritten;
}

export function objectiveText({ objective }: Model): string {
  return objective ? textOf(objective.span).replace(/\s+/g, " ") : "no objective";
}

export function heldText(held: AsWritten["held"]): string[] {
  const ends = Object.entries(held).flatMap(([name, shares]) =>
    (["low", "high"] as const)
      .filter((end) => shares[end] > 0)
      .map((end) => `${name} at its ${end} end in ${percent(shares[end])} of steps`),
  );
  return Object.keys(held).length === 0
    ? []
    : [
        ends.length > 0
          ? `Held by the grid: ${ends.join(", ")}.`
          : "No state was held at an end of its grid.",
      ];
}

/** A value that its bounds cannot tell from 0 is not shown as 3e-17. */
function boundedText({ value, lower, upper }: Bounded): string {
  const shown = figure(lower <= 0 && upper >= 0 && upper - lower < 1e-6 ? 0 : value);
  return lower === upper ? shown : `${shown}  (proved to lie in ${boundsText(lower, upper)})`;
}

function answerText(answer: Answer, time: string): string {
  const { state, action, choices } = answer;
  const lines = [`At ${describeWitness(state)}${time}:`];
  if (action === null) lines.push("  The process has ended.");
  else if (Object.keys(action).length > 0)
    lines.push(
      `  Decision: ${describeWitness(action)}${answer.tied ? "  (another is as good)" : ""}`,
    );
  lines.push(`  Value: ${boundedText(answer)}`);
  if (choices.length < 2) return lines.join("\n");
  const closest = new Set(
    choices.toSorted((a, b) => (a.loss ?? Infinity) - (b.loss ?? Infinity)).slice(0, MOST_CHOICES),
  );
  const rows = choices
    .filter((choice) => closest.has(choice))
    .map((choice) => [
      ...Object.values(choice.action).map(valueText),
      choice.loss === null ? "lowers the long run" : figure(choice.loss, 4),
    ]);
  const names = Object.keys(choices[0].action);
  const more =
    choices.length > rows.length ? [`  (and ${choices.length - rows.length} worse)`] : [];
  return [...lines, tableText([[...names, "loss"], ...rows], names.length), ...more].join("\n");
}

function likeliestStart({ program }: Solution): Point {
  let [likeliest, most] = [program.point(), 0];
  for (const slot of program.states)
    likeliest[slot] = program.slots[slot].domain.at(program.slots[slot].size >> 1);
  if (program.equations.start)
    forEachStart(
      program,
      (x, probability) => probability > most && ([likeliest, most] = [x.slice(), probability]),
    );
  return likeliest;
}

export function describeSolution({
  model,
  solution,
  headline,
  points,
  at,
  asWritten,
}: Solved): string {
  const { program, space, data } = solution;
  const planning = hasFreeUnknowns(program);
  const summary = [
    headline
      ? `${planning ? "Planning value" : "Value"} from the start: ${boundedText(headline)}`
      : "The model has no `start`, so there is no headline value; --at gives any state's.",
    ...(planning
      ? ["It treats each unknown as drawn afresh every step, with the prior's weights."]
      : []),
  ];
  if (asWritten) {
    const { mean, se, runs, steps, held } = asWritten;
    summary.push(
      `On the model as written, reading this table at the nearest point earns ${figure(mean, 4)} ± ${figure(1.96 * se, 2)}`,
    );
    summary.push(
      `(95%, from ${counted(runs, "run")} of ${counted(steps, "step")}). ${heldText(held).join("")}`.trim(),
    );
  }
  const timeOf = (x: Point): string =>
    program.criterion === "horizon" ? `, time = ${x[program.timeSlot]}` : "";
  return [
    `${model.path}: ${objectiveText(model)}\n${counted(space.size, "state")}, ${counted(program.decisionCount, "decision")}${data.converged ? "" : "; NOT SOLVED to the tolerance"}`,
    describePolicy(solution, points[0] ?? likeliestStart(solution)),
    summary.join("\n"),
    ...at.map((answer, k) => answerText(answer, timeOf(points[k]))),
  ].join("\n\n");
}
