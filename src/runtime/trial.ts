// What `simulate` and `evaluate` have in common: finding the policies, and checking the request.
import { fail } from "../diagnostics/diagnostic.js";
import { listed, suggestion } from "../diagnostics/wording.js";
import type { Point } from "./definition.js";
import type { Host } from "./host.js";
import type { PolicyData } from "./policies.js";
import type { Program } from "./program.js";
import { hasFreeUnknowns, solve, type SolveSettings } from "./solve.js";
import type { Watch } from "./watch.js";

export const OPTIMAL = "optimal";

/** Policies, the model that they see, and the world in which they are followed. */
export interface Trial {
  manager: Program;
  world: Program;
  policies: PolicyData[];
  /** Where to begin, if not at the model's start. */
  from?: Point;
  /** False if the optimal policy is among them, and solving for it stopped short. */
  solved: boolean;
}

function checkTrial(manager: Program, world: Program, from?: Point): void {
  const shape = ({ definition: { states, actions } }: Program): string =>
    JSON.stringify([states, actions]);
  if (shape(manager) !== shape(world))
    fail(
      "usage",
      "The truth cannot change the states or the actions, since the manager's policy must fit them.",
    );
  if (!from && !world.equations.start)
    fail("missing", "The model has no `start`. Add one, or say where to begin with `--at`.");
}

/** Solves the manager's model if the optimal policy is among those asked for. */
export async function prepareTrial(
  { manager, world, from }: Pick<Trial, "manager" | "world" | "from">,
  asked: (string | PolicyData)[],
  host: Host,
  settings: SolveSettings,
  watch: Watch,
): Promise<Trial> {
  checkTrial(manager, world, from);
  const { policies: names, learning } = manager.definition;
  for (const name of asked) {
    if (typeof name !== "string" || name === OPTIMAL || names.includes(name)) continue;
    const all = [OPTIMAL, ...names];
    fail(
      "usage",
      `The model has no policy \`${name}\`.${suggestion(name, all) || ` It has ${listed(all)}.`}`,
    );
  }
  const solves = asked.includes(OPTIMAL) && manager.decisionCount > 1;
  if (solves && learning === "passive" && hasFreeUnknowns(manager)) {
    fail(
      "not-supported",
      "Following a policy whose weights move, as under `learning passive`, is not supported yet. To keep them at the prior, add `--learning none`.",
    );
  }
  const solution = solves
    ? (await solve(manager, host, { ...settings, times: "policy" }, watch)).data
    : undefined;
  const policies = asked.map((name): PolicyData => {
    if (typeof name !== "string") return name;
    return name !== OPTIMAL
      ? { name, kind: "written" }
      : solution
        ? { name, kind: "optimal", solution }
        : { name, kind: "none" };
  });
  return { manager, world, policies, from, solved: solution?.converged ?? true };
}
