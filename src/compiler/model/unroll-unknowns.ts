import { elementName, splitName } from "../../base/values/domain.js";
import { anyNumber, type Parameter, readValue, type Setting } from "../../base/values/parameter.js";
import type { DeclarationOf } from "../syntax/tree.js";
import { type Element, nameOf } from "./elements.js";
import type { Unknown } from "./model.js";
import { reachable } from "./node.js";
import { defined, possibleValues } from "./unroll-elements.js";
import type { Unroller } from "./unroller.js";

/** The value that settings give one element of an unknown, by its own name or by that of the whole. */
export function fixedValueOf(element: Parameter, settings: Setting[]): number | undefined {
  const setting = settings.findLast((given) => {
    const { name, indices } = splitName(given.name);
    return [element.name, splitName(element.name).name].includes(elementName(name, indices));
  });
  return setting && readValue(element, setting, setting.value);
}

export function unknownOf(
  unroller: Unroller,
  symbol: DeclarationOf<"unknown" | "random" | "observe" | "next">,
  element: Element,
  use = symbol.span,
): Unknown {
  const { graph, priors } = unroller;
  const name = nameOf(symbol.name.text, element);
  const compute = (): Unknown => {
    const written = defined(unroller, symbol, element, "", use);
    const parameter: Parameter = {
      name,
      indices: [],
      within: possibleValues(unroller, written) ?? anyNumber,
    };
    const fixed = fixedValueOf(parameter, unroller.settings.get(symbol.name.text) ?? []);
    // A prior that reads another unknown is about that one's draw, not about a belief.
    const others = reachable([written]).filter((node) => priors.has(node));
    const [prior] =
      fixed === undefined
        ? graph.substitute([written], new Map(others.map((node) => [node, priors.get(node)!])))
        : [graph.constant(fixed)];
    if (fixed !== undefined || !unroller.believed)
      return { parameter, variable: written.variable!, prior, node: prior };
    const variable = graph.declare({
      role: "unknown",
      name,
      domain: written.variable!.domain,
      span: written.span,
      unseen: true,
    });
    const node = graph.variable(variable, prior.range);
    priors.set(node, prior);
    return { parameter, variable, prior, node };
  };
  return unroller.once(name, use, compute, `unknown ${name}`);
}
