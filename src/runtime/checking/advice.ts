// What to tell the user of a check that failed: what is at fault, and what to write instead.
import { option } from "../../base/diagnostics/spelling.js";
import { listed } from "../../base/diagnostics/wording.js";
import { shortNumber } from "../../base/values/domain.js";
import { estimateText, figure, percent } from "../../base/values/numbers.js";
import { describeWitness } from "../../base/values/witness.js";
import type { Program } from "../mdp/program.js";
import { ALLOWED, type Failure, type Subject, type Verdict } from "./check.js";
import type { Discretisation } from "./discretisations.js";

/** A gap between the shares of runs that stop, past which the stop is worth a word. */
const STOPS_DIFFER = 0.1;
const MANY_QUANTILES = 200;

/** Interpolation's error falls with the square of the step, and the aim is well inside what is allowed. */
function finerCount(count: number, share: number): number {
  const factor = Math.min(10, Math.max(2, Math.ceil(Math.sqrt((4 * share) / ALLOWED))));
  return Math.max(1, count - 1) * factor + 1;
}

function remedy(world: Program, culprit: Discretisation, { share }: Failure): string {
  if (culprit.kind === "points") {
    const points = culprit.simplex.steps + 1;
    return `The grid of beliefs, with ${points} points for each weight, is too coarse. Give it more, as with ${option("points", finerCount(points, share))}.`;
  }
  if (culprit.kind === "rule") {
    const count = Math.max(MANY_QUANTILES, 10 * Number(culprit.rule.split(" ")[1]));
    return `The quadrature \`${culprit.rule}\` of ${listed(culprit.names.map((name) => `\`${name}\``))} has too few values. Take it out, so that mdpc integrates the draw itself, or write \`quantiles ${Math.min(count, 10_000)}\`.`;
  }
  if (world.definition.states[culprit.slots[0]].within)
    return `\`${culprit.names[0]}\` was given too few points. Ask for more with a smaller ${option("accuracy")}.`;
  const { low, high, size } = world.slots[culprit.slots[0]].domain;
  return `The grid of \`${culprit.names[0]}\`, with ${size} points, is too coarse. Give it more, as in \`grid ${shortNumber(low)}..${shortNumber(high)} points ${finerCount(size, share)}\`.`;
}

function heldText(world: Program, { name, end, share }: Failure["held"][number]): string {
  const { domain, name: own } =
    world.slots[world.states.find((slot) => world.qualifiedName(slot) === name)!];
  const [edge, way, limit] =
    end === "low" ? [domain.low, "below", "max"] : [domain.high, "above", "min"];
  const at = shortNumber(edge);
  const kind = world.definition.states.some((state) => state.name === own && state.within)
    ? "range"
    : "grid";
  return `The ${kind} of \`${name}\` holds it at an end in ${percent(share)} of steps, where the model would take it ${way} ${at}. Extend the ${kind} ${way} ${at}. If it truly cannot pass there, say so with \`next ${own} = ${limit}(${at}, ...)\`.`;
}

/** `policy` is a name, where there may be several. */
export function adviceOn({ world, measures }: Subject, verdict: Verdict, policy?: string): string {
  const { claim, estimates, asWritten } = verdict;
  const failure = verdict.failure!;
  const { measure, culprits, stopped, held } = failure;
  const lines = held.map((own) => heldText(world, own));
  const under = policy === undefined ? "" : ` under \`${policy}\``;
  const from = claim.from ? ` from ${describeWitness(claim.from)}` : "";
  if (measure === undefined) lines.unshift(`The result${under}${from} rests on the end of a grid.`);
  else {
    const reward = world.definition.rewards[measures[measure].reward];
    const cut = asWritten.cutShort && measures[measure].discount === 1;
    lines.unshift(
      `The model as written contradicts the result: \`${reward}\`${under}${from} comes to ${estimateText(estimates[measure])}${cut ? " in runs that had not ended" : ""}, but to ${figure(claim.values[measure].value, 4)} as discretised.`,
    );
    lines.push(...culprits.map((culprit) => remedy(world, culprit, failure)));
    if (stopped[1] - stopped[0] > STOPS_DIFFER && culprits.some(({ kind }) => kind === "grid"))
      lines.push(
        `Sharing a state between grid points ends ${percent(stopped[1])} of runs at a \`stop when\`, against ${percent(stopped[0])} as written, so put points close to that stop.`,
      );
  }
  return lines.join("\n");
}
