// The mesh that refinement starts from: even knots, more of them where the model jumps, bends or has no
// value, and a table of post-decision states where that saves work.
import type { Point } from "../mdp/definition.js";
import { refuse } from "../mdp/too-large.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { Axis, type AxisData, INSET } from "./axis.js";
import { breakKnots, evenly } from "./breaks.js";
import { Collocation, type Problem } from "./collocation.js";
import { type Block, listedInputs, type MeshData } from "./mesh.js";
import { type Scale, scaleOf } from "./scale.js";
import { ORDERS } from "./transition.js";

/** The cells of an axis, by how many continuous ones its block has. */
const CELLS = [24, 8, 6, 4, 3];
/** Towards an end where values have a pole, cells shrink by this factor, so many times. */
const GRADING = { factor: 2, cells: 16 };
/** With fewer joint outcomes, a mean is quicker taken afresh. */
const FEW_OUTCOMES = 8;
const STATES_SAMPLED = 300;
/** Past this many nodes at all times together, not even the first mesh is solved within minutes. */
const MOST_NODES = 4e6;

function cellsFor(axes: number): number {
  return CELLS[Math.min(axes, CELLS.length) - 1];
}

function axisOn(slot: number, knots: number[], scale?: Scale): AxisData {
  const sorted = Float64Array.from(new Set(knots)).sort();
  return new Axis(slot, sorted, true, undefined, undefined, scale);
}

function stateKnots({ program }: Problem, slot: number, cells: number): number[] {
  const { low, high } = program.slots[slot].domain;
  const breaks = breakKnots(program, slot);
  const isClear = (knot: number): boolean =>
    breaks.every((own) => Math.abs(knot - own) > (high - low) / cells / 2);
  return [low, high, ...evenly(low, high, cells).filter(isClear), ...breaks];
}

function middleOf({ mesh }: Collocation, block: Block, time: number): Point {
  const x = mesh.point(block.stage, time);
  for (const axis of block.axes) x[axis.slot] = axis.knots[axis.size >> 1];
  return x;
}

function closingIn(end: number, low: number, high: number, cells: number): number[] {
  return Array.from({ length: GRADING.cells }, (_, k) => {
    const distance = (high - low) / cells / GRADING.factor ** (k + 1);
    return end === low ? low + distance : high - distance;
  });
}

/** With the scale of the best rewards, and knots that close in on each end at which those have no value. */
function stateAxis(rough: Collocation, { slot, knots }: AxisData, cells: number): AxisData {
  const [low, high] = [knots[0], knots.at(-1)!];
  const middles = rough.mesh.states
    .filter(({ axes }) => axes.some((axis) => axis.slot === slot))
    .flatMap((block) =>
      [...new Set([0, rough.layers.length - 1])].map((time) => middleOf(rough, block, time)),
    );
  const hasPole = (end: number): boolean =>
    middles.some((middle) => {
      const x = middle.with(slot, end);
      rough.backup(x, "scan");
      return x[slot] !== end;
    });
  const [scale] = middles
    .flatMap((x) => scaleOf((value) => rough.backup(x.with(slot, value), "scan"), low, high) ?? [])
    .sort((a, b) => a.power - b.power);
  const graded = [low, high].filter(hasPole).flatMap((end) => closingIn(end, low, high, cells));
  return axisOn(slot, [...knots, ...graded], scale);
}

/** A post-decision state takes its scale from those of the states that it leads to. Its knots keep off a pole. */
function scaledInputs(rough: Collocation, stage: number): AxisData[] | undefined {
  const { mesh, bellman } = rough;
  const block = mesh.posts[stage];
  const places = mesh.overNodes((along) =>
    along.reduce((sum, [{ scale, places: own }, position]) => sum + (scale ? own[position] : 0), 0),
  );
  return block?.axes
    .filter(({ adaptive }) => adaptive)
    .map(({ slot, knots, size }) => {
      const [low, high] = [knots[0], knots[size - 1]];
      const meanAt = (value: number): number => {
        bellman.transition.from(middleOf(rough, block, 0).with(slot, value));
        return bellman.transition.weigh(bellman.row) ? bellman.row.dot(places) : NaN;
      };
      const scale = scaleOf(meanAt, low, high);
      if (!scale || scale.power > 0) return axisOn(slot, [...knots], scale);
      const { end } = scale;
      const kept = knots.map((knot) =>
        knot === end ? end + INSET * (low + high - 2 * end) : knot,
      );
      return axisOn(slot, [...kept, ...closingIn(end, low, high, size - 1)], scale);
    });
}

/** The least and the greatest of each continuous input, over some allowed decisions in some states. */
function inputRanges(rough: Collocation, stage: number): [number, number][] {
  const { program, mesh } = rough;
  const { firstInput, steps } = program.equations.continuous!;
  const { shape, inputs } = steps[stage];
  const ranges = Array.from({ length: shape.continuous }, (): [number, number] => [
    Infinity,
    -Infinity,
  ]);
  const maximiser = rough.maximisers[stage];
  const block = mesh.states[stage];
  const count = program.combinations(maximiser.listed);
  const last = Math.max(0, rough.layers.length - 2);
  for (let sample = 0; sample < Math.min(block.size, STATES_SAMPLED); sample++) {
    const x = mesh.point(stage, sample % 2 === 0 ? 0 : last);
    const share = sample / Math.max(1, Math.min(block.size, STATES_SAMPLED) - 1);
    block.assign(x, block.first + Math.round(share * (block.size - 1)));
    maximiser.enter(x);
    for (const decision of new Set(evenly(0, count - 1, 8).map(Math.round))) {
      program.assign(x, maximiser.listed, decision);
      for (const shares of maximiser.scan) {
        maximiser.place(shares);
        if (program.equations.allows(x) !== 1) continue;
        inputs(x);
        ranges.forEach((range, k) => {
          const value = x[firstInput + k];
          if (!Number.isFinite(value)) return;
          [range[0], range[1]] = [Math.min(range[0], value), Math.max(range[1], value)];
        });
      }
    }
  }
  return ranges;
}

/** Undefined where a table of post-decision states would be larger than the work that it saves. */
function inputAxes(rough: Collocation, stage: number): AxisData[] | undefined {
  const { program, mesh, problem } = rough;
  const { firstInput, steps } = program.equations.continuous!;
  const { shape, factors } = steps[stage];
  const { continuous, listed } = rough.maximisers[stage];
  const block = mesh.states[stage];
  const decisions = continuous.length > 0 ? 100 : program.combinations(listed);
  const outcomes = factors.reduce(
    (count, own) => count * own.outcomes * FEW_OUTCOMES ** own.integrated,
    1,
  );
  const spans = block.axes.filter(({ members }) => !members).length;
  const size = listedInputs(program, stage).reduce(
    (count, axis) => count * axis.size,
    (cellsFor(shape.continuous) + 1 || 1) ** shape.continuous,
  );
  const isWorth =
    !problem.policy &&
    outcomes >= FEW_OUTCOMES &&
    shape.continuous <= Math.max(1, spans) &&
    3 * size <= block.size * decisions;
  const ranges = isWorth ? inputRanges(rough, stage) : undefined;
  if (!ranges || ranges.some(([low, high]) => low > high)) return undefined;
  return ranges.map(([low, high], k) =>
    axisOn(firstInput + k, evenly(low, high, cellsFor(ranges.length))),
  );
}

/** With the order of quadrature to start from. */
export function firstMesh(problem: Problem): { mesh: MeshData; order: number } {
  const { program } = problem;
  const { definition, stages, states, slots } = program;
  const continuous = states.filter((slot) => definition.states[slot].within);
  const spans = (slot: number): number =>
    Math.max(
      ...stages
        .filter((stage) => stage.states.includes(slot))
        .map((stage) => stage.states.filter((own) => continuous.includes(own)).length),
    );
  const even = continuous.map((slot) =>
    axisOn(slot, stateKnots(problem, slot, cellsFor(spans(slot)))),
  );
  const sizeOf = (slot: number): number =>
    even[continuous.indexOf(slot)]?.knots.length ?? slots[slot].size;
  const perTime = stages.reduce(
    (sum, stage) => sum + stage.states.reduce((count, slot) => count * sizeOf(slot), 1),
    0,
  );
  const nodes = (perTime / stages.length) * slots[program.timeSlot].size;
  if (nodes > MOST_NODES)
    refuse(program, `even its coarsest mesh has ${roughCount(nodes)} points in all`);

  const roughOn = (mesh: MeshData): Collocation =>
    new Collocation(problem, { mesh, order: ORDERS[0], gain: 0, isRugged: false });
  const rough = roughOn({ states: even, inputs: stages.map(() => undefined) });
  const graded = even.map((axis) => stateAxis(rough, axis, cellsFor(spans(axis.slot))));
  let inputs = stages.map((_, stage) => inputAxes(rough, stage));
  if (graded.some(({ scale }) => scale)) {
    const scaled = roughOn({ states: graded, inputs });
    inputs = stages.map((_, stage) => scaledInputs(scaled, stage));
  }
  // Piece by piece is exact but slow, and suits a short table over one draw.
  const isShort = program.equations.continuous!.steps.every(({ factors }, stage) => {
    const draws = factors.reduce((count, { integrated }) => count + integrated, 0);
    const isFew = rough.mesh.states[stage].size * slots[program.timeSlot].size <= 100;
    const isOnce = inputs[stage] || problem.policy || stages[stage].actions.length === 0;
    return draws === 0 || (draws === 1 && isFew && isOnce);
  });
  return { mesh: { states: graded, inputs }, order: isShort ? Infinity : ORDERS[0] };
}
