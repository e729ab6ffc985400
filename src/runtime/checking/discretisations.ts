// The ways in which the model that is solved differs from the model as written.
import { splitName } from "../../base/values/domain.js";
import type { Simplex } from "../beliefs/simplex.js";
import type { Tracking } from "../beliefs/tracking.js";
import type { Program } from "../mdp/program.js";

export interface BeliefGrid {
  simplex: Simplex;
  tracking: Tracking;
}

export type Discretisation =
  /** The elements of an indexed state are one grid. */
  | { kind: "grid"; names: [string]; slots: number[] }
  /** A running model tells draws apart only by their rule, such as `nodes 5`. */
  | { kind: "rule"; names: string[]; rule: string }
  | ({ kind: "points"; names: [] } & BeliefGrid);

export function discretisationsOf(program: Program, beliefGrid?: BeliefGrid): Discretisation[] {
  const { states, slots, definition } = program;
  const nameOf = (slot: number): string => splitName(slots[slot].name).name;
  const gridded = states.filter((slot) => slots[slot].grid);
  const { rules = [] } = definition;
  return [
    ...[...new Set(gridded.map(nameOf))].map((name): Discretisation => {
      return { kind: "grid", names: [name], slots: gridded.filter((own) => nameOf(own) === name) };
    }),
    ...[...new Set(rules.map(({ rule }) => rule))].map((rule): Discretisation => {
      const names = rules.flatMap((own) => (own.rule === rule ? own.name : []));
      return { kind: "rule", names, rule };
    }),
    ...(beliefGrid ? [beliefGrid] : []).map(({ simplex, tracking }): Discretisation => {
      return { kind: "points", names: [], simplex, tracking };
    }),
  ];
}

/** The words that must go with "proved": empty where the model is solved as it is written. */
export function provedWhere(program: Program, hasBeliefGrid = false): string {
  if (hasBeliefGrid || program.slots.some(({ grid }) => grid)) return "on the grid";
  return program.definition.rules ? "on the grid of its draws" : "";
}

/** Whether there is anything to check. */
export function isApproximate(program: Program, beliefGrid?: BeliefGrid): boolean {
  return !!program.equations.continuous || discretisationsOf(program, beliefGrid).length > 0;
}
