// Puts the checked model together from its declarations.
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Span } from "../../base/diagnostics/source.js";
import { listed, suggestion } from "../../base/diagnostics/wording.js";
import type { Members } from "../../base/math/member-set.js";
import { refuseSetting, type Setting } from "../../base/values/parameter.js";
import { afterGoto, assigned, resolved } from "./assignments.js";
import { type Clock, clockFor } from "./clock.js";
import { checkDependencies } from "./dependencies.js";
import { elementsOf } from "./elements.js";
import type { Loaded } from "./load.js";
import type { Clause, Learning, Model, Unknown } from "./model.js";
import { learningOf, objectiveOf } from "./objective.js";
import { partsOf, type Placed } from "./parts.js";
import { atMostOne, Report } from "./report.js";
import { flatten } from "./stage-scopes.js";
import { StepBuilder } from "./steps.js";
import { collectSymbols, declarationsOf } from "./symbols.js";
import { Typer } from "./type-declarations.js";
import { indexSetsOf, meaningsOf, unitsOf } from "./units.js";
import { valueOfElement } from "./unroll-elements.js";
import { clauseOf } from "./unroll-expressions.js";
import { parameterOf } from "./unroll-parameters.js";
import { declaredDomain } from "./unroll-sets.js";
import { fixedValueOf, unknownOf } from "./unroll-unknowns.js";
import { Unroller } from "./unroller.js";

export interface BuildOptions {
  settings?: Setting[];
  /** The parameters that stay arguments of the compiled model, instead of being folded into it. */
  keepOpen?: boolean | string[];
  /** Open parameters that are known to shape the model. They stay listed, but the equations get their values. */
  structural?: string[];
  learning?: Partial<Learning>;
  /** Whether the weights of the unknowns may be set from outside, even under `learning none`. */
  believed?: boolean;
  /** The grids and rules to make finer, by the span of the part's name or of the rule. */
  finer?: Span[];
  /** By the key of a continuous part, what to list in place of round numbers. */
  lists?: Record<string, Members>;
  /** Where the counts of conjugate priors start, if not at those priors. */
  posterior?: number[];
}

function checkSettings({ typer, settings }: Unroller): void {
  const settable = [...typer.symbols.names.values()].filter(
    ({ kind }) => kind === "param" || kind === "unknown",
  );
  const names = settable.map(({ name }) => name.text);
  const known = new Set(names);
  for (const [name, [setting]] of settings) {
    if (known.has(name)) continue;
    const hint = suggestion(name, names) || (names.length > 0 ? ` It has ${listed(names)}.` : "");
    refuseSetting(setting, `The model has no parameter or unknown \`${name}\`.${hint}`);
  }
}

function checkFixings({ typer, settings }: Unroller, unknowns: Unknown[]): void {
  const fixings = [...settings].filter(
    ([name]) => typer.symbols.names.get(name)?.kind === "unknown",
  );
  for (const setting of fixings.flatMap(([, own]) => own)) {
    if (unknowns.every(({ parameter }) => fixedValueOf(parameter, [setting]) === undefined))
      refuseSetting(setting, `There is no \`${setting.name}\`.`);
  }
}

function startOf(unroller: Unroller, states: Placed[]): Clause[] | undefined {
  const starts = declarationsOf(unroller.loaded, "start");
  // Where only beliefs change, the priors are the start.
  const isBeliefOnly = states.length === 0 && declarationsOf(unroller.loaded, "unknown").length > 0;
  if (starts.length === 0) return isBeliefOnly ? [] : undefined;
  const declared = states.filter(({ symbol, owner }) => symbol && !owner);
  const given = assigned(
    unroller,
    declared,
    starts.flatMap(({ assignments }) => assignments),
    "start",
    starts[0].span,
  );
  const first = atMostOne(
    starts.filter(({ stage }) => stage),
    "a first stage",
  )?.stage;
  const [outermost] = unroller.loaded.stages;
  if (outermost && !first)
    fail(
      "missing",
      `With stages, \`start\` begins with one, as in \`start ${outermost.name}\`.`,
      starts[0].span,
    );
  const valueOf = (state: Placed): Clause =>
    state.part === unroller.clock
      ? { node: unroller.graph.constant(0), span: starts[0].span }
      : (given[declared.indexOf(state)] ?? afterGoto(unroller, state, first!));
  return resolved(unroller, states, states.map(valueOf));
}

function setClock(unroller: Unroller, { times, span, parameters }: Clock): void {
  const variable = unroller.graph.declare({ role: "state", name: "time" });
  unroller.clock = { ...variable, key: "time", domain: times, span };
  for (const name of parameters) unroller.structural.add(name);
}

/** The unroller can turn further expressions of the model into nodes. */
interface Unrolled {
  model: Model;
  unroller: Unroller;
}

function unrolledWith(
  written: Loaded,
  path: string,
  options: BuildOptions,
  clock?: Clock,
): Unrolled {
  const loaded = flatten(written);
  const typer = new Typer(collectSymbols(loaded));
  typer.check(loaded.declarations);
  const mode = options.learning?.mode ?? declarationsOf(loaded, "learning")[0]?.mode;
  const believed =
    mode !== "none" ||
    !!options.believed ||
    // Its cells are nested draws, which are too many to integrate and easily counted.
    declarationsOf(loaded, "unknown").some(
      ({ value }) => value.kind === "call" && value.name.text === "dirichlet",
    ) ||
    declarationsOf(loaded, "state").some(({ hidden }) => hidden);
  const unroller = new Unroller(
    loaded,
    typer,
    options.settings ?? [],
    options.keepOpen ?? false,
    believed,
  );
  unroller.folded = options.structural ?? [];
  for (const name of unroller.folded) unroller.structural.add(name);
  unroller.finer = options.finer ?? [];
  unroller.lists = options.lists ?? {};
  if (clock) setClock(unroller, clock);
  checkSettings(unroller);

  const report = new Report();
  const each = <From, To>(items: From[], make: (item: From) => To | To[]): To[] =>
    items.flatMap((item) => report.attempt(() => make(item)) ?? []);
  each(declarationsOf(loaded, "set"), (symbol) => declaredDomain(unroller, symbol, symbol.span));
  const parameters = each(declarationsOf(loaded, "param"), (symbol) =>
    parameterOf(unroller, symbol, symbol.span),
  );
  const parts = partsOf(unroller, report);
  report.close();
  const unknowns = each(declarationsOf(loaded, "unknown"), (symbol) =>
    Array.from(elementsOf(unroller, symbol.indices), (element) =>
      unknownOf(unroller, symbol, element),
    ),
  );
  report.close();
  checkFixings(unroller, unknowns);

  // What nothing uses is checked too.
  const values = [
    ...declarationsOf(loaded, "random"),
    ...declarationsOf(loaded, "let").filter(({ parameters }) => !parameters),
  ];
  each(values, (symbol) =>
    Array.from(elementsOf(unroller, symbol.indices), (element) =>
      valueOfElement(unroller, symbol, element, symbol.span),
    ),
  );
  const builder = new StepBuilder(unroller, parts, report);
  const steps = (loaded.stages.length > 0 ? loaded.stages : [undefined]).map((stage) =>
    builder.build(stage)!,
  );
  const learning = report.attempt(() => learningOf(unroller))!;
  const model: Model = {
    path,
    description: loaded.description,
    units: report.attempt(() => unitsOf(loaded)),
    meanings: meaningsOf(loaded),
    indexSets: indexSetsOf(loaded),
    graph: unroller.graph,
    labels: unroller.labels,
    parameters,
    states: parts.states.map(({ part }) => part),
    actions: parts.actions.map(({ part }) => part),
    time: unroller.time,
    clock: unroller.clock,
    unknowns,
    observations: [...builder.observations.values()],
    learning: {
      ...learning,
      mode: options.learning?.mode ?? learning?.mode,
      points: options.learning?.points ?? learning?.points,
    },
    believed: unroller.graph.unseen !== 0n,
    steps,
    start: report.attempt(() => startOf(unroller, parts.states)),
    existence: each(declarationsOf(loaded, "states"), ({ condition }) =>
      clauseOf(unroller, condition),
    ),
    stops: [
      ...builder.stops.map(({ condition }) => condition.span),
      ...(clock ? [clock.span] : []),
    ],
    rewards: builder.rewards,
    policies: declarationsOf(loaded, "policy").map(({ name }) => ({
      name: name.text,
      span: name.span,
    })),
    objective: report.attempt(() => objectiveOf(unroller, builder.rewards)),
  };
  report.close();
  for (const parameter of parameters)
    parameter.structural = unroller.structural.has(parameter.name);
  checkDependencies(model, unroller.timeUse);
  return { model, unroller };
}

/** The set of a clock comes from the durations, so a model that needs one is unrolled again with it. */
export function unrolled(written: Loaded, path: string, options: BuildOptions = {}): Unrolled {
  const first = unrolledWith(written, path, options);
  const clock = clockFor(first.model, first.unroller);
  return clock ? unrolledWith(written, path, options, clock) : first;
}

export function buildModel(written: Loaded, path: string, options?: BuildOptions): Model {
  return unrolled(written, path, options).model;
}
