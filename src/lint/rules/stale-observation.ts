import type { Fix } from "../../base/diagnostics/diagnostic.js";
import { type Clause, nodesOf, type Part, type Step } from "../../compiler/model/model.js";
import { drawsUnder, isExpectation, type Node, reachable } from "../../compiler/model/node.js";
import { declarationsOf } from "../../compiler/model/symbols.js";
import { splitName } from "../../base/values/domain.js";
import { everyExpressionIn } from "../names.js";
import type { Lint, Subject } from "../subject.js";

const MOST_DECISIONS = 32;

/** Whether some decision both lets the observation read the state and may change that state. */
function isOvertaken(
  { model, program, prover }: Subject,
  seen: Node,
  state: Part,
  next: Node,
): boolean {
  const { graph, actions } = model;
  const read = [...actions.keys()].filter((k) => actions[k].bit & (seen.reads | next.reads));
  const slots = read.map((k) => program.actions[k]);
  const count = program.combinations(slots);
  const x = program.point();
  for (let k = 0; k < count; k += Math.ceil(count / MOST_DECISIONS)) {
    program.assign(x, slots, k);
    const decision = new Map(
      read.map((a, j) => [graph.variable(actions[a]), graph.constant(x[slots[j]])]),
    );
    const [reading, after] = graph.substitute([seen, next], decision);
    const changes = graph.not(graph.apply("equal", [after, graph.variable(state)]));
    if (reading.reads & state.bit && after !== graph.variable(state) && !prover.never(changes))
      return true;
  }
  return false;
}

/** Whether it records something that happens in the step, such as a catch, on which more depends. */
function isOutcome({ next, rewards }: Step, { node }: Clause): boolean {
  const later = new Set(reachable(nodesOf([...next, ...rewards.flatMap(Object.values)])));
  return (
    (node.op !== "variable" && later.has(node)) ||
    drawsUnder([node]).some((draw) => later.has(draw))
  );
}

function readingNext({ flattened }: Subject, { span }: Clause, name: string): Fix | undefined {
  const { value } = declarationsOf(flattened, "observe").find(
    (one) => one.value.span.start === span.start && one.span.source === span.source,
  )!;
  const edits = everyExpressionIn(value)
    .filter((one) => (one.kind === "name" || one.kind === "index") && one.name.text === name)
    .map((one) => ({ span: { ...one.span, end: one.span.start }, text: "next " }));
  return edits.length > 0 ? { title: `Read \`next ${name}\``, edits } : undefined;
}

export function* staleObservation(subject: Subject): Iterable<Lint> {
  const { graph, states, actions, steps, observations } = subject.model;
  for (const step of steps) {
    const next = nodesOf(step.next);
    const changing = states.filter((state, k) => next[k] !== graph.variable(state));
    for (const [k, clause] of step.observations.entries()) {
      if (!clause) continue;
      const read = reachable([clause.node], (node) => isExpectation(node) || next.includes(node));
      const present = changing.filter(
        (state) => read.includes(graph.variable(state)) && !next.includes(graph.variable(state)),
      );
      // Without decisions, one that reads visible states of this step too is a record of this step.
      if (actions.length === 0 && present.some(({ unseen }) => !unseen)) continue;
      const stale = present.find((state) => {
        const after = next[states.indexOf(state)];
        return (
          state.unseen && !read.includes(after) && isOvertaken(subject, clause.node, state, after)
        );
      });
      if (!stale || isOutcome(step, clause)) continue;
      const { name } = splitName(stale.name);
      yield {
        code: "stale-observation",
        message: `\`${splitName(observations[k].name).name}\` is seen after the step, but reads \`${name}\` as it was before it, so the manager's news is a step old. If the survey follows the change, read \`next ${name}\`.`,
        span: clause.span,
        fix: readingNext(subject, clause, name),
      };
    }
  }
}
