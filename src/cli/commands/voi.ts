import type { Command } from "commander";
import { firstWeights, seenState } from "../../runtime/mdp/situation.js";
import { onlyAt, type SolvingOptions } from "../../tasks/session/options.js";
import { stoppedShort } from "../../tasks/session/task.js";
import { type Information, valueOfInformation } from "../../tasks/voi/information.js";
import { machine } from "../../host/machine.js";
import { situationFrom } from "../../runtime/beliefs/marginals.js";
import { describeWitness } from "../../runtime/mdp/fault.js";
import { estimateText, figure, percent } from "../../base/values/numbers.js";
import { beliefsFrom, requireUnseen } from "../../tasks/session/data.js";
import { numeric, withAt, withDataOptions, withSolverOptions } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { Session } from "../session.js";
import { beliefText } from "../views/beliefs.js";
import { objectiveText } from "../views/solution.js";
import { tableText } from "../views/table.js";

const METHODS = {
  solved: "from the solved values",
  "belief grid": "by following the beliefs",
  simulated: "by simulation, with 95% margins",
};

function describe(information: Information, mode: string): string {
  const { method, value, perfect, partial, gridStep, se } = information;
  const shown = (mean: number, digits: number, error?: number): string =>
    error === undefined ? figure(mean, digits) : estimateText({ mean, se: error });
  const row = (name: string, mean: number, error?: number): string[] => [
    name,
    shown(mean, 4, error),
    value === 0 ? "-" : percent(Math.abs(mean) < 1e-12 ? 0 : mean / Math.abs(value)),
  ];
  const each = Object.entries(partial);
  const rows =
    each.length === 1
      ? [row(each[0][0], perfect, se?.perfect)]
      : [
          row("every unknown", perfect, se?.perfect),
          ...each.map(([name, mean]) => row(`${name} alone`, mean, se?.partial[name])),
        ];
  return [
    `Under \`learning ${mode}\` the objective comes to ${shown(value, 5, se?.value)}.`,
    `What knowing the truth from the start is worth, ${METHODS[method]}:`,
    "",
    tableText([["knowing", "is worth", "of the objective"], ...rows]),
    ...(gridStep
      ? [
          "",
          `Beliefs are on a grid, in steps of ${figure(gridStep, 3)}. See whether more --points move these values.`,
        ]
      : []),
  ].join("\n");
}

async function voi(session: Session, options: SolvingOptions): Promise<Outcome> {
  const { program, model } = await session.compile({ believed: true });
  requireUnseen(program, "`voi`");
  const { weights, now, warnings } = await beliefsFrom(session, program, options);
  const named = onlyAt(options.at);
  const at = named ? situationFrom(program, named, weights) : now && { x: now, weights: weights! };
  const information = await valueOfInformation(
    program,
    at,
    weights,
    machine,
    { ...options, store: session.store },
    session.watch,
  );
  const diagnostics = information.converged
    ? warnings
    : [
        ...warnings,
        stoppedShort(
          `${session.reasonForStopping} short of the tolerance, so these values are rough.`,
        ),
      ];
  const beliefs = (): string =>
    beliefText(program, at?.weights ?? weights ?? firstWeights(program));
  const where = describeWitness({
    ...(at && seenState(program, at.x)),
    ...(at && program.criterion === "horizon" && { time: at.x[program.timeSlot] }),
  });
  return {
    fields: information,
    text: () =>
      `${model.path}: ${objectiveText(model)}${where && `\nFrom ${where}`}\nBeliefs: ${beliefs()}\n\n${describe(information, model.learning.mode)}`,
    diagnostics,
  };
}

export function addVoi(mdpc: Command, finish: Finish): void {
  withDataOptions(
    withAt(withSolverOptions(mdpc.command("voi")), "begin here instead of at the model's start"),
    "records that set the beliefs",
  )
    .description("give what resolving each unknown is worth")
    .option(
      "--runs <n>",
      "simulate this many runs (default: 200, where a passive or fixed manager must be simulated)",
      numeric("runs"),
    )
    .option("--steps <n>", "the steps in a simulated run", numeric("steps"))
    .option("--seed <n>", "(default: 1)", numeric("seed"))
    .action(async (name: string, options: SolvingOptions) =>
      finish(await Session.run(name, options, (session) => voi(session, options))),
    );
}
