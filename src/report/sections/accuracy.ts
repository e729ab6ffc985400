// The checks on the numbers, and what they cannot show.
import { callOf } from "../../base/diagnostics/spelling.js";
import { fileNameOf } from "../../base/values/path.js";
import { plainDiagnostic } from "../../base/diagnostics/plain.js";
import { listed } from "../../base/diagnostics/wording.js";
import { type Content, heading, list, paragraph, table } from "../html.js";
import { hasFreeUnknowns, hasGrids } from "../../runtime/solving/solve.js";
import { stateCountOf } from "../../runtime/planning/solved-model.js";
import { boundsText, counted, estimateText, figure, percent } from "../../base/values/numbers.js";
import type { Findings } from "../../tasks/report/findings.js";
import type { Optimum } from "../../tasks/report/optimum.js";
import { sizeOfMove } from "../phrases/refinement.js";
import { BEST } from "./words.js";
import { representationOf } from "../../runtime/continuous/solution.js";
import { representationText } from "../phrases/model.js";
import { amountText, elementText, goalOf, said, spoken } from "../phrases/terms.js";
import { grouped, labelled, valueUnit } from "../../base/values/units.js";
import { AGREEMENT } from "../phrases/advice.js";

const MOST_WARNINGS = 30;
/** A grid's end that holds a state in more than this share of steps is worth a word in the summary. */
const OFTEN = 0.01;

function solvingContent({ solved, converged }: Optimum): Content {
  const { headline, strategy } = solved;
  const where = solved.where && `, ${solved.where},`;
  const unit = valueUnit(solved.manager.program.definition);
  const chosen = representationOf(strategy);
  if (chosen)
    return [
      heading("The arithmetic"),
      paragraph(
        `The model was ${converged ? "solved" : "NOT solved"} to the accuracy asked for.`,
        headline?.error !== undefined &&
          `The estimated error of its value from the start is ${said(figure(headline.error, 1), unit)}.`,
        representationText(chosen),
      ),
    ];
  const count = stateCountOf(solved);
  const bounds = headline && Number.isFinite(headline.upper - headline.lower);
  return [
    heading("The arithmetic"),
    paragraph(
      `The model was ${converged ? "solved" : "NOT solved to the tolerance"}${count > 1 ? `, for ${counted(count, "state")}` : ""}.`,
      bounds
        ? `Its exact value from the start is proved${where} to lie in the range ${said(boundsText(headline.lower, headline.upper), unit)}.`
        : converged &&
            strategy.covers !== "all beliefs" &&
            `Every value is proved${where} to be within the tolerance of the exact one.`,
      !!strategy.grid &&
        `That holds for beliefs on a grid, in steps of ${figure(1 / strategy.grid.mdp.simplex.steps, 3)}.`,
    ),
  ];
}

/** What the best policy earns from the start in each simulation of the model as written. */
function trialsOf({
  program,
  optimum,
  simulated,
  asked,
}: Findings): [how: string, mean: number, se: number][] {
  const [first] = simulated?.simulation.policies ?? [];
  const whole = first?.name === BEST && asked.length === 0 && first.rewards[goalOf(program)];
  const checked = optimum?.solved.check.asWritten;
  const tabled = program.equations.start && checked;
  const learns = hasFreeUnknowns(program) && program.definition.learning.mode !== "none";
  const readings = {
    "as given": "",
    "nearest point": ", reading the map at the nearest point",
    "looking ahead": ", deciding for the exact situation",
  };
  const trials = [
    tabled && [
      `Simulated in ${counted(tabled.runs, "run")}${readings[tabled.reading]}${learns && optimum!.isPlanning ? ", without learning" : ""}`,
      tabled.mean,
      tabled.se,
    ],
    whole && [
      `Simulated in ${counted(simulated!.simulation.runs, "run")}${hasGrids(program) ? ", deciding for the exact situation" : ""}${learns ? `, ${simulated!.isUnlearnt ? "without" : "with"} learning` : ""}`,
      whole.mean,
      whole.se,
    ],
  ];
  return trials.filter(Boolean) as [string, number, number][];
}

function heldEnds({ optimum, simulated }: Findings): [name: string, low: number, high: number][] {
  const held =
    simulated?.simulation.policies[0].held ?? optimum?.solved.check.asWritten?.held ?? {};
  return Object.entries(held).map(([name, { low, high }]) => [name, low, high]);
}

function asWrittenContent(found: Findings, { solved, isPlanning }: Optimum): Content {
  const { program } = found;
  const trials = trialsOf(found);
  return (
    trials.length > 0 &&
    solved.headline && [
      heading("The solved value beside a simulated one"),
      paragraph(
        hasGrids(program) &&
          "Solving rounds the model to a grid of points, and the proof says nothing of that. Simulation does not round.",
        isPlanning
          ? "The planning value draws what is unknown afresh in every step, while a simulated future keeps one truth, so the two need not agree."
          : "The two should agree within the margin (±).",
        program.criterion === "average" && "A run of limited length also remembers its start.",
      ),
      table(
        [
          "How it was found",
          labelled(`Value of ${spoken(goalOf(program))}`, valueUnit(found.model)),
        ],
        [
          [
            hasGrids(program) ? "Solved, on the grid" : "Solved",
            grouped(figure(solved.headline.value, 5)),
          ],
          ...trials.map(([how, mean, se]) => [how, grouped(estimateText({ mean, se }))]),
        ],
        1,
      ),
    ]
  );
}

function refinementContent({ refinement, solved }: Optimum): Content {
  const unit = valueUnit(solved.manager.program.definition);
  if (!refinement?.trials.length) return false;
  const { value, trials, mattersMost } = refinement;
  const done = trials.filter(({ skipped }) => !skipped);
  const rows = done.map((trial) => {
    const { name, change, move, largestMove, changed, compared } = trial;
    const way = (move ?? largestMove ?? 0) < 0 ? "down" : "up";
    return [
      name,
      change,
      sizeOfMove(trial) > 0 ? `${way} ${amountText(sizeOfMove(trial), value, unit)}` : "none",
      changed !== undefined && percent(changed / (compared || 1)),
    ];
  });
  const loss = done.findLast(({ policyLoss }) => policyLoss !== undefined)?.policyLoss;
  return [
    heading("Finer grids"),
    paragraph(
      "The model was solved again with its grids, and its rounding of chance, made finer. How far the value moves shows the size of the error, but is no bound on it.",
      done.length > 1 && mattersMost && `\`${mattersMost}\` matters most.`,
      loss !== undefined &&
        `On the finest of these, the map in this report loses ${loss > 0 ? amountText(loss, value, unit) : "nothing"}.`,
    ),
    table(
      [
        "Made finer",
        "How",
        value === null ? "Largest move of a value" : "Move of the value",
        "Decisions that change",
      ],
      rows,
      2,
    ),
    paragraph(
      done.length < trials.length &&
        `Not tried finer, for want of time or memory or because the model does not allow it: ${listed(trials.flatMap(({ name, skipped }) => (skipped ? [name] : [])))}. ${callOf("solve", "refine")} says more.`,
    ),
  ];
}

function heldContent(found: Findings): Content {
  const ends = heldEnds(found).filter(([, low, high]) => low + high > 0);
  return (
    ends.length > 0 && [
      heading("The ends of the grids"),
      paragraph(
        "A quantity cannot pass the ends of its grid. If it is often held there and the real one would not be, the grid is too narrow.",
      ),
      table(
        ["Quantity", "Steps held at the low end", "At the high end"],
        ends.map(([name, low, high]) => [name, percent(low), percent(high)]),
        1,
      ),
    ]
  );
}

function warningsContent({ lints, warnings }: Findings): Content {
  const all = [...warnings, ...(lints ?? [])].map(plainDiagnostic);
  const items = all
    .slice(0, MOST_WARNINGS)
    .map(({ message, file, line }) =>
      file && line ? `${message} (${fileNameOf(file)}, line ${line})` : message,
    );
  return (
    (lints || all.length > 0) && [
      heading("Warnings"),
      all.length === 0 && paragraph("A search of the model for common mistakes found none."),
      list([...items, all.length > items.length && `And ${all.length - items.length} more.`]),
    ]
  );
}

export function accuracyContent(found: Findings): Content {
  const { optimum } = found;
  return [
    paragraph(
      "These checks are about the computing. None can show that the model or its numbers are true to life.",
    ),
    optimum && [
      solvingContent(optimum),
      asWrittenContent(found, optimum),
      refinementContent(optimum),
    ],
    heldContent(found),
    warningsContent(found),
  ];
}

/** What a reader of the summary alone must know of the checks. */
export function cautions(found: Findings): string | false {
  const { model, optimum, lints = [], warnings } = found;
  const headline = optimum?.solved.headline;
  const held = heldEnds(found).filter(([, low, high]) => low + high > OFTEN);
  const move = Math.max(
    0,
    ...(optimum?.refinement?.trials ?? []).map((own) => Math.abs(own.move ?? 0)),
  );
  const count = lints.length + warnings.length;
  const doubts = [
    headline &&
      move > AGREEMENT * Math.abs(headline.value) &&
      `finer grids move the value by ${amountText(move, headline.value, valueUnit(model))}`,
    held.length > 0 &&
      `${listed(held.map(([name]) => `\`${elementText(model, name)}\``))} often ${held.length > 1 ? "reach" : "reaches"} an end of the range that the model allows`,
    count > 0 && `there ${count > 1 ? "are" : "is"} ${counted(count, "warning")}`,
  ].filter((doubt) => typeof doubt === "string");
  return doubts.length > 0 && `Read the checks below before relying on this: ${doubts.join("; ")}.`;
}
