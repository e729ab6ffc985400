// Solving splits a value between the grid points around it. That is harmless unless there is no way
// back from one of them: then a state that could recover is partly counted as lost for good.
import { snippet } from "../../compiler/trace.js";
import { nodesOf } from "../../compiler/model/model.js";
import { type Node, reachable, readsOf } from "../../compiler/model/node.js";
import { STEPWISE } from "../../compiler/plan/stakes.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { shortNumber } from "../../base/values/domain.js";
import type { Move, Trial } from "../sampler.js";
import type { Lint, Subject } from "../subject.js";
import { roughPercent } from "../wording.js";

/** The share of runs that must be affected. */
const NOTABLE = 0.05;
/** An end's cell this wide, as a share of the grid, matters even if the start is far from it. */
const WIDE = 0.04;

function shareOf(runs: Move[][], holds: (move: Move) => boolean): number {
  return runs.filter((run) => run.some(holds)).length / runs.length;
}

function* acrossStops({ model, program, sampler }: Subject): Iterable<Lint> {
  for (const [k, span] of model.stops.entries()) {
    const reads = readsOf(nodesOf(model.steps.map(({ stops }) => stops[k])));
    const slot = model.states.findIndex(({ grid, within, bit }) => grid && !within && bit & reads);
    if (slot < 0) continue;
    const stops = (x: Point): boolean => program.equations.stops[k](x) === 1;
    const crosses = ({ after, landed }: Move): boolean => stops(after) !== stops(landed);
    const runsOf = (trial: Trial): Move[][] => sampler.runs({ ...trial, onGrid: true });
    const trial = [...sampler.trials, { from: "anywhere" as const }].find(
      (one) => shareOf(runsOf(one), crosses) >= NOTABLE,
    );
    if (!trial) continue;
    const { name } = model.states[slot];
    yield {
      code: "grid-leak",
      message: `Solving splits \`${name}\` between grid points on both sides of ${snippet(span)}, so it gets the chance of stopping wrong. That put about ${roughPercent(shareOf(runsOf(trial), crosses))} of sampled runs on the wrong side. Stop on a \`bool\` state whose next value tests \`next ${name}\`, or put grid points close to the threshold on both sides.`,
      span,
      witness: sampler.witness(runsOf(trial).flat().find(crosses)!, slot),
    };
  }
}

/** A stock that only dwindles, and that no comparison reads, is worth next to nothing near its end. */
function isSmoothAt({ model, sampler }: Subject, slot: number, end: number): boolean {
  const { bit } = model.states[slot];
  const compares = ({ op, args }: Node): boolean =>
    STEPWISE.includes(op) && args.some(({ variable }) => variable?.bit === bit);
  const recovers = ({ x, after }: Move): boolean =>
    Math.abs(after[slot] - end) > Math.abs(x[slot] - end);
  const rewards = model.steps.flatMap((step) => step.rewards.flatMap(Object.values));
  return !sampler.scattered.some(recovers) && !reachable(nodesOf(rewards)).some(compares);
}

function* intoAbsorbingEnds(subject: Subject): Iterable<Lint> {
  const { model, sampler } = subject;
  for (const [slot, { grid, within, domain, name, span }] of model.states.entries()) {
    if (!grid || within || domain.size < 3) continue;
    const { low, high, size } = domain;
    for (const [end, beside] of [
      [low, domain.at(1)],
      [high, domain.at(size - 2)],
    ]) {
      if (!sampler.holds(slot, end) || isSmoothAt(subject, slot, end)) continue;
      const leaks = ({ after, landed }: Move): boolean =>
        landed[slot] === end && after[slot] !== end;
      const ended = (trial: Trial, onGrid: boolean): number =>
        shareOf(sampler.runs({ ...trial, onGrid }), ({ landed }) => landed[slot] === end);
      const isAffected = (trial: Trial): boolean =>
        ended(trial, true) >= 2 * ended(trial, false) + (trial.from ? 3 : 2) * NOTABLE;
      const isWide = Math.abs(beside - end) >= WIDE * (high - low);
      // A ruinous policy may well drive a population into the last cell, where the best would not.
      const trial = [undefined, ...(isWide ? [{ slot, value: beside }] : [])]
        .map((from) => sampler.bestFrom(from))
        .find(isAffected);
      if (!trial) continue;
      const leak = sampler
        .runs({ ...trial, onGrid: true })
        .flat()
        .find(leaks);
      const shown = shortNumber(end);
      if (leak)
        yield {
          code: "grid-leak",
          message: `\`${name}\` never leaves ${shown}, and solving moves part of every value in the next cell there. About ${roughPercent(ended(trial, true))} of sampled runs${trial.from ? ` from ${shortNumber(beside)}` : ""} end at ${shown} on the grid, against ${roughPercent(ended(trial, false))} in the model as written. End the grid just short of ${shown}, or put more points near it.`,
          span,
          witness: sampler.witness(leak, slot),
        };
    }
  }
}

export function gridLeak(subject: Subject): Iterable<Lint> {
  return [...acrossStops(subject), ...intoAbsorbingEnds(subject)];
}
