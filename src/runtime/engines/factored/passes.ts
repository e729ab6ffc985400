// A sweep carries values back one stage, so a year of twelve stages would take twelve sweeps. A pass
// takes the blocks against the flow instead, each reading what was just found for the next. Only the
// feedback blocks, which every cycle goes through, are read from the old values. A pass is the
// Bellman backup of the process that is embedded at them.
import type { Block } from "../../mdp/definition.js";

export interface Pass {
  order: number[];
  /** By block. At least one is. */
  isFeedback: boolean[];
}

export function sweepOver(blocks: Block[]): Pass {
  return { order: [...blocks.keys()], isFeedback: blocks.map(() => true) };
}

/** A depth-first search gives the order, and the edges that lead back give the feedback blocks. */
export function passOver(blocks: Block[]): Pass {
  const order: number[] = [];
  const isFeedback = blocks.map(() => false);
  const entered = new Set<number>();
  const visit = (block: number): void => {
    if (entered.has(block)) {
      isFeedback[block] ||= !order.includes(block);
      return;
    }
    entered.add(block);
    for (const { to } of blocks[block].edges) visit(to);
    order.push(block);
  };
  for (const block of blocks.keys()) visit(block);
  return { order, isFeedback };
}
