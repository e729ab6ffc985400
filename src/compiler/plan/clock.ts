import { isStaged, type Model } from "../model/model.js";
import { fixedNumber } from "../model/node.js";

/** Each phase is swept by a call of its own, and they are searched by recursion. */
const MOST_PHASES = 1000;

/**
 * The largest state whose next value follows from its own alone, such as a month or an age. An
 * infinite-horizon solver can treat its values as stages.
 */
export function clockOf(model: Model): number | undefined {
  const { states, steps, objective } = model;
  if (!objective || isStaged(model) || fixedNumber(objective.horizon) !== Infinity)
    return undefined;
  if (objective.criterion === "total" && fixedNumber(objective.discount) === 1) return undefined;
  const sizeOf = (slot: number): number => states[slot].domain.size;
  const clocks = [...states.keys()].filter((slot) => {
    const [{ bit, grid }, { node }] = [states[slot], steps[0].next[slot]];
    const isSized = sizeOf(slot) > 1 && sizeOf(slot) <= MOST_PHASES;
    return isSized && !grid && node.reads === bit && node.op !== "variable";
  });
  return clocks.sort((a, b) => sizeOf(b) - sizeOf(a))[0];
}
