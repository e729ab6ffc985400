// What happens in each stage, or in the one step of a model without stages.
import { fail } from "../../base/diagnostics/diagnostic.js";
import type * as Tree from "../syntax/tree.js";
import { afterGoto, assigned, resolved } from "./assignments.js";
import { elementsOf, nameOf, WHOLE } from "./elements.js";
import {
  type Clause,
  mapStep,
  type Observation,
  type Part,
  type RewardParts,
  type Step,
} from "./model.js";
import type { Node } from "./node.js";
import { existsIn, type Parts, type Placed } from "./parts.js";
import { atMostOne, type Report } from "./report.js";
import { type Stage, unqualified } from "./stage-scopes.js";
import { declarationsOf } from "./symbols.js";
import { domainOfType, nextOf, valueOfElement } from "./unroll-elements.js";
import { clauseOf } from "./unroll-expressions.js";
import { endsInOrder, withinReach, valueOfPart } from "./unroll-ranges.js";
import type { Unroller } from "./unroller.js";

export class StepBuilder {
  readonly rewards: string[];
  readonly observations = new Map<string, Observation>();
  readonly stops: Tree.DeclarationOf<"stop">[];

  constructor(
    private readonly unroller: Unroller,
    private readonly parts: Parts,
    private readonly report: Report,
  ) {
    const { loaded, typer } = unroller;
    const rewards = loaded.declarations.filter((d) => d.kind === "reward" || d.kind === "terminal");
    this.rewards = [...new Set(rewards.map(({ name }) => unqualified(name.text)))];
    this.stops = declarationsOf(loaded, "stop");
    for (const symbol of declarationsOf(loaded, "observe")) {
      const domain = domainOfType(unroller, typer.typeOfSymbol(symbol));
      for (const element of report.attempt(() => [...elementsOf(unroller, symbol.indices)]) ?? []) {
        const name = unqualified(nameOf(symbol.name.text, element));
        this.observations.set(name, { name, domain });
      }
    }
  }

  private own<Kind extends Tree.Declaration["kind"]>(
    kind: Kind,
    stage: Stage | undefined,
  ): Tree.DeclarationOf<Kind>[] {
    const { loaded } = this.unroller;
    return declarationsOf(loaded, kind).filter(
      (declaration) => loaded.owners.get(declaration) === stage,
    );
  }

  private reward(name: string, stage: Stage | undefined): RewardParts {
    const { unroller } = this;
    const named = <D extends { name: Tree.Name }>(declarations: D[]): D[] =>
      declarations.filter((d) => unqualified(d.name.text) === name);
    const [now] = named(this.own("reward", stage)).filter(({ atEnd }) => !atEnd);
    const end = atMostOne(
      named(this.own("reward", stage)).filter(({ atEnd }) => atEnd),
      `a \`reward ${name} at end\``,
    );
    const terminals = [...new Set([undefined, stage])].flatMap(
      (level) => atMostOne(named(this.own("terminal", level)), `a \`terminal ${name}\``) ?? [],
    );
    const sum = (a: Clause, b: Clause): Clause => ({
      node: unroller.graph.apply("add", [a.node, b.node]),
      span: b.span,
    });
    return {
      step: now && { node: valueOfElement(unroller, now, WHOLE, now.span), span: now.value.span },
      end: end && clauseOf(unroller, end.value),
      terminal:
        terminals.length > 0
          ? terminals.map(({ value }) => clauseOf(unroller, value)).reduce(sum)
          : undefined,
    };
  }

  private observed(stage: Stage | undefined): (Clause | undefined)[] {
    const { unroller } = this;
    const clauses = new Map<string, Clause>();
    for (const symbol of this.own("observe", stage)) {
      for (const element of elementsOf(unroller, symbol.indices)) {
        clauses.set(unqualified(nameOf(symbol.name.text, element)), {
          node: valueOfElement(unroller, symbol, element, symbol.span),
          span: symbol.value.span,
        });
      }
    }
    return [...this.observations.keys()].map((name) => clauses.get(name));
  }

  /** Inner stages read an enclosing stage's action from the state that holds it. */
  private heldIn(stage: Stage | undefined): (nodes: Node[]) => Node[] {
    const { graph } = this.unroller;
    const held = this.parts.states.filter((state) => state.holds && existsIn(state, stage));
    const replacements = new Map(
      held.map(({ part, holds }) => [valueOfPart(graph, holds!), graph.variable(part)]),
    );
    return (nodes) => (held.length > 0 ? graph.substitute(nodes, replacements, true) : nodes);
  }

  private policy(
    { name, lines }: Tree.DeclarationOf<"policy">,
    stage: Stage | undefined,
  ): Clause[] {
    const { unroller } = this;
    const { actions } = this.parts;
    atMostOne(
      declarationsOf(unroller.loaded, "policy").filter((other) => other.name.text === name.text),
      `a policy \`${name.text}\``,
    );
    if (name.text === "optimal")
      fail(
        "duplicate",
        "`optimal` is the policy that solving finds. Give this one another name.",
        name.span,
      );
    const clauses = assigned(unroller, actions, lines, `policy ${name.text}`, name.span);
    const nodes = this.heldIn(stage)(
      clauses.map(({ node }, k) =>
        existsIn(actions[k], stage) ? node : unroller.graph.constant(actions[k].part.domain.at(0)),
      ),
    );
    return resolved(
      unroller,
      actions,
      clauses.map(({ span }, k) => ({ node: nodes[k], span })),
    );
  }

  /** A negative duration leaves the clock alone, so that it is reported as such. */
  private timeAfter(clock: Part, { node, span }: Clause): Clause {
    const { graph } = this.unroller;
    const taken = node.range.low >= 0 ? node : graph.apply("max", [node, graph.constant(0)]);
    const later = graph.apply("add", [graph.variable(clock), taken]);
    return { node: graph.apply("min", [later, graph.constant(clock.domain.high)]), span };
  }

  private horizonReached(clock: Part): Clause {
    const { graph } = this.unroller;
    const horizon = graph.constant(clock.domain.high);
    return { node: graph.apply("atMost", [horizon, graph.variable(clock)]), span: clock.span };
  }

  build(stage: Stage | undefined): Step | undefined {
    const { unroller, parts, report } = this;
    const { graph, loaded } = unroller;
    const each = <From, To>(items: From[], make: (item: From) => To): To[] =>
      items.map((item) => report.attempt(() => make(item))!);
    const [goto] = this.own("goto", stage);
    const existing = (all: Placed[]): number[] =>
      all.flatMap((placed, k) => (existsIn(placed, stage) ? [k] : []));
    const holdsStages = loaded.stages.some(({ enclosing }) => enclosing.includes(stage!));
    const duration = (): Clause => {
      const written = atMostOne(this.own("duration", stage), "a `duration`");
      const span = stage?.span ?? loaded.declarations[0]?.span;
      return written
        ? clauseOf(unroller, written.value)
        : { node: graph.constant(holdsStages ? 0 : 1), span };
    };
    const length = report.attempt(duration)!;
    const next = (state: Placed): Clause => {
      if (state.part === unroller.clock) return length && this.timeAfter(state.part, length);
      return state.symbol && !state.owner
        ? nextOf(unroller, state.symbol, state.part, state.part.span, stage)
        : afterGoto(unroller, state, goto.value, stage);
    };
    const actions = existing(parts.actions).map((k) => parts.actions[k].part);
    const step: Step = {
      name: stage?.name,
      states: existing(parts.states),
      actions: existing(parts.actions),
      next: each(parts.states, next),
      observations: report.attempt(() => this.observed(stage))!,
      stops: each(this.stops, (stop) =>
        [undefined, stage].includes(loaded.owners.get(stop))
          ? clauseOf(unroller, stop.condition)
          : undefined,
      ),
      rewards: each(this.rewards, (name) => this.reward(name, stage)),
      policies: each(declarationsOf(loaded, "policy"), (policy) => this.policy(policy, stage)),
      requirements: [
        ...actions.flatMap((action) => [
          ...endsInOrder(graph, action),
          ...withinReach(unroller, action),
        ]),
        ...each(this.own("require", stage), ({ condition }) => clauseOf(unroller, condition)),
      ],
      duration: length,
      ends: actions.flatMap(({ ends }) => ends ?? []),
    };
    if (unroller.clock) step.stops.push(this.horizonReached(unroller.clock));
    return report.hasErrors ? undefined : mapStep(step, this.heldIn(stage));
  }
}
