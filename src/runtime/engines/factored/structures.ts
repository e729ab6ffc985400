import type { Program } from "../../mdp/program.js";
import { layOut } from "./layout.js";

/** The structure that the factored engine's plan makes use of, as `solve` and `check` name it. */
export function structuresUsed(program: Program): string[] {
  const { plan, timeSlot } = program;
  const auxiliaries = plan.factors.filter(({ targets }) => targets[0] > timeSlot);
  const steps = layOut(program).blocks.flatMap(({ edges }) => edges.flatMap((edge) => edge.steps));
  const interpolates = steps.some(
    ({ terms }) => terms.length > 1 && terms.some(({ kind }) => kind === "place"),
  );
  return [
    auxiliaries.some(({ sure }) => sure) && "post-decision states",
    auxiliaries.some(({ sure }) => !sure) && "shared draws",
    interpolates && "interpolation without rows",
    steps.some(({ share }) => share < 1) && "shared partial sums",
  ].filter((name) => typeof name === "string");
}
