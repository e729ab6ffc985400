import { nodesOf } from "../../compiler/model/model.js";
import { bearingOn, causesOf } from "../influence.js";
import type { Lint, Subject } from "../subject.js";
import { byDeclaration } from "../wording.js";

export function* idleState({ general }: Subject): Iterable<Lint> {
  // Without an objective, the states themselves are what the model is for.
  if (!general?.model.objective) return;
  const { model } = general;
  const { states, actions, steps, existence, rewards } = model;
  const others = steps.flatMap(({ observations, policies }) => [
    ...observations,
    ...policies.flat(),
  ]);
  const causes = causesOf(model, [
    ...bearingOn(model, [...rewards.keys()]),
    ...nodesOf([...others, ...existence]),
  ]);
  const idle = states.filter(
    (state) =>
      !causes.has(state) && state.domain.size > 1 && actions.every(({ key }) => key !== state.key),
  );
  for (const { part, name } of byDeclaration(idle, states))
    yield {
      code: "idle-state",
      message: `The state ${name} affects nothing: no reward, \`require\` or \`stop when\` depends on it, even through other states. It only multiplies the work of solving. Use it where it belongs, or remove it.`,
      span: part.span,
    };
}
