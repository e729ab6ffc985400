// The best policy is not known yet, and a poor one may drive any population off its grid. So it
// takes either a small share under every policy tried, or a large one under random decisions.
import { shortNumber } from "../../base/values/domain.js";
import type { Move } from "../sampler.js";
import type { Lint, Subject } from "../subject.js";
import { roughPercent } from "../wording.js";

const UNAVOIDABLE = 0.05;
const MUCH = 0.2;
const FEWEST_MOVES = 50;
/** If none of so many runs leaves the grid, no more are made. */
const FIRST_RUNS = 10;
/** An overshoot of less than this share of a cell does no harm. */
const SLIGHT = 0.01;

export function* offGrid({ model, program, sampler }: Subject): Iterable<Lint> {
  for (const [slot, { grid, within, domain, name, span }] of model.states.entries()) {
    // `solve` says so if the best policy runs into the end of a range.
    if (!grid || within || domain.size === 1) continue;
    const { low, high, size } = domain;
    const slack = (SLIGHT * (high - low)) / (size - 1);
    const isBelow = ({ raw }: Move): boolean => raw[slot] < low - slack;
    const isAbove = ({ raw }: Move): boolean => raw[slot] > high + slack;
    const isOff = (move: Move): boolean => isBelow(move) || isAbove(move);
    const arriving = (moves: Move[]): Move[] =>
      moves.filter(({ after }) => program.has(after, slot));
    const shareOf = (all: Move[], holds = isOff): number => {
      const moves = arriving(all);
      return moves.length < FEWEST_MOVES ? 0 : moves.filter(holds).length / moves.length;
    };
    const isSuspect =
      model.start &&
      sampler
        .runs({}, FIRST_RUNS)
        .flat()
        .some((move) => program.has(move.after, slot) && isOff(move));
    const runs = isSuspect ? sampler.runs({}).flat() : [];
    const isInRuns =
      shareOf(runs) >= UNAVOIDABLE &&
      // A lower end above 0 is often meant as a floor for a population that is managed badly.
      (shareOf(runs, low > 0 ? isAbove : isOff) >= MUCH ||
        sampler.trials.every((trial) => shareOf(sampler.runs(trial).flat()) >= UNAVOIDABLE));
    const moves = isInRuns ? runs : sampler.scattered;
    if (!isInRuns && shareOf(moves) < MUCH) continue;

    const isTop = shareOf(moves, isAbove) >= shareOf(moves, isBelow);
    const isPast = isTop ? isAbove : isBelow;

    const end = shortNumber(isTop ? high : low);
    const where = `${isInRuns ? "from the start" : "from all over the grid"}${program.decisionCount > 1 ? ", with random decisions" : ""}`;
    yield {
      code: "off-grid",
      message: `The next \`${name}\` runs ${isTop ? "above" : "below"} its grid in about ${roughPercent(shareOf(moves, isPast))} of steps sampled ${where}. It is held at ${end}, which distorts the model. Widen the grid or, if ${end} is a real limit, say so with \`${isTop ? "min" : "max"}(…, ${end})\`.`,
      span,
      witness: sampler.witness(arriving(moves).find(isPast)!, slot),
    };
  }
}
