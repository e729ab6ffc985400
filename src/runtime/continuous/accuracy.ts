// What every solve needs to know of this folder, whose solver only a model with `within` loads.
import type { Program } from "../mdp/program.js";

export const DEFAULT_ACCURACY = 1e-3;

/** Whether its values are found on a mesh, where no belief moves. */
export function isCollocated({ equations, definition, slots }: Program): boolean {
  const isFinite = definition.listed || equations.constraints || slots.some(({ hidden }) => hidden);
  return !!equations.continuous && !isFinite;
}
