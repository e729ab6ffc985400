import { type Command, InvalidArgumentError, Option } from "commander";
import type { Situation } from "../../runtime/mdp/situation.js";
import { policyOf } from "../../runtime/policies/policies.js";
import { decisionOf } from "../../runtime/policies/policy.js";
import { descriptionsAt, explainAt, type Known } from "../../tasks/explain/explain.js";
import { rollOut } from "../../tasks/explain/rollouts.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { MOST_RULES, simpleRules } from "../../tasks/rules/simple-rules.js";
import { DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import { machine } from "../../host/machine.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { SolvingOptions } from "../../tasks/session/options.js";
import { stoppedShort } from "../../tasks/session/task.js";
import { placedDiagnostics } from "../../tasks/solve/placed.js";
import type { Checked } from "../../runtime/checking/checked.js";
import { checkedAt, type CheckedModel, solveChecked } from "../../runtime/checking/solve.js";
import { hasGrids } from "../../runtime/solving/solve.js";
import { answerAt } from "../../runtime/solving/solved-model.js";
import { closeTrial, OPTIMAL, prepareTrial, type Trial } from "../../runtime/simulation/trial.js";
import { beliefsFrom, situationsAsked } from "../../tasks/session/data.js";
import {
  numeric,
  repeated,
  withAt,
  withCheckOption,
  withDataOptions,
  withSolverOptions,
} from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { Session } from "../session.js";
import { policyFrom } from "../../tasks/trial/trial.js";
import { beliefText } from "../views/beliefs.js";
import { CONTRADICTED } from "../views/check.js";
import { describeExplanation, type Explained } from "../views/explanation.js";
import { describeRules } from "../views/rules.js";
import { objectiveText } from "../views/solution.js";

interface Options extends SolvingOptions {
  policy?: string[];
  rules?: number | true;
  runs?: number;
  seed?: number;
}

/** Undefined for a model without an objective, or one that is too large but has a policy to go by. */
async function solvedFor(
  session: Session,
  program: Program,
  asked: Situation[],
  options: Options,
  hasPolicy: boolean,
): Promise<CheckedModel | undefined> {
  if (!program.definition.objective) return undefined;
  const times = asked.map(({ x }) => x[program.timeSlot]);
  const weights = program.plan.beliefs?.inStart ? undefined : asked[0].weights;
  try {
    return await solveChecked(
      program,
      asked,
      weights,
      machine,
      { ...options, store: session.store, times },
      session.watch,
    );
  } catch (thrown) {
    if (!(thrown instanceof DiagnosticError) || thrown.diagnostics[0].code !== "too-large")
      throw thrown;
    if (hasPolicy) return undefined;
    thrown.diagnostics[0].message +=
      "\nWith --policy, `explain` estimates what each decision is worth under that policy.";
    throw thrown;
  }
}

async function explainStates(
  session: Session,
  compiled: Compiled & { program: Program },
  asked: Situation[],
  options: Options,
): Promise<{ explained: Explained[]; converged: boolean; planning: boolean; check?: Checked }> {
  const { program } = compiled;
  const { watch } = session;
  const [given = OPTIMAL] = options.policy ?? [];
  const other = given === OPTIMAL ? undefined : await policyFrom(session, program, given);
  const trials: Trial[] = [];
  for (const { x, weights } of other === undefined ? [] : asked) {
    const setup = {
      manager: program,
      world: program,
      from: x,
      weights: program.plan.beliefs && weights,
    };
    trials.push(
      await prepareTrial(setup, [other!], machine, { ...options, store: session.store }, watch),
    );
  }
  const solved = await solvedFor(session, program, asked, options, other !== undefined);
  let converged = (solved?.manager.converged ?? true) && trials.every((trial) => trial.solved);
  const explained: Explained[] = [];
  for (const [k, situation] of asked.entries()) {
    const [trial, x] = [trials[k], situation.x.slice()];
    const known: Known = { answer: solved && answerAt(solved, situation) };
    if (trial) {
      const decider = policyOf(program, trial.policies[0]);

      known.policy = {
        name: given,
        isRandomised: decider.chances && true,
        decide: () => decisionOf(decider, x, situation.weights),
      };
    }
    if (trial && !solved && program.definition.objective)
      known.rollOut = async (decisions) => {
        const result = await rollOut(trial, decisions, machine, options, watch);
        converged &&= result.isComplete;
        return result;
      };
    explained.push({
      explanation: await explainAt(compiled, program, situation, known).finally(
        () => trial && closeTrial(trial),
      ),
      where: solved?.where ?? "",
      asWritten: solved && checkedAt(solved.check, situation, {}).asWritten,
      beliefs: program.plan.beliefs && beliefText(program, situation.weights),
      descriptions: descriptionsAt(compiled, program.stages.indexOf(program.stageAt(x))),
    });
  }
  return {
    explained,
    converged,
    planning: solved?.planning ?? false,
    check: solved?.check,
  };
}

async function explain(session: Session, options: Options): Promise<Outcome> {
  if (options.policy && options.policy.length > 1)
    fail("usage", "`explain` takes one --policy. `evaluate` and `simulate` compare several.");
  const compiled = await session.compile();
  const { program, model } = compiled;
  const { weights, now, warnings: diagnostics } = await beliefsFrom(session, program, options);
  const asked = situationsAsked(
    program,
    options.at,
    weights,
    options.rules === undefined ? now : undefined,
  );
  const headingFor = (check?: Checked): string =>
    `${model.path}: ${objectiveText(model)}${check?.contradicted ? `\n${CONTRADICTED}.` : ""}`;
  const verdictOn = (check: Checked | undefined, converged: boolean): object => {
    if (check) diagnostics.push(...placedDiagnostics(model, check));
    return { converged: converged && (check?.stands ?? true), asWritten: check?.asWritten };
  };

  if (asked.length === 0) {
    if (options.policy) fail("usage", "--policy is for one decision, so say where with --at.");
    const rules = options.rules === true ? undefined : options.rules;
    const { check, ...found } = await simpleRules(
      compiled,
      program,
      machine,
      { ...options, store: session.store, rules, weights },
      session.watch,
    );
    if (!found.converged)
      diagnostics.push(
        stoppedShort(`${session.reasonForStopping} early, so better rules may exist.`),
      );
    return {
      fields: { ...found, ...verdictOn(check, found.converged) },
      text: () => `${headingFor(check)}\n\n${describeRules(found, hasGrids(program))}`,
      diagnostics,
    };
  }

  const { explained, converged, planning, check } = await explainStates(
    session,
    compiled,
    asked,
    options,
  );
  const at = explained.map(({ explanation }, k) =>
    check ? checkedAt(check, asked[k], explanation) : explanation,
  );
  if (!converged)
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping} early, so the values are rough and the decision called best may not be.`,
      ),
    );
  if (at.some(({ simulated }) => simulated?.cutShort))
    diagnostics.push({
      severity: "warning",
      code: "cut-short",
      message:
        "Some runs were still going after their last step, so the values leave out what comes later.",
    });
  const note = planning
    ? "\nValues are planning values, with the weights on the unknowns held as they are."
    : "";
  return {
    fields: { ...verdictOn(check, converged), at, planning },
    text: () =>
      [headingFor(check) + note, ...explained.map((own) => describeExplanation(program, own))].join(
        "\n\n",
      ),
    diagnostics,
  };
}

function ruleCount(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MOST_RULES) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 0 to ${MOST_RULES}.`);
}

export function addExplain(mdpc: Command, finish: Finish): void {
  withDataOptions(
    withAt(
      withSolverOptions(withCheckOption(mdpc.command("explain"))),
      "a state, and perhaps beliefs, to explain (repeatable)",
    ),
    "records that set the beliefs, and the state to explain",
  )
    .description("say why a decision is best in one state, or give a few simple rules")
    .addOption(
      new Option("--rules [n]", "give at most n rules (default: as few as do well)")
        .argParser(ruleCount)
        .conflicts("at"),
    )
    .option(
      "--policy <name|file>",
      "explain this policy's decision, as against the best",
      repeated(String),
    )
    .option("--runs <n>", "for --policy, where the model is too large to solve", numeric("runs"))
    .option("--seed <n>", "(default: 1)", numeric("seed"))
    .action(async (name: string, options: Options) =>
      finish(await Session.run(name, options, (session) => explain(session, options))),
    );
}
