import { describeWitness } from "../../base/values/witness.js";
import { beliefText } from "../../report/phrases/beliefs.js";
import {
  objectiveText,
  representationText,
  rangedObservations,
  stateCountText,
} from "../../report/phrases/model.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import type { Answer } from "../../runtime/solving/solution.js";
import type { SolveOutcome } from "../../tasks/solve/task.js";
import { shownBy, slicesOf } from "../../tables/policy-slice.js";
import { listed, roughCount } from "../../base/diagnostics/wording.js";
import type { CheckedModel } from "../../runtime/checking/solve.js";
import type { CheckedAnswer } from "../../tasks/solve/solve.js";
import { boundedText, counted, figure, valueText } from "../../base/values/numbers.js";
import { describeBeliefPolicy } from "./beliefs.js";
import { CONTRADICTED, describeCheck, earnedText, heldText } from "./check.js";
import { describeConstraints, scopeLines } from "./constraints.js";
import { lumpedRows } from "../../tables/lumped-policy.js";
import { describeCounts, describePolicy, MOST_ROWS } from "./policy-map.js";
import { tableText } from "./table.js";
import {
  headingOf,
  labelled,
  leadingIn,
  lossUnit,
  type Measured,
  valueUnit,
} from "../../base/values/units.js";

const MOST_CHOICES = 12;

export function answerText(
  answer: CheckedAnswer,
  where: string,
  provedWhere: string,
  model: Measured,
): string {
  const unit = valueUnit(model);
  const { state, action, choices } = answer;
  const place = [describeWitness(state), where].filter(Boolean).join(", ");
  const lines = [`${place.startsWith("believing") ? "When" : "At"} ${place}:`];
  if (action === null) lines.push("  The process has ended.");
  else if (Object.keys(action).length > 0)
    lines.push(
      `  ${choices.some(({ probability = 1 }) => probability > 0 && probability < 1) ? "Likeliest decision" : "Decision"}: ${describeWitness(action)}${answer.tied ? "  (another is as good)" : ""}`,
    );
  if (answer.asWritten) lines.push(`  Value as written: ${earnedText(answer.asWritten, unit)}`);
  lines.push(
    `  Value${answer.discretised ? " as discretised" : ""}: ${leadingIn(boundedText(answer.discretised ?? answer, provedWhere), unit)}`,
  );
  if (choices.length < 2) return lines.join("\n");
  const isRandomised = choices[0].probability !== undefined;
  const rank = ({ loss, probability }: Answer["choices"][number]): number =>
    probability === undefined ? (loss ?? Infinity) : -probability;
  const closest = new Set(choices.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_CHOICES));
  const rows = choices
    .filter((choice) => closest.has(choice))
    .map(({ action: own, loss, probability }) => [
      ...Object.values(own).map(valueText),
      loss === null && !isRandomised ? "lowers the long run" : figure(loss ?? probability!, 4),
    ]);
  const names = Object.keys(choices[0].action).map((name) => headingOf(model.units, name));
  const more =
    choices.length > rows.length ? [`  (and ${choices.length - rows.length} worse)`] : [];
  return [
    ...lines,
    tableText(
      [[...names, isRandomised ? "probability" : labelled("loss", lossUnit(model))], ...rows],
      names.length,
    ),
    ...more,
  ].join("\n");
}

function policyText({ solved, asked, result }: SolveOutcome): string[] {
  const { manager, main } = solved;
  const { program } = manager;
  const { x, weights } = asked[0] ?? main;
  const ownForms = describeBeliefPolicy(
    result,
    program.criterion === "horizon" ? " at time 0" : "",
  );
  if (ownForms.length > 0) return ownForms;
  const strategy = manager.solutionAt({ weights });
  const lumped = lumpedRows(strategy, 0, MOST_ROWS);
  if (lumped) return [describeCounts(lumped, program.criterion === "horizon" ? " at time 0" : "")];
  const shown = shownBy(manager, weights);
  const maps = slicesOf(shown, solved, asked).map((slice) => describePolicy(shown, slice));
  const { counting } = program.definition;
  if (!program.plan.beliefs && !counting) return maps;
  const caveat =
    strategy.covers === "fixed weights" && !counting && !program.plan.beliefs!.inStart
      ? ""
      : "\nThe decisions below are for these beliefs only; --at gives those for others.";
  return [`Beliefs: ${beliefText(program, weights, x)}${caveat}`, ...maps];
}

function headlineText({ manager, headline, check, planning, where }: CheckedModel): string[] {
  if (!headline)
    return ["The model has no `start`, so there is no headline value; --at gives any state's."];
  const from = manager.program.equations.start ? "from the start" : "from every state";
  const title = `${planning ? "Planning value" : "Value"} ${from}`;
  const unit = valueUnit(manager.program.definition);
  const bounded = leadingIn(boundedText(headline, where), unit);
  if (!check.contradicted) return [`${title}: ${bounded}`];
  const earned = earnedText(check.asWritten!, unit);
  if (check.contradicted.failure!.held.length)
    return [
      `${title}, with a state held at its grid's end: ${earned}`,
      `As discretised it is ${bounded}.`,
      "Both figures rest on that end, so trust neither until the grid is mended.",
    ];
  return [`${title}, as written: ${earned}`, `As discretised it is ${bounded}.`];
}

function summaryText({ solved, result }: SolveOutcome): string {
  const { manager, strategy, planning, check } = solved;
  const { program } = manager;
  const lines = headlineText(solved);
  if (result.chosen) lines.push(representationText(result.chosen));
  if (planning)
    lines.push("It treats each unknown as drawn afresh every step, with fixed weights.");
  if (strategy.space.numbering.isExplored)
    lines.push(
      `It covers only the states that the start and each --at can lead to, out of ${roughCount(strategy.space.places)} combinations.`,
    );
  if (strategy.grid && !result.chosen) {
    const { size, steps } = strategy.grid.mdp.simplex;
    lines.push(
      `The bounds cover the model with its beliefs on a grid: ${counted(size, "belief")}, in steps of ${figure(1 / steps, 3)}.`,
      "They leave out the grid's own error: see whether more --points move the value.",
    );
  }
  if (strategy.isRough)
    lines.push(
      "Solving ended once the bounds were within 1% of the value. A --tolerance asks for closer ones.",
    );
  const ranged = strategy.grid ? rangedObservations(program) : [];
  if (ranged.length > 0)
    lines.push(
      `The plan reads ${listed(ranged)} only by ranges. The exact readings may earn a little more, which \`simulate\` shows.`,
    );
  lines.push(
    ...(check.contradicted
      ? heldText(check.asWritten!.held)
      : describeCheck(check, valueUnit(program.definition))),
  );
  return lines.join("\n");
}

export function describeSolution(outcome: SolveOutcome): string {
  const { model, solved, asked, at } = outcome;
  const { program, converged } = solved.manager;
  const isContinuous = program.actions.some((slot) => program.slots[slot].grid);
  const size = [
    stateCountText(solved),
    program.definition.stages
      ? counted(program.stages.length, "stage")
      : program.actions.length > 0 && !isContinuous && counted(program.decisionCount, "decision"),
  ];
  const whereOf = ({ x, weights }: Situation): string =>
    [
      program.criterion === "horizon" && `time = ${x[program.timeSlot]}`,
      program.plan.beliefs && `believing ${beliefText(program, weights)}`,
    ]
      .filter(Boolean)
      .join(", ");
  return [
    `${model.path}: ${objectiveText(model)}\n${size.filter(Boolean).join(", ")}${converged ? "" : `; NOT SOLVED to the ${outcome.result.chosen ? "accuracy" : "tolerance"}`}${solved.check.contradicted ? `\n${CONTRADICTED}.` : ""}`,
    ...policyText(outcome),
    summaryText(outcome),
    ...(outcome.constrained
      ? [describeConstraints(model, outcome.constrained, scopeLines(outcome.result))]
      : []),
    ...at.map((answer, k) => answerText(answer, whereOf(asked[k]), solved.where, model)),
  ].join("\n\n");
}
