// The typed module that `compile` writes around a model's equations.
import { format } from "prettier";
import {
  ModuleKind,
  ModuleResolutionKind,
  type OptionalKind,
  Project,
  type PropertySignatureStructure,
  ScriptTarget,
  type SourceFile,
  VariableDeclarationKind,
} from "ts-morph";
import { isStaged, type ModelParameter, type Part } from "../model/model.js";
import type { Planned } from "../plan/plan.js";
import type { Domain } from "../../base/values/domain.js";
import { VERSION } from "../../base/values/version.js";
import { descriptionOf } from "./definition.js";
import { equationsBody } from "./equations.js";
import { Writer } from "./writer.js";

const quote = (text: string): string => JSON.stringify(text);

/** As JSON, but with infinities, and without empty fields. */
function literal(value: unknown): string {
  if (typeof value === "number") return String(value);
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{ ${fields.map(([key, field]) => `${key}: ${literal(field)}`).join(", ")} }`;
}

/** The model's words stay a comment: they can neither end it nor become a directive. */
function docs(description: string | undefined): string[] {
  return description
    ? [
        description
          .replaceAll("*/", "* /")
          .replaceAll("@", "(at)")
          .replace(/[\u2028\u2029]/g, " "),
      ]
    : [];
}

function typeOf({ kind, data }: Domain): string {
  return kind === "label" ? data.labels!.map(quote).join(" | ") : kind;
}

function parameterType({ indices, within }: ModelParameter): string {
  const element = "data" in within ? typeOf(within) : "number";
  return indices.length > 0 ? `Indexed<${element}>` : element;
}

function addTypes(file: SourceFile, { model }: Planned): void {
  // Stages may reuse a name, and each has only some of the states.
  const fields = (parts: Part[], isOptional: boolean): OptionalKind<PropertySignatureStructure>[] =>
    [...new Set(parts.map(({ name }) => name))].map((name) => {
      const namesakes = parts.filter((part) => part.name === name);
      const type = [...new Set(namesakes.map(({ domain }) => typeOf(domain)))].join(" | ");
      const hasQuestionToken =
        (isOptional && name !== "stage") || !!namesakes[0].unseen || !!namesakes[0].counted;
      return { name: quote(name), type, hasQuestionToken, docs: docs(namesakes[0].description) };
    });
  const parameters = model.parameters.map((parameter) => ({
    name: quote(parameter.name),
    type: parameterType(parameter),
    hasQuestionToken: true,
    docs: docs(
      [parameter.description, parameter.structural && "Fixed when the model was compiled."]
        .filter(Boolean)
        .join("\n"),
    ),
  }));
  const elements = model.parameters.some(({ indices }) => indices.length > 0)
    ? [
        {
          keyName: "element",
          keyType: "`${string}[${string}]`",
          returnType: "number | boolean | string",
        },
      ]
    : [];
  file.addInterfaces([
    { name: "State", isExported: true, properties: fields(model.states, isStaged(model)) },
    { name: "Action", isExported: true, properties: fields(model.actions, isStaged(model)) },
    { name: "Params", isExported: true, properties: parameters, indexSignatures: elements },
  ]);
  const union = (names: string[]): string => names.map(quote).join(" | ") || "never";
  file.addTypeAliases([
    { name: "Reward", isExported: true, type: union(model.rewards) },
    {
      name: "Policy",
      isExported: true,
      type: union([
        ...model.policies.map(({ name }) => name),
        ...(model.believed || model.counting ? ["active", "passive", "none"] : []),
      ]),
    },
  ]);
}

function moduleOf(planned: Planned, fingerprint: string): SourceFile {
  const compilerOptions = {
    target: ScriptTarget.ES2022,
    module: ModuleKind.ES2022,
    moduleResolution: ModuleResolutionKind.Bundler,
    declaration: true,
    noCheck: true,
  };
  const project = new Project({
    useInMemoryFileSystem: true,
    skipLoadingLibFiles: true,
    compilerOptions,
  });
  const file = project.createSourceFile(
    "model.ts",
    "// Written by `mdpc compile`. Change the model, not this file.\n",
  );
  addTypes(file, planned);
  const writer = new Writer(planned, true);
  const body = equationsBody(writer);
  const isIndexed = planned.model.parameters.some(({ indices }) => indices.length > 0);
  const types = [
    "EquationsUnder",
    isIndexed && "Indexed",
    "MathLibrary",
    "Model",
    "ParameterReader",
    ...writer.types,
  ];
  file.insertImportDeclaration(1, {
    moduleSpecifier: "mdpc/runtime",
    namedImports: [
      "defineModel",
      ...types
        .filter((name) => typeof name === "string")
        .map((name) => ({ name, isTypeOnly: true })),
    ],
  });
  file.addFunction({
    name: "equations",
    docs: [
      "`x` holds the states, then the actions, then the time. A boolean is 0 or 1, and NaN is undefined.",
    ],
    parameters: [
      { name: "math", type: "MathLibrary" },
      { name: "parameter", type: "ParameterReader" },
    ],
    returnType: "EquationsUnder",
    statements: body,
  });
  file.addVariableStatement({
    declarationKind: VariableDeclarationKind.Const,
    docs: ["The same equations as text for other threads, which a bundler leaves as it is."],
    declarations: [
      { name: "source", initializer: quote(equationsBody(new Writer(planned, false))) },
    ],
  });
  const description = literal(descriptionOf(planned)).slice(1, -1);
  file.addVariableStatement({
    declarationKind: VariableDeclarationKind.Const,
    docs: docs(planned.model.description),
    declarations: [
      {
        name: "model",
        type: `Model<State, Action, Params, Reward, Policy, ${planned.model.stops.length > 0 ? "null" : "never"}>`,
        initializer: `defineModel({\n${description}, source, equations }, ${quote(fingerprint)}, ${quote(VERSION)})`,
      },
    ],
  });
  file.addExportAssignment({ isExportEquals: false, expression: "model" });
  return file;
}

function pretty(text: string): Promise<string> {
  return format(text, { parser: "typescript", printWidth: 100 });
}

export function typeScriptModule(planned: Planned, fingerprint: string): Promise<string> {
  return pretty(moduleOf(planned, fingerprint).getFullText());
}

export async function javaScriptModule(
  planned: Planned,
  fingerprint: string,
): Promise<{ code: string; declarations: string }> {
  const outputs = moduleOf(planned, fingerprint).getEmitOutput().getOutputFiles();
  const textOf = (ending: string): Promise<string> =>
    pretty(outputs.find((output) => output.getFilePath().endsWith(ending))!.getText());
  return { code: await textOf(".js"), declarations: await textOf(".d.ts") };
}
