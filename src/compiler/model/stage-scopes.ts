// Takes the nesting out of stages. Each name that a stage declares becomes `stage.name`, wherever it
// is seen from, so that the later phases meet one flat list of declarations.
import { DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import type { Span } from "../../base/diagnostics/source.js";
import { listed, quoted } from "../../base/diagnostics/wording.js";
import type { Declaration, DeclarationOf, Expression, Name, PolicyLine } from "../syntax/tree.js";
import { isBuiltinCall } from "./builtins.js";
import type { Loaded } from "./load.js";
import { misspelling } from "./misspelling.js";
import { Report, whereIs } from "./report.js";

function failAsUnknown(name: Name, what: string, candidates: string[]): never {
  throw new DiagnosticError([misspelling(name, what, candidates)]);
}

export interface Stage {
  name: string;
  span: Span;
  /** From the outermost, without itself. */
  enclosing: Stage[];
  written: Declaration[];
  /** What each name that it or an enclosing stage declares has become. */
  names: Map<string, string>;
}

export interface Flattened extends Loaded {
  stages: Stage[];
  /** The stage in which a declaration, a policy's line or a `next x` stands. */
  owners: Map<object, Stage>;
}

const IN_A_STAGE =
  "state action require let random reward duration stop terminal stage goto next observe".split(
    " ",
  );
const ONLY_IN_A_STAGE = "action require random next reward duration goto observe".split(" ");

/** A name as its author wrote it. */
export function unqualified(name: string): string {
  return name.replace(/^[^.[]*\./, "");
}

function declaredName(declaration: Declaration): Name | undefined {
  return "name" in declaration && !["next", "policy", "stage"].includes(declaration.kind)
    ? declaration.name
    : undefined;
}

/** An enclosing stage's reward is 0 in a stage that does not declare it, also when read as a value. */
function absentRewards(declarations: Declaration[], outer: Declaration[]): Declaration[] {
  const taken = new Set(declarations.map((declaration) => declaredName(declaration)?.text));
  return outer.flatMap((reward): Declaration[] => {
    if (reward.kind !== "reward" || taken.has(reward.name.text)) return [];
    taken.add(reward.name.text);
    return [
      { ...reward, atEnd: false, value: { kind: "number", value: 0, span: reward.value.span } },
    ];
  });
}

/** Results name the stage beside the states and actions. */
function refuseNamedStage(declaration: Declaration): void {
  if (declaration.kind !== "state" && declaration.kind !== "action") return;
  if (declaration.name.text !== "stage") return;
  fail(
    "duplicate",
    `With stages, \`stage\` names the stage that the process is in. Give this ${declaration.kind} another name.`,
    declaration.name.span,
  );
}

class Flattener {
  readonly report = new Report();
  readonly stages: Stage[] = [];
  readonly owners = new Map<object, Stage>();

  /** `outer` are the declarations whose names the stage may not take again. */
  gather(
    { name, declarations }: DeclarationOf<"stage">,
    enclosing: Stage[],
    outer: Declaration[],
  ): void {
    const namesake = this.stages.find((other) => other.name === name.text);
    if (namesake)
      this.report.error(
        "duplicate",
        `There is already a stage \`${name.text}\`, on ${whereIs(namesake.span, name.span)}.`,
        name.span,
      );
    const stage: Stage = {
      name: name.text,
      span: name.span,
      enclosing,
      written: [...declarations, ...absentRewards(declarations, outer)],
      names: new Map(enclosing.at(-1)?.names),
    };
    this.stages.push(stage);
    const isReward = ({ kind }: Declaration): boolean => kind === "reward" || kind === "terminal";
    for (const declaration of stage.written) {
      const own = declaredName(declaration);
      const earlier =
        own &&
        outer.find(
          (other) =>
            declaredName(other)?.text === own.text && !(isReward(other) && isReward(declaration)),
        );
      if (earlier)
        this.report.error(
          "duplicate",
          `\`${own.text}\` is already declared around this stage, on ${whereIs(earlier.span, own.span)}.`,
          own.span,
        );
      if (own) stage.names.set(own.text, `${name.text}.${own.text}`);
      if (
        !IN_A_STAGE.includes(declaration.kind) ||
        (declaration.kind === "state" && declaration.hidden)
      ) {
        this.report.error(
          "stage",
          "This belongs at the top level, outside the stages.",
          declaration.span,
        );
      }
    }
    const [first, second] = declarations.filter(({ kind }) => kind === "goto");
    if (!first)
      this.report.error(
        "missing",
        `The stage \`${name.text}\` has no \`goto\` to say where the process goes next.`,
        name.span,
      );
    if (second)
      this.report.error(
        "duplicate",
        "A stage has one `goto`. Choose the target in it with `if` or `match`.",
        second.span,
      );
    for (const inner of declarations)
      if (inner.kind === "stage")
        this.gather(inner, [...enclosing, stage], [...outer, ...declarations]);
  }

  /** An index or an argument that hides a stage's name is renamed along with it, and so still hides it. */
  renamed<T>(part: T, stage: Stage | undefined): T {
    if (!stage || typeof part !== "object" || part === null || "source" in part) return part;
    if (Array.isArray(part)) return part.map((item) => this.renamed(item, stage)) as T;
    if ("text" in part) return { ...part, text: stage.names.get(part.text as string) ?? part.text };
    const { kind, name } = part as { kind?: string; name?: Name };
    const isLabel = kind === undefined && "value" in part && !("indices" in part);
    const keepsName =
      isLabel || kind === "aggregate" || (kind === "call" && isBuiltinCall(name!.text));
    const copy = Object.fromEntries(
      Object.entries(part).map(([key, field]) => [
        key,
        key === "name" && keepsName ? field : this.renamed(field, stage),
      ]),
    );
    if (kind === "next") this.owners.set(copy, stage);
    return copy as T;
  }

  /** Makes each target of a `goto` a call that gives every one of that stage's own states a value. */
  targets(target: Expression, from: Stage | undefined): Expression {
    if (target.kind === "if") {
      const [then, otherwise] = [target.then, target.otherwise].map((branch) =>
        this.targets(branch, from),
      );
      return { ...target, condition: this.renamed(target.condition, from), then, otherwise };
    }
    if (target.kind === "match") {
      const entries = target.entries.map((entry) => ({
        ...this.renamed(entry, from),
        value: this.targets(entry.value, from),
      }));
      return {
        ...target,
        subject: this.renamed(target.subject, from),
        entries,
        otherwise: target.otherwise && this.targets(target.otherwise, from),
      };
    }
    if (target.kind !== "name" && target.kind !== "call")
      fail("stage", "A stage is needed here, as in `lactation(number: 1)`.", target.span);
    const { name, span } = target;
    const all = this.stages.map((stage) => stage.name);
    const stage = this.stages[all.indexOf(name.text)] ?? failAsUnknown(name, "a stage", all);
    const unentered = stage.enclosing.find(
      (around) => around !== from && !from?.enclosing.includes(around),
    );
    if (unentered)
      fail(
        "stage",
        `\`${name.text}\` is inside \`${unentered.name}\`, which the process must enter first.`,
        name.span,
      );
    const own = stage.written.flatMap((declaration) =>
      declaration.kind === "state" ? [declaration.name.text] : [],
    );
    const given = target.kind === "call" ? target.args : [];
    const args = given.map(({ name: state, value }, k) => {
      if (!state)
        return fail(
          "arguments",
          `Name the state that this is for, as in \`${own[k] ?? "state"}: …\`.`,
          value.span,
        );
      if (!own.includes(state.text))
        failAsUnknown(state, `a state of \`${name.text}\` itself`, own);
      if (given.findIndex((other) => other.name?.text === state.text) < k)
        fail("duplicate", `\`${state.text}\` is given twice.`, state.span);
      return { name: this.renamed(state, stage), value: this.renamed(value, from) };
    });
    const missing = own.filter((state) => !given.some((argument) => argument.name?.text === state));
    if (missing.length > 0)
      fail(
        "missing",
        `Going to \`${name.text}\` needs a value for ${listed(missing.map(quoted))}.`,
        span,
      );
    return { kind: "call", name, args, span };
  }

  line(line: PolicyLine): PolicyLine {
    const { text, span } = line.name;
    const deciding = this.stages.filter(({ written }) =>
      written.some((d) => d.kind === "action" && d.name.text === text),
    );
    const [stage, another] = deciding.filter(({ name }) => name === (line.stage?.text ?? name));
    if (line.stage && !stage)
      fail(
        "unknown-name",
        `No stage \`${line.stage.text}\` has an action \`${text}\`.`,
        line.stage.span,
      );
    if (another)
      fail(
        "stage",
        `Several stages have an action \`${text}\`. Say which, as in \`${stage.name}.${text}\`.`,
        span,
      );
    return { ...this.renamed(line, stage), stage: undefined };
  }

  topLevel(declaration: Declaration): Declaration {
    const isStaged = this.stages.length > 0;
    if (isStaged ? ONLY_IN_A_STAGE.includes(declaration.kind) : declaration.kind === "goto") {
      fail(
        "stage",
        isStaged
          ? "With stages, this belongs inside one."
          : "`goto` belongs inside a stage. Without stages, use `next`.",
        declaration.span,
      );
    }
    if (declaration.kind === "policy")
      return { ...declaration, lines: declaration.lines.map((line) => this.line(line)) };
    if (declaration.kind === "start" && declaration.stage) {
      if (!isStaged)
        fail(
          "stage",
          "`start` gives each state a value, as in `start x = 1`.",
          declaration.stage.span,
        );
      return { ...declaration, stage: this.targets(declaration.stage, undefined) };
    }
    if (isStaged) refuseNamedStage(declaration);
    return declaration;
  }

  within(stage: Stage, declaration: Declaration): Declaration {
    refuseNamedStage(declaration);
    if (declaration.kind === "next" && stage.names.has(declaration.name.text)) {
      fail(
        "stage",
        `\`${declaration.name.text}\` belongs to a stage, so \`goto\` gives its value. \`next\` is for the states at the top level.`,
        declaration.name.span,
      );
    }
    const flat =
      declaration.kind === "goto"
        ? { ...declaration, value: this.targets(declaration.value, stage) }
        : this.renamed(declaration, stage);
    this.owners.set(flat, stage);
    return flat;
  }
}

export function flatten(loaded: Loaded): Flattened {
  const flattener = new Flattener();
  const { report, stages, owners } = flattener;
  for (const declaration of loaded.declarations)
    if (declaration.kind === "stage") flattener.gather(declaration, [], loaded.declarations);
  report.close();
  const each = (
    written: Declaration[],
    convert: (declaration: Declaration) => Declaration,
  ): Declaration[] =>
    written.flatMap((declaration) =>
      declaration.kind === "stage" ? [] : (report.attempt(() => convert(declaration)) ?? []),
    );
  const declarations = [
    ...each(loaded.declarations, (declaration) => flattener.topLevel(declaration)),
    ...stages.flatMap((stage) =>
      each(stage.written, (declaration) => flattener.within(stage, declaration)),
    ),
  ];
  report.close();
  return { ...loaded, declarations, stages, owners };
}
