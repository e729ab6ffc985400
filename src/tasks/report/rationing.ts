// A passive learner solves anew as beliefs move, which a page's simulation can afford only so often.
import type { Planner } from "../../runtime/planning/planner.js";
import type { PolicyData } from "../../runtime/policies/policies.js";
import { warmSolvesIn } from "../../runtime/solving/work.js";

export function managersOf(policies: PolicyData[]): Planner[] {
  return policies.flatMap((own) => (own.kind === "managed" ? [own.manager] : []));
}

/** They share `seconds` of counted work. The result tells whether one has had to do without a plan. */
export function rationPlans(managers: Planner[], seconds: number): () => boolean {
  let isHurried = false;
  for (const manager of managers) {
    const most =
      manager.plans.size + warmSolvesIn(seconds / managers.length, manager.firstSolution);
    manager.mayPlan = () => !(isHurried ||= manager.plans.size >= most);
  }
  return () => isHurried;
}
