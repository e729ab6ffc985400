// PRISM has no discount, no negative rewards and one start. This says the same without them.
import type { Choice, Process } from "../../formats/exchange/process.js";
import { cannot } from "./listing.js";
import { thinned, withChoices, withState, withoutStops } from "./lowering.js";

/** An average is asked for over this many steps, after as many to settle. Every period up to 10 divides it. */
const LONG_RUN = 5040;

export interface ForPrism {
  process: Process;
  /** It gives the model's value. */
  property: string;
  /** By label, the states that have it. */
  labels: Record<string, Set<number>>;
}

/** The states from which some policy never collects anything again. */
function atRest({ choices }: Process): Set<number> {
  const free = choices.map((own) => new Set(own.filter(({ rewards }) => rewards[0] === 0)));
  const into = choices.map((): [number, Choice][] => []);
  free.forEach((own, state) => {
    for (const choice of own)
      for (const next of choice.next.index) into[next].push([state, choice]);
  });
  const lost = [...free.keys()].filter((state) => free[state].size === 0);
  for (const next of lost)
    for (const [state, choice] of into[next])
      if (free[state].delete(choice) && free[state].size === 0) lost.push(state);
  return new Set([...free.keys()].filter((state) => free[state].size > 0));
}

export function forPrism(stopping: Process): ForPrism {
  const stop = new Set(
    [...stopping.choices.keys()].filter((k) => stopping.choices[k].length === 0),
  );
  const given = withoutStops(stopping);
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

  const best = minimizes === isTurned ? "max" : "min";
  const isEndless = !average && horizon === Infinity;
  // PRISM has no least total `C`. With no negative rewards, that is the least on the way to rest.
  const ends = end !== undefined ? new Set([end]) : isEndless ? atRest(process) : new Set<number>();
  const ask = (path: string): string => `R${best}=? [ ${path} ]`;
  const within = (count: number): string => ask(`C<=${count + Number(isDrawn)}`);
  let query = within(horizon);
  // It has no long-run reward `S` for an MDP either.
  if (average) query = `((${within(2 * LONG_RUN)}) - (${within(LONG_RUN)})) / ${LONG_RUN}`;
  else if (isEndless && end === undefined && best === "max") query = ask("C");
  else if (isEndless) query = ask(ends.size > 0 ? 'F "end"' : "F false");
  const property = isTurned ? `-(${query})` : lift > 0 ? `(${query}) - ${lift * steps}` : query;
  const notes = [
    ...process.notes,
    ...(end === undefined
      ? []
      : ["The discount is the chance of going on, and the rest leads to an added state, `end`."]),
    ...(average
      ? [
          "PRISM has no long-run average for an MDP, so the property takes one over many steps. Raise their number until it settles.",
        ]
      : []),
    `In PRISM, the model's value is ${property}`,
  ];
  return { process: { ...process, notes }, property, labels: { end: ends, stop } };
}
