// What the rules look at.
import type { Compiled } from "../compiler/pipeline.js";
import { type Diagnostic, DiagnosticError } from "../base/diagnostics/diagnostic.js";
import type { LintCode } from "../base/diagnostics/lint-codes.js";
import type { Source, Span } from "../base/diagnostics/source.js";
import { unrolled } from "../compiler/model/build.js";
import type { Model } from "../compiler/model/model.js";
import { reachable } from "../compiler/model/node.js";
import { flatten, type Flattened } from "../compiler/model/stage-scopes.js";
import type { Unroller } from "../compiler/model/unroller.js";
import type { Program } from "../runtime/mdp/program.js";
import type { StateSpace } from "../runtime/mdp/state-space.js";
import type { Declaration } from "../compiler/syntax/tree.js";
import { splitName } from "../base/values/domain.js";
import type { Setting } from "../base/values/parameter.js";
import { Prover } from "./prover.js";
import { Sampler } from "./sampler.js";

export interface Lint extends Omit<Diagnostic, "severity"> {
  code: LintCode;
  span: Span;
}

export type Rule = (subject: Subject) => Iterable<Lint>;

/** The model with its parameters and unknowns left open, so that what is shown of it holds for all their values. */
export interface General {
  model: Model;
  unroller: Unroller;
  prover: Prover;
  /** Whether a setting has changed a set or the horizon, for which the author's conditions were not written. */
  isReshaped: boolean;
}

/** A model that is too large for some piece of work just goes without it. */
export function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (thrown) {
    if (thrown instanceof DiagnosticError) return undefined;
    throw thrown;
  }
}

function generalOf({ loaded, model: { path, parameters } }: Compiled, given: Setting[]): General {
  const nameOf = (setting: Setting): string => splitName(setting.name).name;
  const names = new Set(parameters.map(({ name }) => name));
  const settings = given.filter((one) => names.has(nameOf(one)));
  const { model, unroller } = unrolled(loaded, path, { settings, keepOpen: true, believed: true });
  const shaping = new Set(unroller.structural);
  for (const { op, name } of reachable(model.objective ? [model.objective.horizon] : []))
    if (op === "parameter") shaping.add(name!);
  return {
    model,
    unroller,
    prover: new Prover(model, (name) => !shaping.has(name)),
    isReshaped: settings.some((setting) => shaping.has(nameOf(setting))),
  };
}

export class Subject {
  /** With the present values of the parameters, as are `program`, `prover` and `sampler`. */
  readonly model: Model;
  readonly program: Program;
  readonly prover: Prover;
  readonly sampler: Sampler;
  /** As they are written, and with the stages' nesting taken out. */
  readonly declarations: Declaration[];
  readonly flattened: Flattened;
  readonly general?: General;

  constructor(
    readonly source: Source,
    compiled: Compiled,
    readonly space: StateSpace,
    settings: Setting[],
  ) {
    this.model = compiled.model;
    this.program = space.program;
    this.prover = new Prover(this.model, () => false);
    this.sampler = new Sampler(space);
    this.declarations = compiled.loaded.declarations;
    this.flattened = flatten(compiled.loaded);
    this.general = unlessRefused(() => generalOf(compiled, settings));
  }
}
