import { type Model, type Part, stagesOf } from "../model/model.js";
import { isExpectation } from "../model/node.js";
import { ruledDraws } from "../plan/rules.js";
import { splitName } from "../../base/values/domain.js";
import type { Planned } from "../plan/plan.js";
import type { Definition, ParameterData, PartData } from "../../runtime/mdp/definition.js";
import { functionFrom } from "../../runtime/mdp/portable.js";
import type { Parameter } from "../../base/values/parameter.js";
import { equationsBody } from "./equations.js";
import { Writer } from "./writer.js";

function partData({ name, domain, grid, within, unseen, counted }: Part): PartData {
  return {
    name,
    domain: domain.data,
    grid: grid || undefined,
    within,
    hidden: unseen || undefined,
    counted,
  };
}

function parameterData({ name, indices, within }: Parameter): ParameterData {
  return {
    name,
    indices: indices.map(({ data }) => data),
    within: "data" in within ? within.data : within,
  };
}

/** A prior and an `expected` follow their rules in the model as written too, so those are left out. */
function rulesOf(model: Model): Definition["rules"] {
  const rules = ruledDraws(model, isExpectation)
    .filter(({ variable }) => variable.role !== "unknown")
    .map(({ variable, kind, count }) => ({
      name: splitName(variable.name).name,
      rule: `${kind} ${count}`,
    }));
  const distinct = new Map(rules.map((own) => [`${own.name} ${own.rule}`, own]));
  return rules.length > 0 ? [...distinct.values()] : undefined;
}

function countingOf({ counting, states }: Model): Definition["counting"] {
  if (!counting) return undefined;
  const { units, isBounded } = counting;
  const priors = counting.priors.map(({ family, parameters }) => ({
    family,
    slots: parameters.map(({ name }) => states.findIndex((state) => state.name === name)),
    prior: parameters.map(({ value }) => value),
  }));
  return { priors, units, isBounded };
}

/** All of a definition but its equations. */
export function descriptionOf({ model, plan }: Planned): Omit<Definition, "equations"> {
  const { objective } = model;
  const open = model.parameters.filter(({ node }) => node.open);
  return {
    description: model.description,
    units: model.units,
    states: model.states.map(partData),
    actions: model.actions.map(partData),
    parameters: open.map((parameter) => ({
      ...parameterData(parameter),
      structural: parameter.structural || undefined,
    })),
    unknowns: model.unknowns.map(({ parameter, prior }) => ({
      ...parameterData(parameter),
      structural: prior.op !== "draw" || undefined,
    })),
    observations: model.observations.map(({ name, domain }) => ({ name, domain: domain?.data })),
    stages: stagesOf(model),
    clock: model.clock && model.states.indexOf(model.clock),
    learning: { mode: model.learning.mode, points: model.learning.points },
    counting: countingOf(model),
    rules: rulesOf(model),
    rewards: model.rewards,
    policies: model.policies.map(({ name }) => name),
    objective: objective && {
      direction: objective.direction,
      criterion: objective.criterion,
      reward: objective.reward,
      per: objective.per,
    },
    plan,
  };
}

/** A definition that can be run at once, without writing a module. */
export function definitionOf(planned: Planned): Definition {
  const source = equationsBody(new Writer(planned, false));
  return { ...descriptionOf(planned), source, equations: functionFrom(source) };
}
