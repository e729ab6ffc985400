// Compares the chance of a comparison under a draw's rule with its chance under the continuous
// distribution, which comes from the quantiles at which the comparison turns.
import { Interpreter, type Values } from "../../compiler/interpreter.js";
import { textOf } from "../../base/diagnostics/source.js";
import type { Distribution } from "../../base/math/distribution.js";
import { clausesOf, isStaged, nodesOf, type Step } from "../../compiler/model/model.js";
import { drawsUnder, isExpectation, type Node, reachable } from "../../compiler/model/node.js";
import { isContinuousFamily } from "../../base/math/operations.js";
import { alternatives, isIntegrated } from "../../compiler/plan/outcomes.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Lint, Subject } from "../subject.js";
import { roughPercent } from "../wording.js";

const SCANNED = [1e-4, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1 - 1e-4];
const POINTS_TRIED = 10;
/** Values of the other draws, over which both chances are averaged: in the search, and for the message. */
const OTHERS = 12;
const OTHERS_SHOWN = 200;
/** The square roots of these step through the other draws' probabilities, each independently of the rest. */
const PRIMES = [5, 2, 3, 7, 11, 13, 17, 19, 23, 29, 31, 37];
/** For the message on a lone draw, where a narrow band between two turns must not be missed. */
const FINELY_SCANNED = [1e-4, ...Array.from({ length: 399 }, (_, k) => (k + 1) / 400), 1 - 1e-4];
const MOST_PAIRS = 12;
const MOST_NODES = 300;

class Threshold {
  private readonly others: Node[];
  private readonly scanned: number[];

  constructor(
    private readonly interpreter: Interpreter,
    private readonly test: Node,
    private readonly draw: Node,
    private readonly lattice = OTHERS,
  ) {
    this.others = drawsUnder([test]).filter((other) => other !== draw);
    this.scanned = lattice > OTHERS && this.others.length === 0 ? FINELY_SCANNED : SCANNED;
  }

  /** The other draws follow a lattice, whose point `j` this takes. */
  private evaluate(roots: Node[], j: number, pick: (distribution: Distribution) => number): Values {
    return this.interpreter.evaluate(roots, (draw, distribution) => {
      if (draw === this.draw) return pick(distribution);
      const position = this.others.indexOf(draw);
      const step = position > 0 ? Math.sqrt(PRIMES[position % PRIMES.length]) : 1 / this.lattice;
      return distribution.sample(((j + 0.5) * step) % 1);
    });
  }

  private holdsAt(p: number, j: number): number {
    return this.evaluate([this.test], j, (one) => one.quantile(p)).get(this.test) as number;
  }

  /** The pairs of probabilities, ever closer, between which the test turns. */
  private turns(j: number, halvings: number): [number, number][] {
    const { scanned } = this;
    const held = scanned.map((p) => this.holdsAt(p, j));
    return scanned.slice(1).flatMap((above, k) => {
      if (held[k] + held[k + 1] !== 1) return [];
      const ends: [number, number] = [scanned[k], above];
      for (let n = 0; n < halvings; n++) {
        const middle = (ends[0] + ends[1]) / 2;
        ends[Number(this.holdsAt(middle, j) !== held[k])] = middle;
      }
      return [ends];
    });
  }

  get isClose(): boolean {
    return new Set([0.002, 0.5, 0.998].map((p) => this.holdsAt(p, OTHERS / 2))).size > 1;
  }

  /** `if w < 0 then 0 else w` only bends, which a few nodes follow well enough. */
  jumps(users: Node[]): boolean {
    return this.turns(OTHERS / 2, 30).some((ends) => {
      const sides = ends.map((p) => this.evaluate(users, OTHERS / 2, (one) => one.quantile(p)));
      return users.some((user) => {
        const [a, b] = sides.map((values) => values.get(user) as number);
        return !(Math.abs(a - b) <= 1e-5 * Math.max(1, Math.abs(a)));
      });
    });
  }

  /** Of the rarer side of the test, and whether they differ by more than the lattice can account for. */
  chances(): { ruled: number; exact: number; isWrong: boolean } {
    const count = this.others.length > 0 ? this.lattice : 1;
    let [ruled, exact] = [0, 0];
    for (let j = 0; j < count; j++) {
      let holds = this.holdsAt(SCANNED[0], j);
      let from = 0;
      for (const [to] of [...this.turns(j, 8), [1]]) {
        exact += (holds * (to - from)) / count;
        [holds, from] = [1 - holds, to];
      }
      for (let k = 0, nodes = [1]; k < nodes.length; k++) {
        const values = this.evaluate([this.test], j, (distribution) => {
          nodes = distribution.outcomes().probabilities;
          return distribution.outcomes().values[k];
        });
        ruled += (nodes[k] * (values.get(this.test) as number)) / count;
      }
    }
    if (exact > 0.5) [ruled, exact] = [Math.max(0, 1 - ruled), 1 - exact];
    const isMissed = count === 1 && exact >= 0.015 && ruled < exact / 3;
    return {
      ruled,
      exact,
      isWrong: isMissed || Math.abs(ruled - exact) >= (count > 1 ? 0.05 : 0.03),
    };
  }
}

const ruleOf = (draw: Node): Node | undefined =>
  alternatives(draw.args[0]).find(({ op }) => op === "nodes" || op === "quantiles");

/** What a step computes, and whether the state that it leads to is a stop. */
function outputsOf({ model }: Subject, step: Step): Node[] {
  const { graph, states } = model;
  const outputs = nodesOf(clausesOf({ ...step, policies: [] }));
  const next = new Map(states.map((state, k) => [graph.variable(state), step.next[k].node]));
  const stops = nodesOf(isStaged(model) ? [] : step.stops);
  return [...outputs, ...graph.substitute(stops, next)];
}

export function* fewNodes(subject: Subject): Iterable<Lint> {
  const { model, program, sampler } = subject;
  let left = MOST_PAIRS;
  for (const [stage, step] of model.steps.entries()) {
    const outputs = outputsOf(subject, step);
    const nodes = reachable(outputs);
    const ruled = nodes.filter(
      (node) =>
        node.op === "draw" && node.variable!.role === "draw" && ruleOf(node) && !isIntegrated(node),
    );
    const reported = new Set<unknown>();
    for (const draw of ruled) {
      const rule = ruleOf(draw)!;
      const tests = nodes.filter(
        ({ op, reads }) => (op === "less" || op === "atMost") && reads & draw.variable!.bit,
      );
      for (const test of tests) {
        if (reported.has(rule.span) || reachable([test]).length > MOST_NODES || left-- <= 0)
          continue;
        const parents = nodes.filter(({ args }) => args.includes(test));
        const users = outputs.includes(test) || parents.some(isExpectation) ? [test] : parents;

        let worst: { x: Point; ruled: number; exact: number } | undefined;
        let tried = 0;
        for (const x of sampler.pointsIn(stage)) {
          const threshold = new Threshold(new Interpreter(model, program, x.slice()), test, draw);
          if (!threshold.isClose) continue;
          const { ruled, exact, isWrong } = threshold.chances();
          const isWorse = !worst || Math.abs(ruled - exact) > Math.abs(worst.ruled - worst.exact);
          if (isWrong && isWorse && threshold.jumps(users)) worst = { x, ruled, exact };
          if (++tried === POINTS_TRIED) break;
        }
        if (!worst) continue;
        const interpreter = new Interpreter(model, program, worst.x.slice());
        const shown = new Threshold(interpreter, test, draw, OTHERS_SHOWN).chances();
        if (Math.abs(shown.ruled - shown.exact) < Math.abs(worst.ruled - worst.exact) / 3) continue;
        reported.add(rule.span);
        const span = rule.span!;
        const read = [...model.states, ...model.actions].flatMap(({ bit }, slot) =>
          test.reads & bit ? [slot] : [],
        );
        const start = span.source.text.slice(0, span.start).trimEnd().length;
        // The compiler integrates two draws together, and no more.
        const canIntegrate = nodes.filter(({ op }) => isContinuousFamily(op)).length <= 2;
        yield {
          code: "few-nodes",
          message: `\`${draw.name}\` decides a comparison, but under \`${textOf(span)}\` solving sees only a few of its values. An outcome whose chance is about ${roughPercent(shown.exact)} gets ${roughPercent(shown.ruled)}. ${canIntegrate ? "Without a rule the compiler finds such chances exactly." : "Use `quantiles 50` or more, or draw the outcome itself, as `bernoulli(cdf(…))`."}`,
          span,
          witness: program.show(worst.x, read),
          fix: canIntegrate
            ? { title: "Remove the rule", edits: [{ span: { ...span, start }, text: "" }] }
            : undefined,
        };
      }
    }
  }
}
