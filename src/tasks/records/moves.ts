// The ways in which one and the same animal can move from stage to stage, each with its own formulas.
import type { Graph } from "../../compiler/model/graph.js";
import { isStaged, type Model, nodesOf, type Part } from "../../compiler/model/model.js";
import { fixedNumber, type Node } from "../../compiler/model/node.js";

export interface Move {
  from: number;
  to: number;
  /** For each state, and then each observation that the stage makes. */
  next: Node[];
  observations: (Node | undefined)[];
  /** Whether it adds 1 to the column that counts time. */
  ticks: boolean;
}

/** A `goto` with more branches than this is followed no further. */
const MOST_BRANCHES = 200;

/** What must hold of a condition's parts, if it is to have this truth. */
function supposing(graph: Graph, condition: Node, truth: boolean): [Node, Node][] {
  const { op, args } = condition;
  // The graph has `not a` as 1 - a, `a and b` as `if a then b else 0`, and `a or b` as `if a then 1 else b`.
  const isNot = op === "subtract" && fixedNumber(args[0]) === 1;
  const settlesBoth = op === "if" && fixedNumber(args[truth ? 2 : 1]) === Number(!truth);
  const parts = isNot
    ? supposing(graph, args[1], !truth)
    : (settlesBoth ? [args[0], args[truth ? 1 : 2]] : []).flatMap((arg) =>
        supposing(graph, arg, truth),
      );
  return [[condition, graph.constant(Number(truth))], ...parts];
}

/** The formulas in each branch of the `if`s that the one at `position` begins with. */
function branchesOf(graph: Graph, formulas: Node[], position: number): Node[][] {
  const [open, done]: Node[][][] = [[formulas], []];
  for (let own = open.pop(); own && done.length < MOST_BRANCHES; own = open.pop()) {
    const { op, args } = own[position];
    if (op !== "if") done.push(own);
    else
      for (const truth of [true, false])
        open.push(graph.substitute(own, new Map(supposing(graph, args[0], truth))));
  }
  return done;
}

/**
 * With a `clock`, such as her parity, a move that does not carry it on begins another animal. `kept` holds
 * the decision that must have been taken for her to have a later record.
 */
export function movesOf(model: Model, clock: Part | undefined, kept: Map<Node, Node>): Move[] {
  const { graph, states, steps } = model;
  const clockSlot = clock ? states.indexOf(clock) : -1;
  return steps.flatMap((step, from) => {
    const observed = nodesOf(step.observations);
    const formulas = graph.substitute([...nodesOf(step.next), ...observed], kept);
    const byStage = isStaged(model) ? branchesOf(graph, formulas, 0) : [formulas];
    const hasClock = step.states.includes(clockSlot);
    return byStage
      .flatMap((own) => (hasClock ? branchesOf(graph, own, clockSlot) : [own]))
      .filter((own) => !hasClock || carriesOn(own[clockSlot], clock!))
      .map((own) => ({
        from,
        to: isStaged(model) ? (fixedNumber(own[0]) ?? -1) : 0,
        next: own.slice(0, states.length),
        observations: step.observations.map(
          (clause) => clause && own[states.length + observed.indexOf(clause.node)],
        ),
        ticks: !clock || (hasClock && own[clockSlot].variable !== clock),
      }));
  });
}

/** The last value of a clock may be written as a number, where it is held there. */
function carriesOn(next: Node, { bit, domain }: Part): boolean {
  return (next.reads & bit) !== 0n || fixedNumber(next) === domain.high;
}
