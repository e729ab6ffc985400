// What unrolling shares: the graph, the symbols, and each element's node once it is computed.
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Span } from "../../base/diagnostics/source.js";
import type { Members } from "../../base/math/member-set.js";
import { type Setting, settingsByName } from "../../base/values/parameter.js";
import type { Domain } from "../../base/values/domain.js";
import { type Cell, Cells, describeCycle } from "./cells.js";
import { Graph } from "./graph.js";
import { LIMITS } from "./limits.js";

import type { Part } from "./model.js";
import { type Node, reachable } from "./node.js";
import type { Flattened } from "./stage-scopes.js";
import type { Typer } from "./type-declarations.js";

export type Scope = ReadonlyMap<string, Node>;

export const EMPTY_SCOPE: Scope = new Map();

export function bound(scope: Scope, name: string | undefined, value: Node): Scope {
  if (name === undefined) return scope;
  // Twice as quick as the copying constructor, and a sum binds a name for every term.
  const wider = new Map<string, Node>();
  scope.forEach((node, other) => wider.set(other, node));
  return wider.set(name, value);
}

export class Unroller {
  readonly graph = new Graph();
  readonly cells = new Cells();
  readonly time = this.graph.declare({ role: "time", name: "time" });
  /** With stages and a horizon, the state that `time` stands for instead. */
  clock?: Part;
  /** Where `time` is first used. */
  timeUse?: Span;
  /** The grids and rules to make finer, by the span of the part's name or of the rule. */
  finer: Span[] = [];
  /** By the key of a continuous part, what to list in place of round numbers. */
  lists: Record<string, Members> = {};
  /** Equal sets are one object. */
  readonly domains = new Map<string, Domain>();
  /** The names of the open parameters whose values a set or a rule has taken. */
  readonly structural = new Set<string>();
  /** As `BuildOptions.structural`. */
  folded: string[] = [];
  readonly labels: string[];
  /** By the name of the parameter or unknown that they set. */
  readonly settings: Map<string, Setting[]>;
  /** The draw behind each unknown that is such a variable. */
  readonly priors = new Map<Node, Node>();
  private readonly computed = new Map<string, Cell<unknown>>();
  private steps = 0;

  constructor(
    readonly loaded: Flattened,
    readonly typer: Typer,
    settings: Setting[],
    readonly keepOpen: boolean | string[],
    /** Whether unknowns are variables that beliefs weigh, rather than draws from their priors. */
    readonly believed: boolean,
  ) {
    this.labels = [...typer.symbols.labels.keys()];
    this.settings = settingsByName(settings);
  }

  /** Computes what `name` stands for, once. `use` is blamed if it turns out to need itself. */
  once<T>(name: string, use: Span, compute: () => T, key = name): T {
    let cell = this.computed.get(key) as Cell<T> | undefined;
    if (!cell) this.computed.set(key, (cell = { name, compute }));
    return this.cells.get(cell, (names) => fail("circular", describeCycle(names), use));
  }

  /** Counts one step of work towards the limit. */
  step(span: Span): void {
    this.graph.place = span;
    this.steps++;
    this.foresee(0, span);
  }

  /** Refuses at once work that is certain to pass the limit. */
  foresee(steps: number, span: Span): void {
    if (this.steps + steps > LIMITS.steps) {
      const most = LIMITS.steps.toLocaleString("en");
      fail(
        "limit",
        `Writing out the model's indices, sums and functions takes more than ${most} steps.`,
        span,
      );
    }
  }

  /** The number that a node must be when the model is compiled. */
  valueOf(node: Node, what: string, span: Span): number {
    this.requireConstant(node, what, span);
    if (node.open) {
      for (const { op, name } of reachable([node]))
        if (op === "parameter") this.structural.add(name!);
    }
    if (Number.isNaN(node.value)) fail("undefined-value", `${what} is undefined.`, span);
    return node.value as number;
  }

  requireConstant(node: Node, what: string, span: Span, advice = ""): void {
    if (node.value !== undefined) return;
    const culprit = reachable([node]).findLast(({ variable }) => variable)!.variable!;
    fail(
      "not-constant",
      `${what} must be a constant, but it depends on \`${culprit.name}\`.${advice}`,
      span,
    );
  }
}
