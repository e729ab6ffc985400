// PRISM has no discount, no negative rewards and one start. This says the same without them.
import type { Process } from "../../formats/exchange/process.js";
import { cannot } from "./listing.js";
import { thinned, withChoices, withState } from "./lowering.js";

/** `property` gives the model's value; `end` is the state that discounting leads to. */
export function forPrism(given: Process): { process: Process; property: string; end?: number } {
  const { minimizes = false, average, discount = 1, horizon = Infinity } = given.goal;
  const rewards = given.choices.flat().map((choice) => choice.rewards[0]);
  const [least, most] = [Math.min, Math.max].map((pick) => rewards.reduce((a, b) => pick(a, b), 0));
  const isTurned = least < 0 && most === 0;
  const lift = isTurned ? 0 : Math.ceil(-least);
  // Every policy takes this many steps on average, so the same amount more in each changes no decision.
  const steps = average ? 1 : discount < 1 ? (1 - discount ** horizon) / (1 - discount) : horizon;
  if (lift > 0 && steps === Infinity)
    cannot(
      "PRISM takes no negative rewards. This model has both gains and losses, and with steps that are neither discounted nor limited in number they cannot all be raised alike.",
    );
  const end = discount < 1 ? given.states.count : undefined;
  let process = withChoices(given, ({ action, next, rewards: [reward] }) => ({
    action,
    next: end === undefined ? next : thinned(next, discount, end),
    rewards: [isTurned ? 0 - reward : reward + lift],
  }));
  if (end !== undefined) process = withState(process, "end");
  const { start, states } = process;
  const isDrawn = start !== undefined && start.index.length > 1;
  if (isDrawn)
    process = {
      ...withState(process, "start", start),
      start: { index: [states.count], chance: [1] },
    };

  const path = average
    ? "S"
    : horizon < Infinity
      ? `C<=${horizon + Number(isDrawn)}`
      : end === undefined
        ? "C"
        : 'F "end"';
  const query = `R${minimizes === isTurned ? "max" : "min"}=? [ ${path} ]`;
  const property = isTurned ? `-(${query})` : lift > 0 ? `(${query}) - ${lift * steps}` : query;
  const notes = [
    ...process.notes,
    ...(end === undefined
      ? []
      : ["The discount is the chance of going on, and the rest leads to an added state, `end`."]),
    `In PRISM, the model's value is ${property}`,
  ];
  return { process: { ...process, notes }, property, end };
}
