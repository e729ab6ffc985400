// Which policy and which of its parameters `genetic` and `annealing` vary.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { listed, quoted, suggestion } from "../../base/diagnostics/wording.js";
import { clausesOf, type Model, type ModelParameter, nodesOf } from "../../compiler/model/model.js";
import { type Node, reachable } from "../../compiler/model/node.js";
import type { Encoding, Gene } from "../../runtime/search/genes.js";
import { Domain, splitName } from "../../base/values/domain.js";
import { elementCount, nameOfElement, type Setting } from "../../base/values/parameter.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { readVary, type Varied } from "../../compiler/vary.js";

/** The policy that was named, or else the model's only one. */
export function namedPolicy({ policies }: Model, name?: string): string | undefined {
  const names = policies.map((policy) => policy.name);
  if (name === undefined || names.includes(name))
    return name ?? (names.length === 1 ? names[0] : undefined);
  const hint = suggestion(name, names) || (names.length > 0 ? ` It has ${listed(names)}.` : "");
  return fail("usage", `The model has no policy \`${name}\`.${hint}`);
}

/** The parameters that a policy reads, and those of them that the world does not. */
function parametersOf(
  compiled: Compiled,
  policy: string,
): Record<"read" | "own", ModelParameter[]> {
  const { model } = compiled.recompile({ keepOpen: true });
  const { steps, start = [], existence, unknowns, objective } = model;
  const position = model.policies.findIndex(({ name }) => name === policy);
  const inPolicy = new Set(reachable(nodesOf(steps.flatMap(({ policies }) => policies[position]))));
  const world: Node[] = [
    ...nodesOf([
      ...steps.flatMap((step) => clausesOf({ ...step, policies: [] })),
      ...start,
      ...existence,
    ]),
    ...unknowns.map(({ prior }) => prior),
    objective!.discount,
    objective!.horizon,
  ];
  const inWorld = new Set(reachable(world));
  const read = model.parameters.filter(({ node }) => inPolicy.has(node));
  return { read, own: read.filter(({ node, structural }) => !inWorld.has(node) && !structural) };
}

/** Where the model leaves an end open, it is twice the parameter's own size away. */
function geneOf({ extent, parameter: { within } }: Varied, code: number): Gene {
  if (!Array.isArray(extent)) {
    const [present, reach] = [
      Math.max(extent.low, Math.min(extent.high, Number.isFinite(code) ? code : 0)),
      2 * Math.abs(code) || 1,
    ];
    const end = (bound: number): number =>
      Number.isFinite(bound) ? bound : present + Math.sign(bound) * (reach < Infinity ? reach : 1);
    return { low: end(extent.low), high: end(extent.high), kind: "real", first: present };
  }
  const first = Math.max(0, extent.indexOf(within instanceof Domain ? within.show(code) : code));
  return {
    low: 0,
    high: extent.length - 1,
    kind: typeof extent[0] === "string" ? "label" : "ordered",
    first,
  };
}

/** There is no tuning where nothing was asked for, and the model's only policy has nothing to vary. */
export function tuningOf(
  compiled: Compiled,
  settings: Setting[],
  asked: { policy?: string; vary?: string[] },
): Encoding | undefined {
  const policy = namedPolicy(compiled.model, asked.policy);
  const names = compiled.model.policies.map(({ name }) => name);
  if (policy === undefined && (asked.vary || names.length > 1))
    fail(
      "usage",
      names.length > 1
        ? `Say which policy to tune with ${option("policy")}: ${listed(names, "or")}. Or use ${option("schedule")}.`
        : `${option("vary")} tunes the parameters of a \`policy\`, and the model has none. Write one, or leave ${option("vary")} out to search over schedules.`,
    );
  if (policy === undefined) return undefined;
  const { read, own } = parametersOf(compiled, policy);
  const readable = read.filter(({ structural }) => !structural).map(({ name }) => name);
  if (!asked.vary && own.length === 0 && asked.policy === undefined) return undefined;
  if (!asked.vary && own.length === 0)
    fail(
      "method",
      `The policy \`${policy}\` has no \`param\` of its own to tune. ${readable.length > 0 ? `Name one that it reads with ${option("vary")}: ${listed(readable, "or")}.` : `Give it one, or use ${option("schedule")}.`}`,
    );

  const elements = new Map<string, { gene: Gene; varied: Varied }>();
  for (const text of asked.vary ?? own.map(({ name }) => name)) {
    const varied = readVary(compiled, settings, text);
    const { name } = splitName(varied.name);
    if (!readable.includes(name))
      fail(
        "usage",
        `\`${name}\` cannot be tuned, since ${varied.isUnknown ? "it is an unknown" : read.some((other) => other.name === name) ? "it shapes a set or a quadrature" : `the policy \`${policy}\` does not read it`}.${readable.length > 0 ? ` Vary ${listed(readable.map(quoted), "or")}.` : ""}`,
      );
    const parameter = read.find((other) => other.name === name)!;
    for (let offset = 0; offset < elementCount(parameter.indices); offset++) {
      const element = nameOfElement(parameter, offset);
      const code = (parameter.node.value as ArrayLike<number>)[offset];
      if ([name, element].includes(varied.name))
        elements.set(element, { gene: geneOf(varied, code), varied });
    }
  }
  const parameters = [...elements].map(([name, { varied }]) => ({
    name,
    members: Array.isArray(varied.extent) ? varied.extent : undefined,
  }));
  return { genes: [...elements.values()].map(({ gene }) => gene), tuning: { policy, parameters } };
}
