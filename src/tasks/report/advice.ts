// What to do now, why, and how sure that is: the opening of the report and of the playground.
import type { Model } from "../../compiler/model/model.js";
import { type Advice, adviceText, type Grounds } from "../../report/phrases/advice.js";
import type { CheckedModel } from "../../runtime/checking/solve.js";
import { constrainedOf } from "../solve/constraints.js";
import { callsOf } from "./now.js";

export type { Advice };

/** For a model with an objective. It takes a backup and some simulated steps, and solves nothing. */
export function adviceFor(
  model: Model,
  solved: CheckedModel,
  {
    asked = [],
    simulated,
    mostSteps,
  }: Partial<Pick<Grounds, "asked" | "simulated">> & { mostSteps?: number },
): Advice {
  const limits = constrainedOf(solved.strategy)?.constraints;
  return adviceText({
    model,
    solved,
    asked,
    simulated,
    limits,
    calls: callsOf(solved, asked, mostSteps),
  });
}
