// A large problem on grids is first solved roughly on coarser ones. The result is only where value
// iteration starts, so it can save sweeps but never change what is proved.
import type { DomainData } from "../../base/values/domain.js";
import type { Definition } from "../mdp/definition.js";
import { Program } from "../mdp/program.js";
import type { Solution } from "./solution.js";
import type { StateSpace } from "../mdp/state-space.js";

/** How many times fewer states to aim for, and the fewest that are worth the trouble. */
const SHRINKING = { aim: 16, least: 6 };
const FEWEST_POINTS = 8;
const WORTHWHILE_SWEEP = 4e8;

function thinned({ members }: DomainData, factor: number): DomainData {
  const size = Array.isArray(members) ? members.length : members.count;
  const count = Math.min(size, Math.max(FEWEST_POINTS, Math.round((size - 1) / factor) + 1));
  if (!Array.isArray(members)) return { kind: "number", members: { ...members, count } };
  return {
    kind: "number",
    members: Array.from(
      { length: count },
      (_, k) => members[Math.round((k * (size - 1)) / Math.max(1, count - 1))],
    ),
  };
}

export function coarserProgram(program: Program): Program | undefined {
  const { definition, plan, settings, criterion, states } = program;
  const grids = definition.states.filter(({ grid }) => grid).length;
  if (
    grids === 0 ||
    plan.isLowered ||
    plan.sweepCost < WORTHWHILE_SWEEP ||
    (criterion !== "discounted" && criterion !== "average")
  )
    return undefined;
  const factor = Math.min(4, SHRINKING.aim ** (1 / grids));
  const coarse: Definition = {
    ...definition,
    states: definition.states.map((state) =>
      state.grid ? { ...state, domain: thinned(state.domain, factor) } : state,
    ),
  };
  const shrinking =
    program.combinations(states) / new Program(coarse, settings).combinations(states);
  if (shrinking < SHRINKING.least) return undefined;
  return new Program(
    { ...coarse, plan: { ...plan, sweepCost: plan.sweepCost / shrinking } },
    settings,
    program.beliefs,
  );
}

/** Interpolates a coarse solution's values onto `fine`, one state variable at a time. */
export function interpolateInto(target: Float64Array, fine: StateSpace, coarse: Solution): void {
  const { order } = fine.numbering;
  const { program } = coarse;
  const { values } = coarse.frameAt(0)!;
  const x = program.point();
  let from: Float64Array = values!.map(
    (_, state) => (program.assign(x, order, state), values![coarse.space.indexAt(x)]),
  );
  // The slowest variable goes last, so that the one pass of full size moves whole blocks.
  let inner = 1;
  for (const slot of order.toReversed()) {
    const [have, want] = [program, fine.program].map(({ slots }) => slots[slot].domain);
    const outer = from.length / inner / have.size;
    const to = slot === order[0] ? target : new Float64Array(outer * want.size * inner);
    want.values.forEach((point, position) => {
      const cell = have.size === want.size ? position : have.cell(point);
      const share =
        have.size === want.size ? 0 : (point - have.at(cell)) / (have.at(cell + 1) - have.at(cell));
      for (let block = 0; block < outer; block++) {
        const left = (block * have.size + cell) * inner;
        const right = share === 0 ? left : left + inner;
        const at = (block * want.size + position) * inner;
        for (let k = 0; k < inner; k++)
          to[at + k] = from[left + k] + share * (from[right + k] - from[left + k]);
      }
    });
    from = to;
    inner *= want.size;
  }
}
