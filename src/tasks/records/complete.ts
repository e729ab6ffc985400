// Adds to each animal's rows the decisions and states that have no column, but that her records determine.
import type { Model } from "../../compiler/model/model.js";
import type { Program } from "../../runtime/mdp/program.js";
import { Deriver, type Kept } from "./derive.js";
import { movesOf } from "./moves.js";
import type { Records } from "./rows.js";

/** Of two decisions, one may begin another animal. Then one who has a later record had the other. */
function keptBy(model: Model, program: Program, { absent, timeState }: Records): Kept {
  const { graph, states, actions } = model;
  const clock = states[program.states.find((slot) => program.slots[slot].name === timeState)!];
  return program.actions.flatMap((slot): Kept => {
    const { name, domain } = program.slots[slot];
    if (!absent.includes(name) || domain.values.length !== 2) return [];
    const action = graph.variable(actions[slot - states.length]);
    const carrying = domain.values.filter((value) =>
      movesOf(model, clock, new Map([[action, graph.constant(value)]])).some(({ from }) =>
        program.stages[from].actions.includes(slot),
      ),
    );
    return carrying.length === 1 ? [[slot, carrying[0]]] : [];
  });
}

/** It takes a time column that is a state, such as her age. What depends on the `estimated` parameters stays unrecorded. */
export function complete(
  model: Model,
  program: Program,
  records: Records,
  estimated: string[],
): void {
  if (records.timeState === undefined) return;
  const kept = keptBy(model, program, records);
  const deriver = new Deriver(model, program, records, kept, estimated);
  for (const unit of records.units) {
    for (const { x } of unit.rows.slice(0, -1))
      for (const [slot, value] of kept)
        if (program.stageAt(x).actions.includes(slot)) x[slot] = value;
    deriver.fillEach(unit);
  }
  records.derived = deriver.slots;
  const found = [...kept.map(([slot]) => slot), ...deriver.slots].map(
    (slot) => program.slots[slot].name,
  );
  records.absent = records.absent.filter((name) => !found.includes(name));
}
