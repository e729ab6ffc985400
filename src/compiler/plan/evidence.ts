// The likelihood of what is seen after a step. Each seen quantity is discrete, or a + b * w for a
// continuous draw w of its own, whose distribution the runtime then conditions on what was seen.
import type { Distribution } from "../../base/math/distribution.js";
import type { Graph } from "../model/graph.js";
import type { Model, Step } from "../model/model.js";
import { drawsUnder, isExpectation, type Node, reachable, readsOf } from "../model/node.js";
import { isContinuousFamily, type Operation } from "../../base/math/operations.js";
import type { EvidenceGroup, EvidencePart, Quantity } from "../../runtime/mdp/definition.js";
import { conditionalsOf, type Seen } from "./conditionals.js";
import { joined } from "./groups.js";
import { alternatives, isEndless } from "./outcomes.js";
import type { Slots } from "./slots.js";
import { type Summation, summationOf } from "./summation.js";
import { stakesOf, STEPWISE } from "./stakes.js";
import type { Target } from "./usage.js";

const hasRule = ({ op }: Node): boolean => op === "nodes" || op === "quantiles";

function isContinuous(draw: Node): boolean {
  return alternatives(draw.args[0]).some((one) => hasRule(one) || isContinuousFamily(one.op));
}

/** The continuous draws that a value moves with, rather than jumps with. */
function continuousSources(root: Node): Node[] {
  const found = new Set([root]);
  for (const node of found) {
    const outcomes = (): Node[] =>
      alternatives(node.args[0]).flatMap(({ op, args }) => (op === "categorical" ? [args[0]] : []));
    const inner =
      node.op === "draw"
        ? outcomes()
        : STEPWISE.includes(node.op) || isExpectation(node)
          ? []
          : node.args;
    for (const arg of inner) found.add(arg);
  }
  return [...found]
    .filter((node) => node.op === "draw" && isContinuous(node))
    .sort((a, b) => b.id - a.id);
}

/** `root` as a + b * draw, where neither a nor b depends on the draw. */
function affineIn(graph: Graph, root: Node, draw: Node): [Node, Node] | undefined {
  const isFree = ({ reads }: Node): boolean => (reads & draw.variable!.bit) === 0n;
  const zero = graph.constant(0);
  const forms = new Map<Node, [Node, Node]>([[draw, [zero, graph.constant(1)]]]);
  for (const node of reachable([root], (inner) => isFree(inner) || inner === draw)) {
    if (isFree(node) || node === draw) continue;
    const { op, args, span } = node;
    const sums = ["add", "subtract", "negate", "list"].includes(op);
    const moving = args.map(
      (arg, k) => sums || (op === "if" ? k > 0 : op === "multiply" ? !isFree(arg) : k === 0),
    );
    const isLinear =
      sums ||
      (["multiply", "divide", "if", "element"].includes(op) &&
        args.every((arg, k) => moving[k] || isFree(arg)));
    if (!isLinear || (op === "multiply" && !moving.includes(false))) return undefined;
    const part = (side: 0 | 1): Node =>
      graph.apply(
        op as Operation,
        args.map((arg, k) => (moving[k] ? (forms.get(arg) ?? [arg, zero])[side] : arg)),
        span,
      );
    const isProductOfZero = op === "multiply" && args.some((arg) => forms.get(arg)?.[0] === zero);
    forms.set(node, [isProductOfZero ? zero : part(0), part(1)]);
  }
  return forms.get(root);
}

/**
 * The likelihood is smooth in only one draw, and has a bump for each point of the others' rules.
 * Those overlap most if that one spreads `root` most, where that can be told beforehand.
 */
function widestFirst(graph: Graph, root: Node, draws: Node[]): Node[] {
  if (draws.length < 2) return draws;
  const widths = draws.map((draw) => {
    const [slope, own] = [
      affineIn(graph, root, draw)?.[1].range,
      draw.args[0].value as Distribution,
    ];
    if (!slope) return 0;
    return own ? Math.max(-slope.low, slope.high) * (own.quantile(0.75) - own.quantile(0.25)) : NaN;
  });
  if (!widths.every(Number.isFinite)) return draws;
  return draws.toSorted((a, b) => widths[draws.indexOf(b)] - widths[draws.indexOf(a)]);
}

/** `root` with the normal draws that it adds up made one, which is exact. None may be among the `shared`. */
function withOneNormal(graph: Graph, root: Node, shared: bigint): Node {
  const familyOf = ({ args: [given] }: Node): Node => (hasRule(given) ? given.args[0] : given);
  const normals = continuousSources(root).filter(
    (draw) => familyOf(draw).op === "normal" && !(draw.variable!.bit & shared),
  );
  if (normals.length < 2) return root;
  const bits = normals.reduce((all, { variable }) => all | variable!.bit, 0n);
  const plus = (a: Node, b: Node, c: Node): Node =>
    graph.apply("add", [a, graph.apply("multiply", [b, c])]);
  let [centre, variance, count] = [root, graph.constant(0), 0];
  let last = normals[0];
  for (const draw of normals) {
    const form = affineIn(graph, centre, draw);
    const [mean, sd] = familyOf(draw).args;
    if (!form || readsOf([form[1], mean, sd]) & bits) continue;
    const spread = graph.apply("multiply", [form[1], sd]);
    [centre, variance, last] = [plus(...form, mean), plus(variance, spread, spread), draw];
    count++;
  }
  if (count < 2) return root;
  const standard = graph.apply("normal", [graph.constant(0), graph.constant(1)]);
  return plus(centre, graph.apply("sqrt", [variance]), graph.draw(last.variable!, standard));
}

function withoutRules(graph: Graph, distribution: Node): Node {
  return graph.substitute(
    [distribution],
    new Map(
      alternatives(distribution)
        .filter(hasRule)
        .map((ruled) => [ruled, ruled.args[0]]),
    ),
  )[0];
}

interface Likelihood {
  quantities: Quantity[];
  summation: Summation;
}

/** The discount is a target so that a continuous draw is integrated for it, and not only for the mean. */
function timingOf({ graph, objective }: Model, duration?: Node): Node[] {
  return duration
    ? [graph.apply("power", [objective?.discount ?? graph.constant(1), duration]), duration]
    : [];
}

/** With a `duration`, each outcome ends with the step's discount and that duration. */
function likelihoodOf(model: Model, given: Seen[], duration?: Node): Likelihood {
  const { graph, states } = model;
  const members = given.map((member) => {
    const others = given.flatMap((other) => (other === member ? [] : other.node));
    const shared = readsOf([...others, ...timingOf(model, duration)]);
    return member.hidden ? member : { ...member, node: withOneNormal(graph, member.node, shared) };
  });
  const changes = new Map<Node, (distribution: Node) => Node>();
  const parts = new Map<Node, Node[]>();
  const quantities = members.map(({ id, node, hidden }): Quantity => {
    const sources = hidden ? [] : continuousSources(node);
    const others = members.filter((other) => other.id !== id);
    const isOwn = ({ variable }: Node): boolean =>
      others.every((other) => other.hidden || !(other.node.reads & variable!.bit));
    for (const draw of widestFirst(graph, node, sources.filter(isOwn))) {
      const form = affineIn(graph, node, draw);
      if (!form) continue;
      parts.set(draw, form);
      changes.set(draw, (distribution) =>
        graph.observed(distribution, ...(parts.get(draw) as [Node, Node]), id),
      );
      const least = states[id] && stakesOf(model, states[id])?.least();
      return {
        id,
        least: least! < 1 ? least : undefined,
        continuous: true,
        entangled: others.some((other) => other.node.reads & draw.variable!.bit),
        timing: (duration && (duration.reads & draw.variable!.bit) !== 0n) || undefined,
      };
    }
    if (sources.length > 0) {
      const [{ name }] = sources;
      const why = sources.some(isOwn)
        ? `it is not of the form a + b * \`${name}\``
        : `another seen quantity reads its draw \`${name}\` too`;
      return { id, problem: why };
    }
    // A few nodes would put a threshold's probability at 0 under one hypothesis and not under another.
    const direct = hidden ? [] : reachable([node], ({ op }) => op === "draw" || op === "expected");
    for (const draw of direct.filter(({ op }) => op === "draw").filter(isContinuous)) {
      if (!changes.has(draw))
        changes.set(draw, (distribution) => withoutRules(graph, distribution));
    }
    return { id };
  });

  // A draw's new distribution may read others that change, so each waits for those.
  const replaced = new Map<Node, Node>();
  const needs = (draw: Node): Node[] =>
    drawsUnder([draw.args[0], ...(parts.get(draw) ?? [])]).filter((other) => changes.has(other));
  const change = (draw: Node): void => {
    if (replaced.has(draw)) return;
    needs(draw).forEach(change);
    if (parts.has(draw)) parts.set(draw, graph.substitute(parts.get(draw)!, replaced));
    const [distribution] = graph.substitute(draw.args, replaced);
    replaced.set(draw, graph.draw(draw.variable!, changes.get(draw)!(distribution)));
  };
  [...changes.keys()].forEach(change);
  const timing = timingOf(model, duration);
  const roots = graph.substitute([...members.map(({ node }) => node), ...timing], replaced);
  const targets = members.map(({ id, hidden }, k): Target => {
    if (id >= states.length) return { node: roots[k], isReading: true };
    const own = { node: roots[k], stakes: stakesOf(model, states[id]) };
    return hidden && states[id].grid ? { ...own, grid: states[id].domain, curved: true } : own;
  });
  const timed = roots.slice(members.length).map((node) => ({ node }));
  return { quantities, summation: summationOf(graph, [...targets, ...timed]) };
}

/** Whether the seen members settle the duration, so that it tells nothing more. */
function isImplied({ graph }: Model, duration: Node, members: Seen[]): boolean {
  const isSeen = (node: Node): boolean => members.some((one) => !one.hidden && one.node === node);
  return reachable([duration], (node) => isSeen(node) || isExpectation(node)).every(
    (node) => isSeen(node) || !graph.isRandom(node) || (node.op !== "draw" && node.args.length > 0),
  );
}

/** The likelihood of a group that decides how long the step takes. The duration is evidence too. */
function withDuration(
  model: Model,
  others: Seen[],
  duration: Seen,
): Likelihood & Pick<EvidenceGroup, "unread"> {
  if (isImplied(model, duration.node, others)) return likelihoodOf(model, others, duration.node);
  const whole = likelihoodOf(model, [...others, duration], duration.node);
  const problem = whole.quantities.findLast((quantity) => quantity.problem)?.problem;
  // The other quantities may still have a likelihood, and a passive learner needs no more.
  return problem
    ? { ...likelihoodOf(model, others, duration.node), unread: { id: duration.id, problem } }
    : whole;
}

/** The group's next states and duration as an ordinary solve takes them, if its likelihood drops a rule of theirs. */
function byRuleOf(
  model: Model,
  members: Seen[],
  { quantities, summation }: Likelihood,
  duration?: Node,
): Summation | undefined {
  const { graph, states } = model;
  if (members.some(({ hidden }) => hidden)) return undefined;
  const targets = quantities.map(({ id }): Target => {
    if (id >= states.length) return { node: graph.constant(0) };
    const { grid, domain, name } = states[id];
    const { node } = members.find((member) => member.id === id)!;
    const stakes = stakesOf(model, states[id]);
    return grid ? { node, stakes, grid: domain } : { node, stakes, member: name };
  });
  targets.push(...timingOf(model, duration).map((node) => ({ node })));
  const ruled = (roots: Node[]): bigint =>
    drawsUnder(roots)
      .filter(({ args }) => alternatives(args[0]).some(hasRule))
      .reduce((bits, { variable }) => bits | variable!.bit, 0n);
  const isDropped = (ruled(targets.map(({ node }) => node)) & ~ruled(summation.roots)) !== 0n;
  return isDropped ? summationOf(graph, targets) : undefined;
}

function bySharedDraws({ random, unseen }: Graph, members: Seen[]): Seen[][] {
  return joined(members, ({ node }) => node.reads & random & ~unseen);
}

/**
 * A group's members in independent parts, once its readings are given the next hidden states. A table of
 * moves and one of readings are then far smaller than their product. None if no reading comes apart.
 */
function partsOf(
  { graph, states }: Model,
  step: Step,
  members: Seen[],
): { members: Seen[]; readsNext?: boolean }[] {
  // A reading of a grid state sees the value itself, and not the point that it is moved to.
  const given = new Map(
    states.flatMap((state, id): [Node, Node][] => {
      const { node } = step.next[id];
      return state.unseen && !state.grid && graph.isRandom(node)
        ? [[node, graph.variable(state)]]
        : [];
    }),
  );
  const readsPresent = (node: Node): boolean =>
    !given.has(node) &&
    (isExpectation(node) || states.some((state) => state.unseen && state === node.variable));
  const readings = members
    .filter(
      ({ id, node }) =>
        id >= states.length && !reachable([node], (own) => given.has(own)).some(readsPresent),
    )
    .map((member) => ({ ...member, node: graph.substitute([member.node], given)[0] }));
  const besides = (some: Seen[]): Seen[] =>
    members.filter(({ id }) => !some.some((own) => own.id === id));
  const apart = bySharedDraws(graph, [...besides(readings), ...readings]).filter((part) =>
    part.every((member) => readings.includes(member)),
  );
  const rest = bySharedDraws(graph, besides(apart.flat()));
  if (apart.length === 0 || rest.length === 0) return [];
  return [
    ...rest.map((members) => ({ members })),
    ...apart.map((members) => ({ members, readsNext: true })),
  ];
}

interface Part {
  part: Omit<EvidencePart, "number">;
  summation: Summation;
}

function groupsOf(
  model: Model,
  step: Step,
  slots: Slots,
  isForRecords: boolean,
): {
  group: EvidenceGroup;
  summation: Summation;
  byRule?: Summation;
  parts: Part[];
  conditionals: Part[];
}[] {
  const { graph, states, steps } = model;
  const all: Seen[] = [
    ...step.next.map(({ node }, id) => ({ id, node, hidden: !!states[id].unseen })),
    ...step.observations.flatMap((clause, k) =>
      clause ? [{ id: states.length + k, node: clause.node, hidden: false }] : [],
    ),
  ];
  const duration: Seen = {
    id: states.length + step.observations.length,
    node: step.duration.node,
    hidden: false,
  };
  const readsIn = (members: Seen[]): bigint => readsOf(members.map(({ node }) => node));
  const isInformative = (members: Seen[]): boolean =>
    (readsIn(members) & graph.unseen) !== 0n || members.some(({ hidden }) => hidden);
  const described = (members: Seen[]): Omit<EvidenceGroup, "quantities"> => ({
    stage: steps.indexOf(step),
    parents: slots.of(readsIn(members)),
    unknowns: model.unknowns.flatMap(({ variable }, k) =>
      readsIn(members) & variable.bit ? k : [],
    ),
    informative: isInformative(members),
    hasTail:
      drawsUnder(members.flatMap(({ id, node }) => (id >= states.length ? node : []))).some(
        (draw) => isEndless(draw) || isContinuous(draw),
      ) || undefined,
  });
  const timed = bySharedDraws(graph, [...all, duration]);
  const teaches = timed.some((members) => members.includes(duration) && isInformative(members));
  return (teaches ? timed : bySharedDraws(graph, all)).map((members) => {
    const others = members.filter((member) => member !== duration);
    const lasts = others.length < members.length;
    const { summation, ...likelihood } = lasts
      ? withDuration(model, others, duration)
      : likelihoodOf(model, members);
    const group = { ...described(members), ...likelihood, lasts: lasts || undefined };
    const timing = lasts ? duration.node : undefined;
    const byRule = group.informative
      ? byRuleOf(model, members, { ...group, summation }, timing)
      : undefined;
    const partOf = ({ members, ...fields }: { members: Seen[] }): Part => {
      const { quantities, summation } = likelihoodOf(model, members);
      return { part: { ...described(members), quantities, ...fields }, summation };
    };
    // A record of any other number may have lost digits that the model's comparisons would miss.
    const isExact = ({ id, hidden, node }: Seen): boolean =>
      !hidden &&
      node.range.whole &&
      !states[id]?.grid &&
      group.quantities.some((own) => own.id === id && !own.continuous && !own.problem);
    const parts = (lasts ? [] : partsOf(model, step, members)).map(partOf);
    const conditionals =
      isForRecords && !lasts ? conditionalsOf(model, members, isExact).map(partOf) : [];
    return { group, summation, byRule, parts, conditionals };
  });
}

/** The groups of all stages, and the summations of `Equations.evidence`. */
export function evidenceOf(
  model: Model,
  slots: Slots,
  isForRecords: boolean,
): { groups: EvidenceGroup[]; summations: Summation[] } {
  const all = model.steps.flatMap((step) => groupsOf(model, step, slots, isForRecords));
  const summations = all.map(({ summation }) => summation);
  const numberOf = (summation: Summation): number => summations.push(summation) - 1;
  const numbered = (parts: Part[]): EvidencePart[] | undefined =>
    parts.length > 0
      ? parts.map(({ part, summation }) => ({ ...part, number: numberOf(summation) }))
      : undefined;
  const groups = all.map(({ group, byRule, parts, conditionals }) => ({
    ...group,
    byRule: byRule && numberOf(byRule),
    parts: numbered(parts),
    conditionals: numbered(conditionals),
  }));
  return { groups, summations };
}
