import { fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import { readValue, type Setting } from "../../base/values/parameter.js";
import type { Model, Options, PolicyFunction, Saved, TrialOptions } from "./api.js";
import type { Weights } from "../mdp/belief-space.js";
import { reweighedBy, situationFrom } from "../beliefs/marginals.js";
import type { Definition } from "../mdp/definition.js";
import { headlineOf, solveChecked } from "../checking/solve.js";
import { stopAt } from "../mdp/formulas.js";
import type { Host } from "../context/host.js";
import { requireNumbers } from "../../base/values/option-rules.js";
import { firstWeights } from "../mdp/situation.js";
import { foundDecider } from "../policies/found/found.js";
import type { PolicyData } from "../policies/policies.js";
import { parameterFrom, Program } from "../mdp/program.js";
import { checkedPolicy } from "../search/saved.js";
import type { SolveSettings } from "../solving/solve.js";
import { answerAt, solveModel, valuesOf } from "../planning/solved-model.js";
import { StateSpace } from "../mdp/state-space.js";
import { transitionsOf } from "./transitions.js";
import type { Setup, Trial } from "../simulation/trial.js";
import { finished, Interrupted, ProgressMonitor } from "../context/progress.js";
import { functionPolicy } from "../policies/function.js";
import { Episodes } from "../simulation/environment.js";
import { telling, type Told } from "./faults.js";

type Params = Record<string, unknown>;

export function settingsFrom(params: Params = {}): Setting[] {
  return Object.entries(params).flatMap(([name, value]) =>
    value === undefined ? [] : [{ name, value }],
  );
}

function begin(
  definition: Definition,
  options: Options<Params>,
): { program: Program; monitor: ProgressMonitor } {
  requireNumbers(options);
  return {
    program: new Program(definition, settingsFrom(options.params)),
    monitor: new ProgressMonitor(options),
  };
}

/** The weights that `beliefs` puts in place of the priors. */
function weightsFrom(program: Program, { beliefs }: Options<Params>): Weights | undefined {
  return beliefs && reweighedBy(program, Object.entries(beliefs), firstWeights(program));
}

/** `fingerprint` is the hash of the model as compiled, which a saved policy must have been found for. */
export function modelOf(
  definition: Definition,
  host: Host,
  fingerprint?: string,
  told: Told = (fault) => fault,
): Model {
  function found(saved: Saved, { settings }: Program): PolicyData & { kind: "found" } {
    const { method, model, policy } = checkedPolicy(saved, "The policy");
    if (model.hash !== fingerprint || settings.length > 0)
      fail(
        "saved",
        "The policy was found for another model, or for other parameters. Compile the model with the options that the search had, and give no `params`; to try it in a world that differs, use `truth`.",
      );
    return { name: method, kind: "found", found: policy };
  }

  function setupOf(
    manager: Program,
    options: Omit<TrialOptions<Witness, Params, never>, "policy">,
    truth: Setting[],
  ): Setup {
    const world =
      truth.length > 0
        ? new Program(definition, [...manager.settings, ...truth], manager.beliefs)
        : manager;
    const believed = weightsFrom(manager, options);
    const at = options.at && situationFrom(manager, Object.entries(options.at), believed);
    return {
      manager,
      world,
      from: at?.x,
      weights: manager.plan.beliefs && (at?.weights ?? believed),
    };
  }

  async function trial(
    options: TrialOptions<Witness, Params, string | PolicyFunction>,
    truth: Setting[],
    settings: SolveSettings = options,
  ): Promise<[Trial, ProgressMonitor]> {
    const { program: manager, monitor } = begin(definition, options);
    const { OPTIMAL, prepareTrial } = await import("../simulation/trial.js");
    const asked = [options.policy ?? OPTIMAL].flat().map((policy) => {
      if (typeof policy === "function") return functionPolicy(policy);
      return typeof policy === "string" ? policy : found(policy, manager);
    });
    const setup = setupOf(manager, options, truth);
    return [await prepareTrial(setup, asked, host, settings, monitor), monitor];
  }

  /** The values that `truth` gives the unknowns, NaN where it gives none; and its other settings. */
  function truthsFrom(truth: Params | undefined): [truths: number[], others: Setting[]] {
    const given = settingsFrom(truth);
    const free = definition.unknowns.filter(({ structural }) => !structural);
    const truths = definition.unknowns.map((unknown) => {
      const setting = free.includes(unknown)
        ? given.find(({ name }) => name === unknown.name)
        : undefined;
      return setting ? readValue(parameterFrom(unknown), setting, setting.value) : NaN;
    });
    return [truths, given.filter(({ name }) => !free.some((unknown) => unknown.name === name))];
  }

  const model: Model = {
    description: definition.description,

    async solve(options = {}) {
      const { program, monitor } = begin(definition, options);
      const weights = weightsFrom(program, options);
      const asked = [options.at ?? []]
        .flat()
        .map((state) => situationFrom(program, Object.entries(state), weights));
      const solved = await solveChecked(program, asked, weights, host, options, monitor);
      const { value, lower, upper, error, discretised } = headlineOf(solved);
      return {
        states: solved.strategy.space.size,
        converged: solved.converged,
        constraints: valuesOf(solved)?.constrained?.limits,
        value: value ?? NaN,
        lower: lower ?? NaN,
        upper: upper ?? NaN,
        error,
        discretised,
        asWritten: solved.check.asWritten,
        diagnostics: solved.check.diagnostics,
        at: (state) => answerAt(solved, situationFrom(program, Object.entries(state), weights)),
        async policy() {
          const [{ isListable, policyRows }, { columnsOf }] = await Promise.all([
            import("../listing/policy.js"),
            import("../listing/rows.js"),
          ]);
          const onGrid = definition.learning.points !== undefined;
          if (isListable(solved, onGrid)) return columnsOf(await policyRows(solved, onGrid));
          const anew = new ProgressMonitor(options);
          const whole =
            program.criterion === "horizon" || onGrid
              ? await solveModel(program, asked, weights, host, { ...options, times: "all" }, anew)
              : solved;
          const rows = await policyRows(whole, onGrid);
          if (solved.manager.converged && !whole.manager.converged) throw new Interrupted();
          return columnsOf(rows);
        },
      };
    },

    async simulate(options = {}) {
      const [truths, others] = truthsFrom(options.truth);
      const [prepared, monitor] = await trial(options, others);
      const { simulate } = await import("../simulation/simulate.js");
      return (await simulate(prepared, host, { ...options, truths, settles: true }, monitor))
        .simulation;
    },

    async evaluate(options = {}) {
      const [prepared, monitor] = await trial(options, settingsFrom(options.truth), {
        ...options,
        onGrid: true,
      });
      const { evaluateChecked } = await import("../checking/evaluate.js");
      const { evaluation, checks } = await evaluateChecked(prepared, host, options, monitor);
      evaluation.diagnostics.push(...checks.flatMap(({ diagnostics }) => diagnostics));
      return evaluation;
    },

    environment(options = {}) {
      const [truths, others] = truthsFrom(options.truth);
      const setup = setupOf(begin(definition, options).program, options, others);
      return new Episodes(setup, { truths, learns: options.learns, told });
    },

    policy(saved) {
      const program = new Program(definition);
      const decider = foundDecider(program, found(saved, program).found);
      return {
        at(state) {
          const { x, weights } = situationFrom(program, Object.entries(state));
          if (x[program.timeSlot] >= program.horizon || stopAt(program.at(weights), x) >= 0)
            return { action: null };
          if (decider.decide(x, weights) < 0) throw decider.fault(x, weights);
          return { action: program.show(x, program.actions) };
        },
      };
    },

    transitions({ params, time = 0 } = {}) {
      const { program } = begin(definition, { params });
      const transitions = transitionsOf(program, time, host);
      const space = finished(StateSpace.listed(program));
      const x = program.point();
      return {
        ...transitions,
        stateAt: (index) => {
          space.assign(x, index);
          return program.show(x, program.states);
        },
        actionAt: (index, state = 0) => {
          space.assign(x, state);
          program.decide(x, index);
          return program.show(x, program.actions);
        },
      };
    },
  };
  return telling(model, told);
}
