import { machine } from "../host/machine.js";
import { Manager, withSolving } from "../runtime/beliefs/manager.js";
import type { Situation } from "../runtime/beliefs/situation.js";
import type { Program } from "../runtime/mdp/program.js";
import type { Answer } from "../runtime/solving/solution.js";
import type { SolvingOptions } from "./options.js";
import type { Session } from "./session.js";

/** For more situations than this, a passive manager's weights are rounded, so that they share plans. */
const FEW = 20;

/** Each situation's answer, solving as little as it can. */
export async function answersFor(
  session: Session,
  program: Program,
  situations: Situation[],
  options: SolvingOptions,
): Promise<{ answers: Map<Situation, Answer>; converged: boolean }> {
  const manager = new Manager(
    program,
    program.definition.learning.mode,
    machine,
    { ...options, times: situations.map(({ x }) => x[program.timeSlot]) },
    session.watch,
  );
  const answers = new Map<Situation, Answer>();
  try {
    if (situations.length <= FEW) await manager.plan([], situations);
    else if (manager.foresees || program.beliefs.cases.hypotheses.length === 1)
      await manager.plan(situations);
    for (const situation of situations)
      answers.set(
        situation,
        await withSolving(() => manager.strategyNear(situation).answer(situation)),
      );
    return { answers, converged: manager.converged };
  } finally {
    manager.close();
  }
}
