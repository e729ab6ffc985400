// Faults that lie in a loop of states rather than in any one.
import type { DiagnosticCode } from "../../base/diagnostics/codes.js";
import { describeWitness } from "../../base/values/witness.js";
import type { SparseMdp } from "./sparse-mdp.js";
import { CHANNEL } from "../mdp/definition.js";
import { Fault } from "../mdp/fault.js";
import { endComponents, listOf, membersOf, ownersOf } from "./graph.js";
import type { EndlessLoop } from "../solvers/solved.js";
import type { StateSpace } from "../mdp/state-space.js";

/** All that a fault needs to name the states of a loop. */
type Named = Pick<StateSpace, "program" | "assign">;

const SHOWN = 4;
const ENDLESS = {
  gains: "The total is unbounded: the best policy goes round a loop that pays for ever",
  trapped:
    "The total does not exist: the process can get into a loop that it cannot leave, and that collects rewards for ever",
  swings: "The total does not exist: the best policy goes round a loop whose rewards never settle",
};

function faultIn(
  space: Named,
  states: ArrayLike<number>,
  code: DiagnosticCode,
  what: string,
  advice: string,
): Fault {
  const { program } = space;
  const x = program.point();
  const shown = Array.from({ length: Math.min(SHOWN, states.length) }, (_, k) => {
    space.assign(x, states[k]);
    return `(${describeWitness(program.show(x, program.states))})`;
  });
  space.assign(x, states[0]);
  const more = states.length > SHOWN ? ` and ${states.length - SHOWN} more` : "";
  return new Fault(
    program,
    { kind: "loop" },
    x,
    code,
    `${what}${states.length > 1 ? `, through ${shown.join(", ")}${more}` : ""}. ${advice}`,
  );
}

export function loopFault(space: StateSpace, { states, kind }: EndlessLoop): Fault {
  return faultIn(
    space,
    states,
    "no-total",
    ENDLESS[kind],
    "Add a discount or a horizon, or use `average`.",
  );
}

/** A set of states in which some policy can stay for ever while `amount` is 0. */
function loopWithout(mdp: SparseMdp, amount?: Float64Array): Int32Array | undefined {
  if (!amount?.includes(0)) return undefined;
  const found = endComponents(mdp, (pair) => amount[pair] === 0);
  const pair = found.inside.indexOf(1);
  return pair < 0 ? undefined : listOf(membersOf(found), found.of[ownersOf(mdp)[pair]]);
}

/** `states` are those of a loop that collects nothing on the channel, if there is one. */
export function refuseTimelessLoop(space: Named, channel: number, states?: Int32Array): void {
  if (!states) return;
  const { objective, rewards } = space.program.definition;
  const [what, advice] =
    channel === CHANNEL.duration || objective?.per === undefined
      ? ["A policy could go round for ever in no time", "Give one of these steps a duration."]
      : [
          `There is no average per \`${rewards[objective.per]}\`: a policy could go round for ever without any`,
          "Forbid that with a `require`, or average over time.",
        ];
  throw faultIn(space, states, "no-time", what, advice);
}

export function refuseTimelessLoops(space: Named, mdp: SparseMdp): void {
  refuseTimelessLoop(space, CHANNEL.duration, loopWithout(mdp, mdp.duration));
  if (space.program.definition.objective?.per !== undefined)
    refuseTimelessLoop(space, CHANNEL.divisor, loopWithout(mdp, mdp.divisor));
}
