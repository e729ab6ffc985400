// `explain`: why a decision is best in a state.
import { option } from "../../base/diagnostics/spelling.js";
import type { Model } from "../../compiler/model/model.js";
import { beliefText } from "../../report/phrases/beliefs.js";
import type { AsWritten } from "../../runtime/checking/check.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import { policyOf } from "../../runtime/policies/policies.js";
import { decisionOf } from "../../runtime/policies/policy.js";
import { rulesFor, type RulesOptions, type RulesOutcome } from "../rules/task.js";
import type { CheckedAnswer } from "../solve/solve.js";
import {
  descriptionsAt,
  explainAt,
  type Known,
  type Description,
  type Explanation,
} from "./explain.js";
import { rollOut } from "./rollouts.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { SolvingOptions, PolicySource, SamplingOptions } from "../session/options.js";
import { stoppedShort, type TaskOutcome, taskOf } from "../session/task.js";
import { placedDiagnostics } from "../solve/placed.js";
import type { Checked, CheckSettings } from "../../runtime/checking/checked.js";
import { checkedAt, type CheckedModel, solveChecked } from "../../runtime/checking/solve.js";
import { answerAt } from "../../runtime/planning/solved-model.js";
import { closeTrial, OPTIMAL, prepareTrial, type Trial } from "../../runtime/simulation/trial.js";
import { beliefsFrom, situationsAsked } from "../session/data.js";
import type { Session } from "../session/session.js";
import { policyFrom } from "../trial/trial.js";

export interface ExplainOptions extends SolvingOptions, SamplingOptions, CheckSettings {
  /** One policy, whose decision is explained as against the best. */
  policy?: PolicySource[];
}

export interface ExplainResult {
  converged: boolean;
  asWritten?: AsWritten;
  at: (Explanation & Pick<CheckedAnswer, "asWritten" | "discretised">)[];
  planning: boolean;
}

export interface Explained {
  explanation: Explanation;
  /** The words that must go with "proved". */
  where: string;
  /** What the best policy earns from here, if that contradicts the explanation. */
  asWritten?: AsWritten;
  /** In words, where there are any. */
  beliefs?: string;
  descriptions: Map<string, Description>;
}

export interface ExplainOutcome extends TaskOutcome<ExplainResult> {
  model: Model;
  program: Program;
  check?: Checked;
  explained: Explained[];
}

/** Undefined for a model without an objective, or one that is too large but has a policy to go by. */
async function solvedFor(
  session: Session,
  program: Program,
  asked: Situation[],
  options: ExplainOptions,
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
      session.host,
      { ...options, store: session.store, times, reachedOnly: true },
      session.monitor,
    );
  } catch (thrown) {
    if (!(thrown instanceof DiagnosticError) || thrown.diagnostics[0].code !== "too-large")
      throw thrown;
    if (hasPolicy) return undefined;
    thrown.diagnostics[0].message += `\nWith ${option("policy")}, \`explain\` estimates what each decision is worth under that policy.`;
    throw thrown;
  }
}

async function explainStates(
  session: Session,
  compiled: Compiled & { program: Program },
  asked: Situation[],
  options: ExplainOptions,
): Promise<{ explained: Explained[]; converged: boolean; planning: boolean; check?: Checked }> {
  const { program } = compiled;
  const { monitor } = session;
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
      await prepareTrial(
        setup,
        [other!],
        session.host,
        { ...options, store: session.store },
        monitor,
      ),
    );
  }
  const solved = await solvedFor(session, program, asked, options, other !== undefined);
  let converged = (solved?.manager.converged ?? true) && trials.every((trial) => trial.solved);
  const explained: Explained[] = [];
  for (const [k, situation] of asked.entries()) {
    const trial = trials[k];
    const known: Known = { answer: solved && answerAt(solved, situation) };
    const best = solved?.manager.solutionAt(situation).continuous;
    known.lossOf = best && ((x) => best.lossOf(x));
    if (trial) {
      const decider = policyOf(program, trial.policies[0]);

      known.policy = {
        name: typeof given === "string" ? given : trial.policies[0].name,
        isRandomised: decider.chances && true,
        decide: (x) => decisionOf(decider, x, situation.weights),
      };
    }
    if (trial && !solved && program.definition.objective)
      known.rollOut = async (decisions) => {
        const result = await rollOut(trial, decisions, session.host, options, monitor);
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
      descriptions: descriptionsAt(compiled, program.stages.indexOf(program.stageAt(situation.x))),
    });
  }
  return {
    explained,
    converged,
    planning: solved?.planning ?? false,
    check: solved?.check,
  };
}

/** With no state to explain, `otherwise` says what to do. */
async function explainOr<Other>(
  session: Session,
  options: ExplainOptions,
  otherwise: () => Other | Promise<Other>,
): Promise<ExplainOutcome | Other> {
  if (options.policy && options.policy.length > 1)
    fail(
      "usage",
      `\`explain\` takes one ${option("policy")}. \`evaluate\` and \`simulate\` compare several.`,
    );
  const compiled = await session.compileToSolve();
  const { program, model } = compiled;
  const { weights, now, warnings: diagnostics } = await beliefsFrom(session, program, options);
  const asked = situationsAsked(program, options.at, weights, now);
  if (asked.length === 0) return otherwise();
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
  if (check) diagnostics.push(...placedDiagnostics(model, check));
  const stands = converged && (check?.stands ?? true);
  const result = { converged: stands, asWritten: check?.asWritten, at, planning };
  return { result, diagnostics, model, program, check, explained };
}

function refuseNowhere(): never {
  return fail("usage", `There is no state to explain, so say where with ${option("at")}.`);
}

export const explain = taskOf((session, options: ExplainOptions) =>
  explainOr(session, options, refuseNowhere),
);

/** Gives simple rules if they are asked for, or if neither the options nor the records give a state. */
export const explainOrRules = taskOf(
  async (
    session,
    options: ExplainOptions & RulesOptions,
  ): Promise<ExplainOutcome | RulesOutcome> => {
    const fitRules = (): Promise<RulesOutcome> =>
      options.policy
        ? fail(
            "usage",
            `${option("policy")} is for one decision, so say where with ${option("at")}.`,
          )
        : rulesFor(session, options);
    const mayHaveState = options.at !== undefined || options.data !== undefined;
    return options.rules === undefined && mayHaveState
      ? explainOr(session, options, fitRules)
      : fitRules();
  },
);
