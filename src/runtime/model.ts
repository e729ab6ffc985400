import { fail, type Witness } from "../diagnostics/diagnostic.js";
import { readValue, type Setting } from "../values/parameter.js";
import type { Model, Options, TrialOptions } from "./api.js";
import type { Definition } from "./definition.js";
import { evaluate } from "./evaluation/evaluate.js";
import type { Host } from "./host.js";
import { OPTION_RULES } from "./option-rules.js";
import { pointFrom } from "./point.js";
import { parameterFrom, Program } from "./program.js";
import { simulate } from "./simulation/simulate.js";
import { solve } from "./solve.js";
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

export function modelOf(definition: Definition, host: Host): Model {
  async function trial(
    options: TrialOptions<Witness, Params, string>,
    truth: Setting[],
  ): Promise<[Trial, Watch]> {
    const { program: manager, watch } = begin(definition, options);
    const world = new Program(definition, [...manager.settings, ...truth]);
    const from = options.at && pointFrom(manager, Object.entries(options.at));
    return [
      await prepareTrial(
        { manager, world, from },
        [options.policy ?? OPTIMAL].flat(),
        host,
        options,
        watch,
      ),
      watch,
    ];
  }

  return {
    description: definition.description,

    async solve(options = {}) {
      const { program, watch } = begin(definition, options);
      const solution = await solve(program, host, options, watch);
      return {
        states: solution.space.size,
        converged: solution.data.converged,
        ...(solution.headline() ?? { value: NaN, lower: NaN, upper: NaN }),
        at: (state) => solution.answer(pointFrom(program, Object.entries(state))),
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
      const [prepared, watch] = await trial(options, settingsFrom(options.truth));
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
        actionAt: (index) => (
          program.assign(x, program.actions, index),
          program.show(x, program.actions)
        ),
      };
    },
  };
}
