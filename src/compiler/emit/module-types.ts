// The types that a compiled module exports: the model's states, actions, parameters, rewards and policies.
import {
  type OptionalKind,
  type PropertySignatureStructure,
  type SourceFile,
  Writers,
} from "ts-morph";
import { type Domain, elementName } from "../../base/values/domain.js";
import { isStaged, type Model, type ModelParameter, type Part } from "../model/model.js";

type Field = OptionalKind<PropertySignatureStructure>;

/** Up to this many members of an index, and elements of a parameter, are spelt out in its type. */
const MOST_SPELT = 500;

export const quote = (text: string): string => JSON.stringify(text);

/** The model's words stay a comment: they can neither end it nor become a directive. */
export function inert(text: string): string {
  return text
    .replaceAll("*/", "* /")
    .replaceAll("@", "(at)")
    .replace(/[\u2028\u2029]/g, " ");
}

export function docs(description: string | undefined): string[] {
  return description ? [inert(description)] : [];
}

function typeOf({ kind, data }: Domain): string {
  return kind === "label" ? data.labels!.map(quote).join(" | ") : kind;
}

function keysOf({ kind, data, size }: Domain): string {
  if (kind === "label") return size > MOST_SPELT ? "string" : data.labels!.map(quote).join(" | ");
  return kind === "boolean" ? '"false" | "true"' : "number";
}

function valueType({ within }: ModelParameter): string {
  return "data" in within ? typeOf(within) : "number";
}

function parameterType(parameter: ModelParameter): string {
  const { indices } = parameter;
  return indices.length > 0
    ? `Indexed<${valueType(parameter)}, [${indices.map(keysOf).join(", ")}]>`
    : valueType(parameter);
}

/** The names by which single elements are set, such as `rate[open]`. */
function elementsType(parameter: ModelParameter): string {
  const { name, indices } = parameter;
  const isSpelt =
    indices.reduce((count, { size, kind }) => count * (kind === "label" ? size : 2), 1) <=
    MOST_SPELT;
  const holes = isSpelt
    ? indices.map((domain) => `\${${keysOf(domain)}}`).join(',${"" | " "}')
    : "${string}";
  return `{ [element in \`${elementName(name, [holes])}\`]?: ${valueType(parameter)} }`;
}

function fieldOf({ name, domain, unseen, counted, description }: Part): Field {
  return {
    name: quote(name),
    type: typeOf(domain),
    hasQuestionToken: !!(unseen || counted),
    docs: docs(description),
  };
}

function addUnion(file: SourceFile, name: string, members: Field[][]): void {
  const texts = members.map((properties) => Writers.objectType({ properties }));
  const type =
    texts.length > 1 ? Writers.unionType(texts[0], texts[1], ...texts.slice(2)) : texts[0];
  file.addTypeAlias({ name, isExported: true, type });
}

function addStaged(file: SourceFile, { steps, states, actions, clock }: Model): void {
  const statesOf = steps.map((step): Field[] => [
    { name: "stage", type: quote(step.name!) },
    ...step.states.slice(1).map((k) => ({
      ...fieldOf(states[k]),
      ...(states[k] === clock && { hasQuestionToken: true }),
    })),
  ]);
  addUnion(file, "State", statesOf);
  // A decision does not say its stage, so any stage's action can be read from it, and may be absent.
  const names = [...new Set(actions.map(({ name }) => name))];
  const actionsOf = steps.map((step) =>
    names.map((name): Field => {
      const own = step.actions.find((k) => actions[k].name === name);
      return own === undefined
        ? { name: quote(name), type: "never", hasQuestionToken: true }
        : fieldOf(actions[own]);
    }),
  );
  addUnion(file, "Action", [
    ...new Map(actionsOf.map((own) => [JSON.stringify(own), own])).values(),
  ]);
}

export function addTypes(file: SourceFile, model: Model): void {
  if (isStaged(model)) addStaged(file, model);
  else
    file.addInterfaces([
      { name: "State", isExported: true, properties: model.states.map(fieldOf) },
      { name: "Action", isExported: true, properties: model.actions.map(fieldOf) },
    ]);
  const properties = model.parameters.map((parameter) => ({
    name: quote(parameter.name),
    type: parameterType(parameter),
    hasQuestionToken: true,
    docs: docs(
      [parameter.description, parameter.structural && "Fixed when the model was compiled."]
        .filter(Boolean)
        .join("\n"),
    ),
  }));
  const [first, ...others] = model.parameters
    .filter(({ indices }) => indices.length > 0)
    .map(elementsType);
  if (first)
    file.addTypeAlias({
      name: "Params",
      isExported: true,
      type: Writers.intersectionType(Writers.objectType({ properties }), first, ...others),
    });
  else file.addInterface({ name: "Params", isExported: true, properties });
  const union = (names: string[]): string => names.map(quote).join(" | ") || "never";
  const policies = [
    ...model.policies.map(({ name }) => name),
    ...(model.believed || model.counting ? ["active", "passive", "none"] : []),
  ];
  file.addTypeAliases([
    { name: "Reward", isExported: true, type: union(model.rewards) },
    { name: "Policy", isExported: true, type: union(policies) },
  ]);
}
