import { splitName } from "../values/domain.js";
import { refuseSetting, type Setting } from "../values/parameter.js";
import { buildModel } from "./build.js";
import type { Loaded } from "./load.js";
import { type Clause, type Model, nodesOf } from "./model.js";
import type { Node } from "./node.js";
import { declarationsOf } from "./symbols.js";
import { fixedValueOf } from "./unroll-elements.js";

/**
 * The world in which `truth` holds. A parameter changes everywhere. An unknown is fixed everywhere
 * but inside `expected`, which remains the mean over what the manager cannot see.
 */
export function withTruth(
  loaded: Loaded,
  path: string,
  settings: Setting[],
  truth: Setting[],
): Model {
  const unknowns = declarationsOf(loaded, "unknown").map(({ name }) => name.text);
  const isFixed = (name: string): boolean =>
    settings.some((setting) => splitName(setting.name).name === name);
  const unseen = truth.filter(
    ({ name }) => unknowns.includes(splitName(name).name) && !isFixed(splitName(name).name),
  );
  const model = buildModel(loaded, path, {
    settings: [...settings, ...truth.filter((setting) => !unseen.includes(setting))],
  });

  const { graph } = model;
  const fixed = new Map<Node, Node>();
  for (const setting of unseen) {
    const values = model.unknowns.map(({ parameter }) => fixedValueOf(parameter, [setting]));
    if (values.every((value) => value === undefined))
      refuseSetting(setting, `There is no \`${setting.name}\`.`);
    values.forEach(
      (value, k) => value !== undefined && fixed.set(model.unknowns[k].node, graph.constant(value)),
    );
  }
  const roots = [
    ...nodesOf([...model.next, ...(model.start ?? []), ...model.rewards.map(({ step }) => step)]),
    ...model.unknowns.map(({ node }) => node),
  ];
  const changed = new Map(graph.substitute(roots, fixed).map((node, k) => [roots[k], node]));
  const inWorld = <Holder extends Pick<Clause, "node">>(holder: Holder): Holder => ({
    ...holder,
    node: changed.get(holder.node)!,
  });
  return {
    ...model,
    next: model.next.map(inWorld),
    start: model.start?.map(inWorld),
    rewards: model.rewards.map((reward) => ({
      ...reward,
      step: reward.step && inWorld(reward.step),
    })),
    unknowns: model.unknowns.map(inWorld),
  };
}
