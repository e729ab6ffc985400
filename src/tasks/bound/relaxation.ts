// From a model to its parts, with their rows, their own rewards and the couplings between them.
import { type Node, reachable } from "../../compiler/model/node.js";
import { type Range, rangeOf, rangeOfValue } from "../../base/math/range.js";
import type { Planned } from "../../compiler/plan/plan.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { FactorRow } from "../../runtime/mdp/row.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { rangeFinder } from "./ranges.js";
import type { CouplingConstraint } from "./lagrangian.js";
import { type Part, Parts } from "./parts.js";
import { regimesOf, splitOf } from "./regimes.js";
import { type Table, Tabulator } from "./tables.js";
import { type Coupling, type Sum, Terms } from "./terms.js";
import { Unprovable } from "./unprovable.js";

export interface Piece {
  table: Table;
  /** Its own reward by pair, and by state its value at the horizon and its chance at the start. */
  base: Float64Array;
  last: Float64Array;
  start: Float64Array;
}

/** All amounts have the sign that is maximised. */
export interface Relaxation {
  tabulator: Tabulator;
  cuts: Node[];
  pieces: Piece[];
  constraints: CouplingConstraint[];
  /** What no part holds: of a step's reward, and at most of the terminal one. */
  constant: number;
  lastConstant: number;
  mostTerminal: number;
}

/** What is undefined lies in a branch that is not taken, so any number will do for it. */
function amountsOf({ local }: Sum, { part, amounts }: Table): Float64Array | undefined {
  const values = amounts.get(local.get(part)!);
  if (values?.some((value) => Math.abs(value) === Infinity))
    throw new Unprovable("a term that ties the parts together can be infinite");
  return values?.map((value) => value || 0);
}

/** The conditions that `and` and `all` join, so that each can go to its own part. */
function conjunctsOf(condition: Node): Node[] {
  const isAnd = ({ op, args }: Node): boolean => op === "if" && args[2].value === 0;
  return reachable([condition], (node) => !isAnd(node)).filter(
    (node) => !isAnd(node) && node.value === undefined,
  );
}

function constraintOf(
  coupling: Coupling,
  split: Sum | undefined,
  pieces: Piece[],
): CouplingConstraint {
  const members: CouplingConstraint["members"] = new Map();
  for (const { table, start } of pieces) {
    const [carried, added] = [coupling.carrier, split].map((sum) => sum && amountsOf(sum, table));
    const count = table.choices.length;
    const centre = added?.reduce(
      (sum, amount, pair) => sum + (amount * start[Math.floor(pair / count)]) / count,
      0,
    );
    if (carried || added) members.set(table, { carried, added, centre: centre ?? 0 });
  }
  const rangeOfTotal = (total: Sum): Range =>
    [...members].reduce((range, [{ steerRow }, { carried, added }]) => {
      const own = (total === split ? added : carried)?.filter((_, pair) => steerRow[pair] >= 0);
      return own?.length ? rangeOf("add", [range, rangeOfValue(own)], 0) : range;
    }, rangeOfValue(total.constant));
  const { low, high } = split ? rangeOfTotal(split) : rangeOfValue(0);
  return {
    regimes: regimesOf(coupling, split, rangeOfTotal),
    members,
    carried: coupling.carrier?.constant ?? 0,
    added: split?.constant ?? 0,
    unit: (high - low) / 16 || 1,
  };
}

export async function relaxationOf(
  planned: Planned,
  original: Program,
  starts: [Point, number][],
  mostStates: number,
  monitor: ProgressMonitor,
): Promise<Relaxation> {
  const {
    model,
    formulas: [{ means, terminals, step }],
  } = planned;
  const { graph, objective } = model;
  const parts = new Parts(model, planned.slots, mostStates);
  const terms = new Terms(parts);
  const signed = (node: Node): Node =>
    objective!.direction === "minimize" ? graph.apply("negate", [node]) : node;
  const reward = terms.sumOf(terms.byDifferences(signed(means[objective!.reward])));
  const terminal = terms.sumOf(signed(terminals[objective!.reward]));
  const conditions = [
    ...step.requirements.flatMap(({ node }) => conjunctsOf(node)),
    ...parts.cuts.map(({ node, variable }) =>
      graph.apply("equal", [graph.variable(variable), node]),
    ),
  ];
  const couplings = [
    ...reward.others.map(([node, weight]) => terms.couplingOf(node, weight)),
    ...conditions
      .filter((node) => node.value === undefined && !parts.homeOf(node))
      .map((node) => terms.requirementOf(terms.byDifferences(node))),
  ];
  const splits = couplings.map(splitOf);
  const sums = [reward, ...couplings.map(({ carrier }) => carrier), ...splits];
  const wanted = parts.list.map((part) => ({
    amounts: sums.flatMap((sum) => sum?.local.get(part) ?? []),
    conditions: conditions.filter(({ reads }) => (reads & ~part.scope) === 0n),
  }));
  const isOwn = ([{ own }, { reads }]: [Part, Node]): boolean =>
    (reads & ~own & ~model.time.bit) === 0n;
  const ends = new Map([...terminal.local].filter(isOwn));
  const cuts = parts.cuts.map(({ node }) => node);
  const tabulator = new Tabulator(planned, original, parts, wanted, [...cuts, ...ends.values()]);
  const { program } = tabulator;

  const pieces = (await tabulator.tables(monitor)).map((table): Piece => {
    const { part, states, size, steerRow } = table;
    const base = table.amounts.get(reward.local.get(part)!) ?? new Float64Array(steerRow.length);
    for (let pair = 0; pair < base.length; pair++)
      if (!Number.isFinite(base[pair])) steerRow[pair] = -1;
    const x = program.point(program.horizon);
    const end =
      program.criterion === "horizon" && ends.has(part) && tabulator.formula(ends.get(part)!);
    const last = Float64Array.from({ length: size }, (_, state) => {
      if (!end) return 0;
      program.assign(x, states, state);
      return end(x) || 0;
    });
    const corners = new FactorRow(
      states.map((slot) => program.slots[slot]),
      [],
    );
    for (const [point, chance] of starts)
      corners.addAll(
        chance,
        states.map((slot) => point[slot]),
      );
    const start = new Float64Array(size);
    for (let k = 0; k < corners.count; k++) start[corners.index[k]] = corners.weight[k];
    return { table, base, last, start };
  });
  const most = (node: Node, weight = 1): number =>
    rangeFinder(graph.apply("multiply", [graph.constant(weight), node]))().high;
  const rest = [
    ...terminal.others,
    ...[...terminal.local]
      .filter((entry) => !isOwn(entry))
      .map(([, node]): [Node, number] => [node, 1]),
  ];
  return {
    tabulator,
    cuts,
    pieces,
    constraints: couplings.flatMap((coupling, k) =>
      coupling.isRequirement && !splits[k] ? [] : constraintOf(coupling, splits[k], pieces),
    ),
    constant: reward.constant,
    lastConstant: rest.reduce((sum, [node, weight]) => sum + most(node, weight), terminal.constant),
    mostTerminal: most(terminal.node),
  };
}
