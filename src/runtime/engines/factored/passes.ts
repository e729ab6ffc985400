// A sweep carries values back one step, so a year of twelve stages would take twelve sweeps. A pass
// takes the parts of the model against the flow instead, each reading what was just found for the
// next. Only the feedback parts, which every cycle goes through, are read from the old values. A pass
// is the Bellman backup of the process that is embedded at them.
import { FactorRow } from "../../mdp/row.js";
import type { StateSpace } from "../../mdp/state-space.js";

/** A block, or those of its states in which its clock shows one phase. */
export interface Part {
  block: number;
  phase?: number;
  /** The numbers of its first state and of the one after its last, and their places within the block. */
  states: [number, number];
  places: [number, number];
  /** By edge, the part that a step leads to. */
  next: Part[];
  isFeedback: boolean;
}

function blocksOf({ blocks, program }: StateSpace, isFeedback: boolean): Part[] {
  const parts = blocks.map(({ states, size }, block): Part => ({
    block,
    states,
    places: [0, size],
    next: [],
    isFeedback,
  }));
  for (const { block, next } of parts)
    next.push(...program.plan.blocks[block].edges.map(({ to }) => parts[to]));
  return parts;
}

/** A clock's states are the slowest to change, so each phase is one run of a vector. */
function phasesOf(space: StateSpace, clock: number): Part[] {
  const { program } = space;
  const { targets } = program.plan.factors[clock];
  const slot = program.slots[targets[0]];
  const length = space.blocks[0].size / slot.size;
  const parts = Array.from({ length: slot.size }, (_, phase): Part => {
    const [first, end] = [phase * length, (phase + 1) * length];
    const states: Part["states"] = [space.statesBefore(first), space.statesBefore(end)];
    return { block: 0, phase, states, places: [first, end], next: [], isFeedback: false };
  });
  const [x, row] = [program.point(), new FactorRow([slot], [1])];
  parts.forEach((part, phase) => {
    program.assign(x, targets, phase);
    row.clear();
    program.equations.factors[clock](x, row);
    // A phase from which the clock would leave its set holds only stops, which read nothing.
    part.next.push(row.count > 0 ? parts[row.index[0]] : part);
  });
  return parts;
}

/** A depth-first search gives the order, and the edges that lead back give the feedback parts. */
function againstTheFlow(parts: Part[]): Part[] {
  const [entered, finished] = [new Set<Part>(), new Set<Part>()];
  const visit = (part: Part): void => {
    if (entered.has(part)) {
      part.isFeedback ||= !finished.has(part);
      return;
    }
    entered.add(part);
    part.next.forEach(visit);
    finished.add(part);
  };
  parts.forEach(visit);
  return [...finished];
}

/** The parts of one step, which all read the old values. */
export function sweepOver(space: StateSpace): Part[] {
  return blocksOf(space, true);
}

/** The parts of one pass, in order. A clock with several cycles is not used, since they may differ in length. */
export function passOver(space: StateSpace): Part[] {
  const [{ clock }] = space.program.plan.blocks;
  const phases = clock === undefined ? [] : againstTheFlow(phasesOf(space, clock));
  const cycles = phases.filter(({ isFeedback }) => isFeedback).length;
  return cycles === 1 ? phases : againstTheFlow(blocksOf(space, false));
}
