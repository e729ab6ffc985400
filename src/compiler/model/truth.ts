import { splitName } from "../../base/values/domain.js";
import { refuseSetting, type Setting } from "../../base/values/parameter.js";
import { buildModel, type BuildOptions } from "./build.js";
import { withCounts } from "./counting.js";
import type { Loaded } from "./load.js";
import { mapStep, type Model, nodesOf } from "./model.js";
import type { Node } from "./node.js";
import { declarationsOf } from "./symbols.js";
import { fixedValueOf } from "./unroll-unknowns.js";

/**
 * The world in which `truth` holds. A parameter changes everywhere. An unknown is fixed everywhere
 * but inside `expected`, which remains the mean over what the manager cannot see.
 */
export function withTruth(
  loaded: Loaded,
  path: string,
  options: BuildOptions,
  truth: Setting[],
): Model {
  const { settings = [] } = options;
  const unknowns = declarationsOf(loaded, "unknown").map(({ name }) => name.text);
  const isFixed = (name: string): boolean =>
    settings.some((setting) => splitName(setting.name).name === name);
  const unseen = truth.filter(
    ({ name }) => unknowns.includes(splitName(name).name) && !isFixed(splitName(name).name),
  );
  const written = buildModel(loaded, path, {
    ...options,
    settings: [...settings, ...truth.filter((setting) => !unseen.includes(setting))],
  });

  const { graph } = written;
  const fixed = new Map<Node, Node>();
  for (const setting of unseen) {
    const values = written.unknowns.map(({ parameter }) => fixedValueOf(parameter, [setting]));
    if (values.every((value) => value === undefined))
      refuseSetting(setting, `There is no \`${setting.name}\`.`);
    written.unknowns.forEach(({ node, prior }, k) => {
      if (values[k] !== undefined)
        fixed.set(node, graph.constant(values[k])).set(prior, graph.constant(values[k]));
    });
  }
  const model = withCounts(written, options.posterior, fixed);
  const inWorld = (nodes: Node[]): Node[] => graph.substitute(nodes, fixed);
  const start = inWorld(nodesOf(model.start ?? []));
  return {
    ...model,
    steps: model.steps.map((step) => mapStep(step, inWorld)),
    start: model.start?.map(({ span }, k) => ({ node: start[k], span })),
    unknowns: model.unknowns.map((unknown) => ({
      ...unknown,
      prior: inWorld([unknown.prior])[0],
      node: inWorld([unknown.node])[0],
    })),
  };
}
