import { listed, quoted } from "../../base/diagnostics/wording.js";
import { nodesOf } from "../../compiler/model/model.js";
import { bearingOn, causesOf } from "../influence.js";
import type { Lint, Subject } from "../subject.js";
import { byDeclaration } from "../wording.js";

export function* idleAction({ general }: Subject): Iterable<Lint> {
  if (!general) return;
  const { model } = general;
  const { actions, steps, rewards, objective } = model;
  const aims = objective && [objective, ...objective.constraints];
  const counted = aims?.flatMap(({ reward, per }) => [reward, per ?? reward]) ?? [
    ...rewards.keys(),
  ];
  const results = objective
    ? []
    : steps.flatMap(({ next, observations }) => [...next, ...observations]);
  const causes = causesOf(model, [...bearingOn(model, counted), ...nodesOf(results)]);
  const idle = actions.filter((action) => !causes.has(action) && action.domain.size > 1);
  if (idle.length === 0) return;
  const causesByReward = rewards.map((_, k) => causesOf(model, bearingOn(model, [k])));
  for (const { part: action, name } of byDeclaration(idle, actions)) {
    const tracked = rewards.filter((_, k) => causesByReward[k].has(action)).map(quoted);

    yield {
      code: "idle-action",
      message:
        tracked.length > 0
          ? `The action ${name} changes only ${listed(tracked)}, which the objective does not count, so all its choices tie. Make that part of \`${rewards[counted[0]]}\`, or use the action in a \`next\`.`
          : `The action ${name} changes nothing that a reward depends on, so all its choices tie. Use it in a \`next\` or a \`reward\`, or remove it.`,
      span: action.span,
    };
  }
}
