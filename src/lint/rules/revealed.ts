// At sampled states and decisions, finds all that a seen quantity can be under each hypothesis. It
// reveals an unknown if nothing is possible under two of the unknown's values.
import { Interpreter, type Values } from "../../compiler/interpreter.js";
import { atMost } from "../../base/math/scalar.js";
import type { Part, Unknown } from "../../compiler/model/model.js";
import { drawsUnder, type Node } from "../../compiler/model/node.js";
import { isContinuousFamily } from "../../base/math/operations.js";
import { alternatives, hypothesisCount, likelyOutcomes } from "../../compiler/plan/outcomes.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Lint, Subject } from "../subject.js";

const POINTS_TRIED = 24;
/** Outcomes listed at one point, and in all. */
const MOST_OUTCOMES = 300;
const BUDGET = 2e4;
/** What is left out at each end of a continuous draw. */
const TAIL = 1e-12;
/** A number without noise is suspect if it often reveals; a test that one can choose to take is not. */
const [OFTEN, ALWAYS] = [0.25, 0.9];

function isContinuous(draw: Node): boolean {
  return alternatives(draw.args[0]).some(
    ({ op }) => isContinuousFamily(op) || op === "nodes" || op === "quantiles",
  );
}

/** Each outcome twice over, or for a quantity that follows one continuous draw, its two ends. */
function casesAt({ model, program }: Subject, x: Point, seen: Node): Values[][] {
  const interpreter = new Interpreter(model, program, x.slice());
  if (drawsUnder([seen]).some(isContinuous))
    return program.beliefs.cases.hypotheses.map((_, k) => {
      program.beliefs.suppose(interpreter.x, k);
      return [TAIL, 1 - TAIL].map((p) => interpreter.evaluate([seen], (_, one) => one.quantile(p)));
    });
  const cases: Values[][] = [];
  interpreter.search([seen], (values) => !cases.push([values, values]));
  return cases;
}

function reveals(cases: Values[][], seen: Node, unknown: Unknown, state?: Part): boolean {
  const held = (x: number): number => (state?.grid ? state.domain.held(x) : x);
  const spans = cases.map((ends) => {
    const values = ends.map((end) => held(end.get(seen) as number));
    return {
      low: Math.min(...values),
      high: Math.max(...values),
      under: ends[0].get(unknown.node),
    };
  });
  const rivals = spans.flatMap((a) => spans.filter((b) => a.under! < b.under!).map((b) => [a, b]));
  return (
    rivals.length > 0 && rivals.every(([a, b]) => !atMost(a.low, b.high) || !atMost(b.low, a.high))
  );
}

export function* revealed(subject: Subject): Iterable<Lint> {
  const { model, program, sampler } = subject;
  const { states, steps, unknowns, observations, learning } = model;
  if (learning.mode === "none") return;
  let left = BUDGET;
  for (const [stage, step] of steps.entries()) {
    for (const [k, clause] of [...step.next, ...step.observations].entries()) {
      const state: Part | undefined = states[k];
      const read = unknowns.filter(({ variable }) => clause && variable.bit & clause.node.reads);
      if (!clause || read.length === 0 || state?.unseen) continue;
      const { node, span } = clause;
      if (states.some(({ unseen, bit }) => unseen && bit & node.reads)) continue;
      const draws = drawsUnder([node]);
      const outcomes = draws.reduce(
        (count, draw) => count * (isContinuous(draw) ? 2 : likelyOutcomes(draw)),
        hypothesisCount(model),
      );
      if (draws.length > 1 && draws.some(isContinuous)) continue;
      if (outcomes > MOST_OUTCOMES) continue;
      left -= outcomes * POINTS_TRIED;
      if (left < 0) continue;
      const points = sampler.pointsIn(stage).slice(0, POINTS_TRIED);
      const cases = points.map((x) => casesAt(subject, x, node));
      for (const unknown of read) {
        const telling = points.filter((_, j) => reveals(cases[j], node, unknown, state));
        const needed = state?.domain.kind === "number" ? OFTEN : ALWAYS;
        if (telling.length === 0 || telling.length < needed * points.length) continue;
        const quantity = state
          ? `the next \`${state.name}\``
          : `\`${observations[k - states.length].name}\``;
        const visible = program.states.filter((slot) => !states[slot].unseen);
        yield {
          code: "revealed",
          message: `One step reveals \`${unknown.parameter.name}\` for certain: no two of its values can give the same value of ${quantity}, at ${telling.length} of ${points.length} sampled states and decisions. Learning will look far quicker than it is. Add the noise that real data have, with a \`random\` draw or \`~\`.`,
          span,
          witness: program.show(telling[0], [...visible, ...program.actions]),
        };
      }
    }
  }
}
