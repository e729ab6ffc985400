import { fail, type Witness } from "../diagnostics/diagnostic.js";
import { readValue, type Setting } from "../values/parameter.js";
import type { Model, Options, TrialOptions } from "./api.js";
import type { Weights } from "./beliefs/beliefs.js";
import { firstWeights, reweighedBy, situationFrom } from "./beliefs/situation.js";
import type { Definition } from "./definition.js";
import { evaluate } from "./evaluation/evaluate.js";
import type { Host } from "./host.js";
import { OPTION_RULES } from "./option-rules.js";

import { parameterFrom, Program } from "./program.js";
import { simulate } from "./simulation/simulate.js";
import type { SolveSettings } from "./solve.js";
import { answerAt, solveModel, stateCountOf } from "./solved-model.js";
import { StateSpace } from "./state-space.js";
import { transitionsOf } from "./transitions.js";
import { OPTIMAL, prepareTrial, type Trial } from "./trial.js";
import { finished, Watch } from "./watch.js";

type Params = Record<string, unknown>;

export function settingsFrom(params: Params = {}): Setting[] {
  return Object.entries(params).flatMap(([name, value]) =>
    value === undefined ? [] : [{ name, value }],
  );
}

function begin(
  definition: Definition,
  options: Options<Params>,
): { program: Program; watch: Watch } {
  for (const [name, { rule, holds }] of Object.entries(OPTION_RULES)) {
    const value = (options as Params)[name];
    if (value !== undefined && !(typeof value === "number" && holds(value)))
      fail("usage", `\`${name}\` must be ${rule}.`);
  }
  return {
    program: new Program(definition, settingsFrom(options.params)),
    watch: new Watch(options),
  };
}

/** The weights that `beliefs` puts in place of the priors. */
function weightsFrom(program: Program, { beliefs }: Options<Params>): Weights | undefined {
  return beliefs && reweighedBy(program, Object.entries(beliefs), firstWeights(program));
}

export function modelOf(definition: Definition, host: Host): Model {
  async function trial(
    options: TrialOptions<Witness, Params, string>,
    truth: Setting[],
    settings: SolveSettings = options,
  ): Promise<[Trial, Watch]> {
    const { program: manager, watch } = begin(definition, options);
    const world =
      truth.length > 0
        ? new Program(definition, [...manager.settings, ...truth], manager.beliefs)
        : manager;
    const believed = weightsFrom(manager, options);
    const at = options.at && situationFrom(manager, Object.entries(options.at), believed);
    const setup = {
      manager,
      world,
      from: at?.x,
      weights: manager.plan.beliefs && (at?.weights ?? believed),
    };
    return [
      await prepareTrial(setup, [options.policy ?? OPTIMAL].flat(), host, settings, watch),
      watch,
    ];
  }

  return {
    description: definition.description,

    async solve(options = {}) {
      const { program, watch } = begin(definition, options);
      const weights = weightsFrom(program, options);
      const solved = await solveModel(program, [], weights, host, options, watch);
      return {
        states: stateCountOf(solved),
        converged: solved.manager.converged,
        ...(solved.headline ?? { value: NaN, lower: NaN, upper: NaN }),
        at: (state) => answerAt(solved, situationFrom(program, Object.entries(state), weights)),
      };
    },

    async simulate(options = {}) {
      const given = settingsFrom(options.truth);
      const free = definition.unknowns.filter(({ structural }) => !structural);
      const truths = definition.unknowns.map((unknown) => {
        const setting = free.includes(unknown)
          ? given.find(({ name }) => name === unknown.name)
          : undefined;
        return setting ? readValue(parameterFrom(unknown), setting, setting.value) : NaN;
      });
      const [prepared, watch] = await trial(
        options,
        given.filter(({ name }) => !free.some((unknown) => unknown.name === name)),
      );
      return (await simulate(prepared, host, { ...options, truths }, watch)).simulation;
    },

    async evaluate(options = {}) {
      const [prepared, watch] = await trial(options, settingsFrom(options.truth), {
        ...options,
        onGrid: true,
      });
      return evaluate(prepared, host, options, watch);
    },

    transitions({ params, time = 0 } = {}) {
      const { program } = begin(definition, { params });
      const transitions = transitionsOf(program, time, host);
      const space = finished(StateSpace.listed(program));
      const x = program.point();
      return {
        ...transitions,
        stateAt: (index) => (space.assign(x, index), program.show(x, program.states)),
        actionAt: (index, state = 0) => (
          space.assign(x, state),
          program.decide(x, index),
          program.show(x, program.actions)
        ),
      };
    },
  };
}
