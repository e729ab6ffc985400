// A large problem on grids is first solved roughly on coarser ones. The result is only where value
// iteration starts, so it can save sweeps but never change what is proved.
import type { Domain, DomainData } from "../../base/values/domain.js";
import type { Definition, Factor } from "../mdp/definition.js";
import { Odometer } from "../mdp/odometer.js";
import { Program } from "../mdp/program.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { TabularSolution } from "./tabular.js";

/** How many times fewer states to aim for, and the fewest that are worth the trouble. */
const SHRINKING = { aim: 81, least: 6 };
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
  const { definition, plan, settings, criterion } = program;
  const grids = definition.states.filter(({ grid }) => grid).length;
  // The listed values of a post-decision state are those of the model's own grids.
  const isListed = ({ sure, targets: [slot], parents }: Factor): boolean =>
    !!sure &&
    slot > program.timeSlot &&
    program.slots[slot].domain.step === 0 &&
    parents.some((parent) => program.slots[parent].grid);
  if (
    grids === 0 ||
    plan.factors.some(isListed) ||
    definition.states.some(({ internal }) => internal) ||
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
  const shrinking = program.stateCount / new Program(coarse, settings).stateCount;
  if (shrinking < SHRINKING.least) return undefined;
  const blocks = plan.blocks.map((block) => ({ ...block, cost: block.cost / shrinking }));
  return new Program(
    { ...coarse, plan: { ...plan, blocks, sweepCost: plan.sweepCost / shrinking } },
    settings,
    program.beliefs,
  ).at(plan.beliefs && program.weights);
}

/** Interpolates a coarse solution's values onto `fine`. */
export function interpolateInto(
  target: Float64Array,
  fine: StateSpace,
  coarse: TabularSolution,
): void {
  const { existing } = fine.numbering;
  fine.blocks.forEach(({ first, size, states }, block) => {
    const own = target.subarray(...states);
    const dense = own.length < size ? new Float64Array(size) : own;
    interpolateBlock(dense, fine, block, coarse);
    if (dense !== own)
      existing!.subarray(...states).forEach((place, k) => (own[k] = dense[place - first]));
  });
}

/** A block's values, with its states in this order, and 0 for those that do not exist. */
function valuesIn(coarse: TabularSolution, block: number, order: number[]): Float64Array {
  const { program, space } = coarse;
  const values = coarse.frameAt(0)!.values!;
  const own = space.blocks[block];
  if (own.order.join() === order.join() && !space.numbering.existing)
    return values.subarray(...own.states);
  const x = program.point();
  x[0] = block;
  const odometer = new Odometer(program, order, x);
  const listed = new Float64Array(odometer.count);
  for (let k = 0; k < listed.length; k++, odometer.advance())
    listed[k] = values[space.indexAt(x)] ?? 0;
  return listed;
}

/** Along one variable, whose points lie `inner` apart. Going backwards, it overwrites only what it is done with. */
function refine(
  values: Float64Array,
  slabs: number,
  have: Domain,
  want: Domain,
  inner: number,
): void {
  if (have.size === want.size) return;
  const cells = Int32Array.from(want.values, (point) => have.cell(point));
  const shares = want.values.map((point, position) => have.share(cells[position], point));
  for (let slab = slabs - 1; slab >= 0; slab--)
    for (let position = cells.length - 1; position >= 0; position--) {
      const share = shares[position];
      const at = (slab * cells.length + position) * inner;
      const left = (slab * have.size + cells[position]) * inner;
      const right = share === 0 ? left : left + inner;
      for (let k = 0; k < inner; k++)
        values[at + k] = values[left + k] + share * (values[right + k] - values[left + k]);
    }
}

/** Takes one state variable at a time. */
function interpolateBlock(
  target: Float64Array,
  fine: StateSpace,
  block: number,
  coarse: TabularSolution,
): void {
  const { order } = fine.blocks[block];
  const listed = valuesIn(coarse, block, order);
  target.set(listed);
  let slabs = listed.length;
  // The slowest variable goes last, so that the one pass of full size moves whole slabs.
  let inner = 1;
  for (const slot of order.toReversed()) {
    const [have, want] = [coarse.program, fine.program].map(({ slots }) => slots[slot].domain);
    refine(target, (slabs /= have.size), have, want, inner);
    inner *= want.size;
  }
}
