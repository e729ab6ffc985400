import { snippet } from "../../compiler/trace.js";
import { textOf } from "../../base/diagnostics/source.js";
import { type Model, nodesOf } from "../../compiler/model/model.js";
import { type Node, reachable } from "../../compiler/model/node.js";
import type { Lint, Subject } from "../subject.js";

const MOST_TESTS = 10;

/** How many ways of stopping a condition joins with `or`. */
function waysOf({ op, args }: Node): number {
  return op === "if" && args[1].value === 1 ? waysOf(args[0]) + waysOf(args[2]) : 1;
}

/** Without a horizon, only stopping collects it, but failure may then earn what success does. */
function* atEveryStop({ steps, rewards }: Model, reward: number): Iterable<Lint> {
  for (const { stops, rewards: parts } of steps) {
    const { terminal } = parts[reward];
    const ways = nodesOf(stops).reduce((count, stop) => count + waysOf(stop), 0);
    if (!terminal?.node.value || ways < 2) continue;
    yield {
      code: "terminal-at-stop",
      message: `\`terminal ${rewards[reward]}\` is the same whichever way the process stops, so failure collects it just as success does. Give each case its own value with \`if\`.`,
      span: terminal.span,
    };
  }
}

/** A formula that is at its largest where the process stops, as at a goal, is meant for that stop. */
function peaksAt(
  { model, program, prover, sampler }: Subject,
  stop: Node,
  reward: number,
): boolean {
  const { graph, steps } = model;
  const sizes = sampler.scattered.map(({ x }) => Math.abs(program.equations.terminals[reward](x)));
  const size = graph.apply("abs", [steps[0].rewards[reward].terminal!.node]);
  const isSmaller = graph.apply("less", [size, graph.constant(Math.max(...sizes))]);
  return new Set(sizes).size > 1 && prover.never(graph.all([stop, isSmaller]));
}

export function* terminalAtStop(subject: Subject): Iterable<Lint> {
  const { model, prover } = subject;
  const { graph, objective, steps, time, rewards } = model;
  if (!objective) return;
  if (objective.horizon.value === Infinity) return yield* atEveryStop(model, objective.reward);
  const [{ stops, rewards: parts }] = steps;
  const never = (...conditions: Node[]): boolean =>
    prover.never(graph.all([...conditions, ...nodesOf(model.existence)]));
  const goesOn = graph.not(graph.any(nodesOf(stops)));
  for (const [k, { terminal }] of parts.entries()) {
    if (!terminal) continue;
    const pays = graph.not(graph.apply("equal", [terminal.node, graph.constant(0)]));
    if (never(pays, goesOn)) continue;
    for (const { node: stop, span } of stops.flatMap((one) => one ?? [])) {
      const shared = stop.reads & terminal.node.reads;
      // A tracked reward may well record the state in which the process stopped.
      if (
        stop.reads === time.bit ||
        (shared && (k !== objective.reward || peaksAt(subject, stop, k)))
      )
        continue;
      const tests = reachable([terminal.node]).filter(
        ({ reads, range }) => reads & shared && range.whole && range.low === 0 && range.high === 1,
      );
      const tellsApart = (test: Node): boolean =>
        [test, graph.not(test)].some((side) => never(side, goesOn) && never(graph.not(side), stop));
      if (tests.slice(0, MOST_TESTS).some(tellsApart)) continue;
      const witness = prover.witness(graph.all([stop, pays, ...nodesOf(model.existence)]));
      if (!witness) continue;
      const text = textOf(terminal.span);
      yield {
        code: "terminal-at-stop",
        message: `\`terminal ${rewards[k]}\` is collected at the horizon, but also at once where ${snippet(span)} stops the process. If it is meant only for those who last, make it 0 there. If it is meant for both, give each case its own value with \`if\`.`,
        span: terminal.span,
        witness,
        fix: {
          title: "Make it 0 at that stop",
          edits: [{ span: terminal.span, text: `if ${textOf(span)} then 0 else ${text}` }],
        },
      };
    }
  }
}
