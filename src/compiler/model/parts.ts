// The states and actions of the whole model, and which stages each exists in.
import type { DeclarationOf } from "../syntax/tree.js";
import { Domain } from "../../base/values/domain.js";
import { type Element, elementsOf } from "./elements.js";
import type { Part } from "./model.js";
import type { Report } from "./report.js";
import type { Stage } from "./stage-scopes.js";
import { declarationsOf } from "./symbols.js";
import { partOf } from "./unroll-elements.js";
import type { Unroller } from "./unroller.js";

export interface Placed {
  part: Part;
  /** Absent for the stage itself, and for the clock. */
  symbol?: DeclarationOf<"state" | "action">;
  element?: Element;
  owner?: Stage;
  /** For an enclosing stage's action, which its inner stages hold as a state: that action. */
  holds?: Part;
}

export interface Parts {
  states: Placed[];
  actions: Placed[];
}

export function existsIn({ part, owner, holds }: Placed, stage: Stage | undefined): boolean {
  if (!owner) return true;
  return owner === stage ? !holds : part.role === "state" && stage!.enclosing.includes(owner);
}

export function partsOf(unroller: Unroller, report: Report): Parts {
  const { graph, loaded } = unroller;
  const { stages, owners } = loaded;
  const declared = (kind: "state" | "action"): Placed[] =>
    declarationsOf(loaded, kind).flatMap((symbol) => {
      const place = (element: Element): Placed => ({
        part: partOf(unroller, symbol, element),
        symbol,
        element,
        owner: owners.get(symbol),
      });
      return report.attempt(() => Array.from(elementsOf(unroller, symbol.indices), place)) ?? [];
    });
  const [states, actions] = [declared("state"), declared("action")];
  if (stages.length === 0) return { states, actions };

  const domain = new Domain({
    kind: "label",
    members: stages.map((_, code) => code),
    labels: stages.map(({ name }) => name),
  });
  const asState = (fields: Omit<Part, "bit" | "role">): Part => ({
    ...fields,
    ...graph.declare({ role: "state", name: fields.name }),
  });
  const stage: Placed = {
    part: asState({ name: "stage", key: "stage", domain, span: stages[0].span }),
  };
  const held = actions
    .filter(({ owner }) => stages.some(({ enclosing }) => enclosing.includes(owner!)))
    .map((action): Placed => ({
      ...action,
      part: asState({ ...action.part, ends: undefined }),
      holds: action.part,
    }));
  const depthFirst = ({ owner }: Placed): number => (owner ? stages.indexOf(owner) : -1);
  return {
    states: [
      stage,
      ...(unroller.clock ? [{ part: unroller.clock }] : []),
      ...[...states, ...held].sort((a, b) => depthFirst(a) - depthFirst(b)),
    ],
    actions,
  };
}
