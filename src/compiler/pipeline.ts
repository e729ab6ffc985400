// From text to something that runs.
import { DiagnosticError, fail } from "../base/diagnostics/diagnostic.js";
import type { Source } from "../base/diagnostics/source.js";
import { optionName } from "../base/diagnostics/spelling.js";
import { definitionOf } from "./emit/definition.js";
import { type BuildOptions, unrolled } from "./model/build.js";
import { type SlackLimit, withSlackLimit } from "./model/constraints.js";
import { withCounts } from "./model/counting.js";
import { type Files, load, type Loaded } from "./model/load.js";
import { isContinuous, type Model } from "./model/model.js";
import { withTruth } from "./model/truth.js";
import type { Unroller } from "./model/unroller.js";
import { type Planned, planOf, type PlanOptions } from "./plan/plan.js";
import type { Definition } from "../runtime/mdp/definition.js";
import { parse } from "./syntax/parse.js";
import type { Setting } from "../base/values/parameter.js";

export interface Overrides extends BuildOptions, PlanOptions {
  /** A line that replaces the model's objective. */
  objective?: string;

  /** Makes it the world of a simulation, in which these parameters and unknowns are as given. */
  truth?: Setting[];
  /** A reward to trade against the objective. */
  slackLimit?: SlackLimit;
  listed?: Definition["listed"];
}

export interface Compiled {
  model: Model;
  planned: Planned;
  definition: Definition;
  loaded: Loaded;
  /** Turns further expressions into the model's nodes. A world with a `truth` has none. */
  unroller?: Unroller;
  /** From the same declarations, so that spans can be compared, with further overrides. */
  recompile(more: Overrides): Compiled;
}

function withObjective(loaded: Loaded, line: string): Loaded {
  const { file, diagnostics } = parse({ path: optionName("objective"), text: line });
  if (diagnostics.length > 0) throw new DiagnosticError(diagnostics);
  if (file.declarations.length !== 1 || file.declarations[0].kind !== "objective") {
    fail(
      "usage",
      `The objective must be one line, such as "maximize average profit", not "${line}".`,
    );
  }
  return {
    ...loaded,
    declarations: [
      ...loaded.declarations.filter(({ kind }) => kind !== "objective"),
      ...file.declarations,
    ],
  };
}

/** Whether a diagnostic is about the text of an option rather than of a file. */
export function isOptionSource({ path }: Source): boolean {
  return path === optionName("objective");
}

/** A size that stayed open would hide structure from the planner, as in the neighbour `mod(s + 1, n)`. */
function withStructureFixed(
  loaded: Loaded,
  path: string,
  overrides: Overrides,
): ReturnType<typeof unrolled> {
  const first = unrolled(loaded, path, overrides);
  const structural = [...first.unroller.structural];
  return overrides.keepOpen === true && structural.length > 0
    ? unrolled(loaded, path, { ...overrides, structural })
    : first;
}

function compileLoaded(loaded: Loaded, path: string, overrides: Overrides): Compiled {
  const { model: written, unroller } = overrides.truth
    ? { model: withTruth(loaded, path, overrides, overrides.truth), unroller: undefined }
    : withStructureFixed(loaded, path, overrides);
  const counted = overrides.truth ? written : withCounts(written, overrides.posterior);
  const model = overrides.slackLimit ? withSlackLimit(counted, overrides.slackLimit) : counted;
  const planned = planOf(model, overrides);
  return {
    model,
    planned,
    definition: {
      ...definitionOf(planned),
      listed: isContinuous(model) ? overrides.listed : undefined,
    },
    loaded,
    unroller,
    recompile: (more) =>
      compileLoaded(loaded, path, {
        ...overrides,
        ...more,
        lists: { ...overrides.lists, ...more.lists },
      }),
  };
}

export async function compileSource(
  source: Source,
  files: Files,
  overrides: Overrides = {},
  identity?: string,
): Promise<Compiled> {
  const { objective } = overrides;
  const written = await load(source, files, identity);
  const loaded = objective === undefined ? written : withObjective(written, objective);
  return compileLoaded(loaded, source.path, overrides);
}
