// From the options of a sweep to its scenarios, and to all that is needed to solve any of them.
import { option } from "../../base/diagnostics/spelling.js";
import type { Compiled } from "../../compiler/pipeline.js";
import type { CheckSettings } from "../../runtime/checking/checked.js";
import type { TableSource, SolverOptions, Assignments } from "../session/options.js";
import { combined, type Scenarios, scenariosIn, variedBy } from "./scenarios.js";
import type { Part } from "../../compiler/model/model.js";
import { needsLists } from "../refine/lists.js";
import { isOpen, type Study } from "./solver.js";
import { DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import { situationFrom } from "../../runtime/beliefs/marginals.js";
import { Program } from "../../runtime/mdp/program.js";
import { requireSupport } from "../../runtime/mdp/supports.js";
import { splitName } from "../../base/values/domain.js";
import type { Session } from "../session/session.js";

export interface SweepOptions extends Omit<SolverOptions, "objective">, CheckSettings {
  vary?: string[];
  scenarios?: TableSource;
  /** Several are compared. */
  objective?: string | string[];
  at?: Assignments[];
  out?: string;
  plot?: string;
}

export interface Prepared {
  compiled: Compiled;
  scenarios: Scenarios;
  study: Study;
}

/** An action with more evenly spaced members than this is taken for a continuous one. */
const MOST_SWITCHING = 25;

function isMoving({ within, domain }: Part): boolean {
  return !!within || (domain.step > 0 && domain.size > MOST_SWITCHING);
}

/** The varied parameters that shape no set and no rule. */
function openAmong(compiled: Compiled, { axes }: Scenarios): string[] {
  const keepOpen = axes.flatMap(({ name, kind }) =>
    kind === "parameter" ? splitName(name).name : [],
  );
  try {
    const { parameters } = compiled.recompile({ keepOpen }).model;
    return parameters.flatMap(({ name, structural }) =>
      keepOpen.includes(name) && !structural ? name : [],
    );
  } catch (thrown) {
    if (thrown instanceof DiagnosticError) return [];
    throw thrown;
  }
}

/** Reads all inputs, and refuses at once what would fail in every scenario. */
export async function prepare(session: Session, options: SweepOptions): Promise<Prepared> {
  const { vary = [], at = [], accuracy, tolerance, engine, asDiscretised } = options;
  const objectives = [options.objective ?? []].flat();
  const compiled = await session.compile();
  const overrides = await session.overrides();
  const parts = vary.map((text) => variedBy(compiled, overrides.settings!, text));
  if (objectives.length > 1)
    parts.unshift({
      axes: [{ name: "objective", kind: "objective" }],
      list: objectives.map((line) => [line]),
    });
  if (options.scenarios !== undefined)
    parts.unshift(scenariosIn(compiled, await session.table(options.scenarios, "scenarios")));
  if (parts.length === 0)
    fail(
      "usage",
      `Say what to vary, as with ${option("vary", "price=1..2 by 0.1")} or ${option("scenarios", "FILE")}.`,
    );
  const scenarios = combined(parts);
  const { axes } = scenarios;
  overrides.believed ||= axes.some(({ kind }) => kind === "belief");
  // Lists are chosen for one set of values.
  const open = needsLists(compiled.model) ? [] : openAmong(compiled, scenarios);
  const program = new Program(compiled.definition);
  const hasOwnObjectives = axes.some(({ kind }) => kind === "objective");
  if (!hasOwnObjectives) requireSupport(program, "solve", { learns: false, isFromState: true });
  if (
    at.length === 0 &&
    !program.equations.start &&
    !hasOwnObjectives &&
    program.criterion !== "average"
  )
    fail(
      "missing",
      `The model has no \`start\`. Add one, or name the states to report on with ${option("at")}.`,
    );
  if (
    !hasOwnObjectives &&
    axes.every((axis) => axis.kind !== "parameter" || isOpen({ open }, axis))
  )
    for (const named of at) situationFrom(program, named);
  const model = session.name;
  const files = new Map(
    [...session.known].map(([key, file]) => [key, { ...file, bytes: new Uint8Array(file.bytes) }]),
  );
  const study = {
    model,
    files,
    overrides,
    axes,
    open,
    at,
    moving: compiled.model.actions.filter(isMoving).map(({ name }) => name),
    accuracy,
    tolerance,
    engine,
    asDiscretised,
    memory: session.host.memory,
  };
  return { compiled, scenarios, study };
}
