// The typed module that `compile` writes around a model's equations.
import { format } from "prettier";
import {
  ModuleKind,
  ModuleResolutionKind,
  Project,
  ScriptTarget,
  type SourceFile,
  SyntaxKind,
  VariableDeclarationKind,
} from "ts-morph";
import { textOf } from "../../base/diagnostics/source.js";
import * as scalar from "../../base/math/scalar.js";
import { type Clause, isContinuous, isStaged, type Model } from "../model/model.js";
import type { Planned } from "../plan/plan.js";
import { VERSION } from "../../base/values/version.js";
import { descriptionOf } from "./definition.js";
import { equationsBody } from "./equations.js";
import { addTypes, docs, inert, quote } from "./module-types.js";
import { identifierFrom } from "./names.js";
import { placesOf } from "./places.js";
import { polish, type Polish } from "./polish.js";
import { ReadableWriter } from "./readable.js";
import { Writer } from "./writer.js";

/** As JSON, but with infinities, and without empty fields. */
function literal(value: unknown): string {
  if (typeof value === "number") return String(value);
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{ ${fields.map(([key, field]) => `${key}: ${literal(field)}`).join(", ")} }`;
}

/** What the math library has that needs none of the special functions. */
const ELEMENTARY = [
  ...Object.keys(scalar),
  "bernoulli",
  "categorical",
  "choice",
  "unchosen",
  "remembered",
  "MemberSet",
];
/** A longer equation is left to the model's file. */
const LONGEST_QUOTED = 400;

function needsSpecialFunctions({ planned: { model }, used }: Writer): boolean {
  return (
    !!(model.believed || model.counting) ||
    isContinuous(model) ||
    [...used].some((name) => !ELEMENTARY.includes(name))
  );
}

/** The model's own equations, to stand above the functions that they became. */
function commentsOf({ model, plan }: Planned): Polish["comments"] {
  const quoted = (subject: string, clause: Clause | undefined): string => {
    const text = clause ? textOf(clause.span).replace(/#.*/g, "").replace(/\s+/g, " ") : "";
    const line = text && text.length <= LONGEST_QUOTED ? `${subject}: ${text}` : subject;
    return inert(line)
      .replace(/\s+/g, " ")
      .replace(/(.{1,90})( |$)/g, "// $1\n")
      .replace(/^(?!\/\/)(?=.)/gm, "// ")
      .trimEnd();
  };
  const [only] = isStaged(model) ? [] : model.steps;
  return {
    factors: plan.factors.map(({ targets, stage = 0 }) => {
      const { next, name } = model.steps[stage];
      if (targets.length === 0 || targets.some((slot) => slot >= next.length)) return undefined;
      const lines = targets.map((slot) =>
        quoted(`${name ? `in ${name}, ` : ""}next ${model.states[slot].name}`, next[slot]),
      );
      return lines.join("\n");
    }),
    rewards: only
      ? only.rewards.map(({ step, end }, k) =>
          quoted(`reward ${model.rewards[k]}`, end ? undefined : step),
        )
      : [],
  };
}

function resultNames({ states, observations, rewards }: Model): string[] {
  const named = (part: { name: string }): string => identifierFrom(part.name);
  return [
    ...states.map((state) => `next ${named(state)}`),
    ...observations.map(named),
    "duration",
    ...rewards.map(identifierFrom),
    ...rewards.map((name) => `${identifierFrom(name)}, at the end`),
  ];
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
  addTypes(file, planned.model);
  const writer = new ReadableWriter(planned);
  const body = equationsBody(writer);
  const isSpecial = needsSpecialFunctions(writer);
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
      ...(isSpecial ? ["loadSpecialFunctions"] : []),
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
  polish(file, {
    plumbing: writer.plumbing,
    unnamed: writer.unnamed,
    stems: writer.names.stems,
    comments: commentsOf(planned),
    results: resultNames(planned.model),
  });
  // A type that only an idle parameter had is not needed any more.
  const named = file
    .getFunctionOrThrow("equations")
    .getDescendantsOfKind(SyntaxKind.TypeReference)
    .map((own) => own.getText());
  for (const own of file.getImportDeclarations()[0].getNamedImports())
    if (
      ["MathLibrary", "ParameterReader", ...writer.types].includes(own.getName()) &&
      !named.includes(own.getName())
    )
      own.remove();
  if (isSpecial) file.addStatements("\nloadSpecialFunctions();\n");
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
        initializer: `defineModel({\n${description}, source, equations }, ${quote(fingerprint)}, ${quote(VERSION)}, ${JSON.stringify(placesOf(planned.model))})`,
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
