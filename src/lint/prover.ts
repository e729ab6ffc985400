// Whether a condition can hold, by interval branch and bound (Moore, 1966). A box of values of the
// variables and draws is dropped if the condition is false throughout it, and else halved. The
// search ends at a box where it is true throughout, when no box is left, or when the budget is spent.
import type { Witness } from "../base/diagnostics/diagnostic.js";
import type { Model } from "../compiler/model/model.js";
import { isExpectation, type Node, reachable } from "../compiler/model/node.js";
import type { Domain } from "../base/values/domain.js";
import { fold } from "../compiler/intervals/fold.js";
import { branchesOf, type Ranges, rangesWithin, wholeBox } from "../compiler/intervals/numeric.js";
import type { Interval } from "../base/math/range.js";

/** Nodes evaluated for one condition, and for all of a model's. */
const BUDGET = 4e4;
const WHOLE_BUDGET = 4e5;

/** Each variable or draw that has been halved, and how often. */
type Box = Map<Node, Interval & { cuts: number }>;

function membersOf({ variable }: Node): Domain | undefined {
  return variable!.grid ? undefined : variable!.domain;
}

/** The greatest value of the lower half, and the least of the upper. */
function cut(node: Node, { low, high }: Interval): [number, number] {
  const finite = [low, high].find(Number.isFinite) ?? 0;
  const reach = (1 + Math.abs(finite)) * Math.sign(low + high || 0);
  const middle = Number.isFinite(high - low) ? low + (high - low) / 2 : finite + reach;
  const members = membersOf(node);
  if (members) {
    const rank = members.cell(middle);
    const sorted = members.step === 0 ? members.values.toSorted() : undefined;
    return sorted ? [sorted[rank], sorted[rank + 1]] : [members.at(rank), members.at(rank + 1)];
  }
  if (node.range.whole) return [Math.floor(middle), Math.floor(middle) + 1];
  return middle === low || middle === high ? [low, high] : [middle, middle];
}

export class Prover {
  private left = WHOLE_BUDGET;

  /** A parameter that `isFree` may have any value that it is allowed; the others keep theirs. */
  constructor(
    private readonly model: Model,
    private readonly isFree: (parameter: string) => boolean,
  ) {}

  /** True only if that is proved. */
  never(condition: Node): boolean {
    return this.search(condition) === "never";
  }

  /** States and actions at which the condition is certain to hold, if some can be found. */
  witness(condition: Node): Witness | undefined {
    const found = this.search(condition);
    return typeof found === "object" ? found : undefined;
  }

  private widest(node: Node): Interval {
    const { time, objective } = this.model;
    if (node.variable === time)
      return { low: 0, high: Number(objective?.horizon.value ?? Infinity) };
    return membersOf(node) ?? wholeBox(node);
  }

  private varyingUnder(condition: Node): Node[] {
    const varying = new Set<Node>();
    const isLeaf = (node: Node): boolean =>
      isExpectation(node) || node.op === "parameter" || (node.reads === 0n && !node.open);
    for (const node of reachable([condition], isLeaf)) {
      const varies =
        node.op === "parameter"
          ? this.isFree(node.name!)
          : node.value === undefined || node.args.some((arg) => varying.has(arg));
      if (varies) varying.add(node);
    }
    return [...varying];
  }

  /** Of the variables and draws that leave the condition open, the one halved least. */
  private nextToCut(condition: Node, intervals: Ranges, box: Box): Node | undefined {
    const open = new Set([condition]);
    let best: Node | undefined;
    for (const node of open) {
      const { low, high } = intervals.of(node);
      if (node.value !== undefined || isExpectation(node)) continue;
      if (low === high && !["list", "draw"].includes(node.op)) continue;
      const cuts = (one: Node): number => box.get(one)?.cuts ?? 0;
      if (node.variable && low < high && (!best || cuts(node) < cuts(best))) best = node;
      const used = node.op === "if" ? [node.args[0], ...branchesOf(node, intervals)] : node.args;
      for (const arg of used) open.add(arg);
    }
    return best;
  }

  private search(condition: Node): "never" | "perhaps" | Witness {
    if (this.left <= 0) return "perhaps";
    const varying = this.varyingUnder(condition);
    const boxes: Box[] = [new Map()];
    for (let spent = 0; boxes.length > 0; spent += varying.length) {
      if (spent > BUDGET) return "perhaps";
      this.left -= varying.length;
      const box = boxes.pop()!;
      const intervals = fold(
        varying,
        rangesWithin((node) => box.get(node) ?? this.widest(node)),
      );
      const { low, high } = intervals.of(condition);
      if (high < 1) continue;
      if (low === 1) {
        const parts = varying.filter(({ variable }) => /state|action/.test(variable?.role ?? ""));
        return Object.fromEntries(
          parts.map((part) => [part.name, part.variable!.domain!.show(intervals.of(part).low)]),
        );
      }
      const node = this.nextToCut(condition, intervals, box);
      if (!node) return "perhaps";
      const whole = intervals.of(node);
      const [below, above] = cut(node, whole);
      const cuts = (box.get(node)?.cuts ?? 0) + 1;
      boxes.push(
        new Map(box).set(node, { low: above, high: whole.high, cuts }),
        new Map(box).set(node, { low: whole.low, high: below, cuts }),
      );
    }
    return "never";
  }
}
