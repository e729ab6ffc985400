// The check that a trial and an environment share.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import type { Program } from "../mdp/program.js";
import type { Setup } from "./trial.js";

export function checkTrial({ manager, world, from }: Setup): void {
  const shape = ({ definition: { states, actions } }: Program): string =>
    JSON.stringify([states, actions]);
  if (shape(manager) !== shape(world))
    fail(
      "usage",
      "The truth cannot change the states or the actions, since the manager's policy must fit them.",
    );
  if (!from && !world.equations.start)
    fail(
      "missing",
      `The model has no \`start\`. Add one, or say where to begin with ${option("at")}.`,
    );
}
