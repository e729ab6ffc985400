import type { Program } from "./program.js";

/** The structure that the compiler found and solving uses, as `solve` and `check` name it. */
export function passesOf(
  { plan, equations }: Program,
  { isLumped, isExplored }: { isLumped: boolean; isExplored?: boolean },
): string[] {
  return [
    isExplored && "reachable states",
    equations.mayAllow && "listed decisions",
    plan.convolves && "convolved counts",
    isLumped && "exchangeable parts",
  ].filter((name) => typeof name === "string");
}
