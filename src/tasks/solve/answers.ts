import type { Checked, CheckSettings } from "../../runtime/checking/checked.js";
import { unchecked } from "../../runtime/checking/unchecked.js";
import { provedWhere } from "../../runtime/checking/discretisations.js";
import { checkSolution } from "../../runtime/checking/solution.js";
import { settingsForCheck } from "../../runtime/checking/solve.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import { Planner } from "../../runtime/planning/planner.js";
import type { Answer } from "../../runtime/solving/solution.js";
import type { SolverOptions } from "../session/options.js";
import type { Session } from "../session/session.js";

/** For more situations than this, a passive manager's weights are rounded, so that they share plans. */
const FEW = 20;

/** Each situation's answer, solving as little as it can, and the check from a few of them. */
export async function answersFor(
  session: Session,
  program: Program,
  situations: Situation[],
  options: SolverOptions & CheckSettings,
): Promise<{ answers: Map<Situation, Answer>; converged: boolean; check: Checked; where: string }> {
  const manager = new Planner(
    program,
    program.definition.learning.mode,
    session.host,
    settingsForCheck(program, {
      ...options,
      store: session.store,
      covered: situations,
      times: situations.map(({ x }) => x[program.timeSlot]),
    }),
    session.monitor,
  );
  const answers = new Map<Situation, Answer>();
  try {
    if (situations.length <= FEW) await manager.plan([], situations);
    else if (manager.learnsActively || program.beliefs.cases.hypotheses.length === 1)
      await manager.plan(situations);
    for (const situation of situations)
      answers.set(
        situation,
        (await manager.solutionNear(situation)).answer(situation.x, situation.weights),
      );
    const { converged } = manager;
    const [main] = situations;
    const strategy = main && (await manager.solutionNear(main));
    const check =
      main && converged && !options.asDiscretised
        ? await checkSolution({ manager, main, strategy }, situations, undefined, session.monitor)
        : unchecked();
    return { answers, converged, check, where: provedWhere(program, !!strategy?.grid) };
  } finally {
    manager.close();
  }
}
