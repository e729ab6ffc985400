import { clausesOf, nodesOf } from "../../compiler/model/model.js";
import { readsOf } from "../../compiler/model/node.js";
import { splitName } from "../../base/values/domain.js";
import { seenIn } from "../influence.js";
import type { Lint, Subject } from "../subject.js";

export function* unlearnable({ general, model: present }: Subject): Iterable<Lint> {
  if (!general || present.learning.mode === "none") return;
  const { model, unroller } = general;
  const { states, steps, unknowns, start = [] } = model;
  // A visible state teaches through its start, and a hidden one through whatever it shows in.
  let shown = readsOf([
    ...steps.flatMap((step) => seenIn(model, step)),
    ...nodesOf(start.filter((_, k) => !states[k].unseen)),
  ]);
  for (let before; before !== shown;) {
    before = shown;
    for (const [k, { unseen, bit }] of states.entries())
      if (unseen && bit & shown)
        shown |= readsOf(nodesOf([...steps.map(({ next }) => next[k]), start[k]]));
    // Learning about one unknown teaches about those whose priors are tied to it.
    for (const { variable, prior } of unknowns)
      if ((variable.bit | prior.reads) & shown) shown |= variable.bit | prior.reads;
  }
  const used = readsOf(nodesOf([...steps.flatMap(clausesOf), ...start]));
  for (const [k, { variable, parameter }] of unknowns.entries()) {
    if (
      variable.bit & shown ||
      !(variable.bit & used) ||
      present.unknowns[k].prior.value !== undefined
    )
      continue;
    yield {
      code: "unlearnable",
      message: `Nothing that the manager sees depends on \`${parameter.name}\`, so its weights never move from the prior. Only visible states and observations teach; rewards are not seen. Add an \`observe\`, or if nothing is to be learnt, write \`learning none\`.`,
      span: unroller.typer.symbols.names.get(splitName(parameter.name).name)!.name.span,
    };
  }
}
