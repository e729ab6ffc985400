// A policy over exchangeable parts, by how many of them are in each local state.
import { decisionIn, isTiedIn } from "../base/values/decision-code.js";
import { splitName } from "../base/values/domain.js";
import { figure, valueText } from "../base/values/numbers.js";
import type { Solution } from "../runtime/solving/solution.js";
import { LumpedSolution } from "../runtime/lumping/solution.js";
import type { AlikePart } from "../runtime/mdp/alike.js";
import type { Point } from "../runtime/mdp/definition.js";
import { spread } from "./policy-slice.js";
import { hasEnded, storedEntries } from "../runtime/listing/policy.js";

export interface LumpedRows {
  header: string[];
  /** The counts and the other states, then the decision, or nothing at a stop, and then the value. */
  rows: { state: string[]; decision?: string; isTied: boolean; value: string }[];
  /** Whether some states are left out. */
  isThinned: boolean;
}

/** Undefined for a solution that is not on counts. */
export function lumpedRows(solution: Solution, time: number, most: number): LumpedRows | undefined {
  if (!(solution instanceof LumpedSolution)) return undefined;
  const { mdp, lumped, program } = solution;
  const { parts } = mdp;
  const { groups, pointers, sharedStates, sharedActions } = parts;
  const nameOf = (slot: number): string => program.slots[slot].name;
  const shown = (x: Point, slot: number): string =>
    valueText(program.slots[slot].domain.show(x[slot]));
  const phrase = (x: Point, slots: number[]): string =>
    slots.map((slot) => `${splitName(nameOf(slot)).name} = ${shown(x, slot)}`).join(", ");
  const kindText = (x: Point, part: AlikePart): string => {
    const [first] = groups.find((group) => group.parts.includes(part))!.parts;
    return phrase(x, part.states) + (groups.length > 1 ? ` (like ${nameOf(first.states[0])})` : "");
  };
  const kinds = groups.map(({ parts: [first], tallies }) =>
    Array.from({ length: tallies.kinds }, (_, kind) => {
      const x = program.point();
      program.assign(x, first.states, kind);
      return kindText(x, first);
    }),
  );
  const decisionText = (point: Point): string => {
    const x = mdp.represented(point);
    const { moved, named } = mdp.placementAt(point)!;
    const clauses = [
      ...moved.map(({ first, count }) => {
        const part = parts.all[first];
        return `${phrase(x, part.actions)} in ${count} with ${kindText(x, part)}`;
      }),
      ...pointers.map((slot, k) => {
        const part: AlikePart | undefined = parts.all[named[k]];
        const earlier = named.indexOf(named[k]);
        if (!part) return `${nameOf(slot)} = ${shown(x, slot)}`;
        if (earlier < k) return `${nameOf(slot)} = ${nameOf(pointers[earlier])}`;
        const which = named.slice(0, k).some((rank) => rank >= 0) ? "another" : "one";
        return `${nameOf(slot)} = ${which} with ${kindText(x, part)}${part.actions.length > 0 ? `, ${phrase(x, part.actions)}` : ""}`;
      }),
      ...sharedActions.map((slot) => `${nameOf(slot)} = ${shown(x, slot)}`),
    ];
    const idle = parts.all.find((part) => part.actions.length > 0 && moved.length === 0);
    return [...(idle ? [`${phrase(x, idle.actions)} in all`] : []), ...clauses].join("; ");
  };

  const entryOf = storedEntries(lumped);
  const point = mdp.program.point(time);
  const rows = spread(lumped.space.size, most).map((state) => {
    lumped.space.assign(point, state);
    const entry = entryOf(state, time);
    if (!hasEnded(entry)) mdp.program.decide(point, decisionIn(entry.code));
    const x = mdp.represented(point);
    const counts = parts
      .talliesAt(x)
      .flatMap((tally, k) => Array.from(groups[k].tallies.countsOf(tally), String));
    return {
      state: [...sharedStates.map((slot) => shown(x, slot)), ...counts],
      decision: hasEnded(entry) ? undefined : decisionText(point),
      isTied: isTiedIn(entry.code),
      value: figure(entry.value),
    };
  });
  return {
    header: [...sharedStates.map(nameOf), ...kinds.flat()],
    rows,
    isThinned: lumped.space.size > most,
  };
}
