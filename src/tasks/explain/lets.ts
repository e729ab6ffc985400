// The `let`s that can be shown for a state, which solving never needs on their own.
import { compileExpressions } from "../../compiler/expressions.js";
import { elementsOf, nameOf } from "../../compiler/model/elements.js";
import { isExpectation, isNumeric, type Node, reachable } from "../../compiler/model/node.js";
import { unqualified } from "../../compiler/model/stage-scopes.js";
import { domainOfType, valueOfElement } from "../../compiler/model/unroll-elements.js";
import type { Formula } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Declaration } from "../../compiler/syntax/tree.js";
import type { Domain } from "../../base/values/domain.js";
import type { Compiled } from "../../compiler/pipeline.js";

const MOST_LETS = 40;

/** Those of the top level, of a stage, and of the stages around it. */
export function declarationsIn({ unroller }: Compiled, stage: number): Declaration[] {
  const { declarations, owners, stages } = unroller!.loaded;
  const scopes = [undefined, stages[stage], ...(stages[stage]?.enclosing ?? [])];
  return declarations.filter((own) => scopes.includes(owners.get(own)));
}

/** One element of a `let`. */
export interface Let {
  name: string;
  node: Node;
  /** For labels and booleans. */
  domain?: Domain;
  read: Formula;
}

/** The first `let`s that vary with what the manager sees in a stage, and with nothing else. */
export function letsOfState(compiled: Compiled, program: Program, stage: number): Let[] {
  const { model } = compiled;
  const unroller = compiled.unroller!;
  const seen = [
    ...model.steps[stage].states.map((slot) => model.states[slot]).filter(({ unseen }) => !unseen),
    ...(program.criterion === "horizon" ? [model.time] : []),
  ].reduce((bits, { bit }) => bits | bit, 0n);
  const lets = declarationsIn(compiled, stage)
    .flatMap((own) => (own.kind === "let" && !own.parameters ? [own] : []))
    .flatMap((symbol) =>
      Array.from(elementsOf(unroller, symbol.indices), (element) => ({
        name: unqualified(nameOf(symbol.name.text, element)),
        node: valueOfElement(unroller, symbol, element, symbol.span),
        domain: domainOfType(unroller, unroller.typer.typeOfSymbol(symbol)),
      })),
    )
    .filter(({ node }) => node.reads !== 0n && (node.reads & ~seen) === 0n)
    .slice(0, MOST_LETS)
    .filter(
      ({ node }) =>
        node.op !== "variable" && isNumeric(node) && !reachable([node]).some(isExpectation),
    );
  const { formulas } = compileExpressions(
    compiled.planned,
    program,
    lets.map(({ node }) => node),
  );
  return lets.map((own, k) => ({ ...own, read: formulas[k] }));
}
