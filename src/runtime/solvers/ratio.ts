// The long-run ratio of a reward r to a divisor τ, without explicit rows. The backup is one pass
// through the stages. Let G be the optimal gain of r - g τ for each pass, and let every policy's mean
// divisor for each pass lie between τ₋ > 0 and τ₊. Then the optimal ratio lies between g + G / τ₋ and
// g + G / τ₊ (Dinkelbach 1967), and the secant method takes G to 0.
import { type Backup, weightOn } from "../engines/backup.js";
import { CHANNEL } from "../mdp/definition.js";
import { iterate } from "./iterate.js";
import { type Divisors, solveMultichainRatio } from "./multichain-ratio.js";
import type { Checkpoint, Solved, Task } from "./solved.js";

/** A round's gain is found to this share of the last change in g, which keeps the secant true. */
const ROUND_PRECISION = 1e-3;
/** The secant method needs about five rounds. This ends it where rounding makes it wander. */
const MOST_ROUNDS = 60;
/** How far off, as a share of itself, the ratio of a similar problem is taken to be. */
const GUESS_ERROR = 0.01;

/** Bounds by state divide their error by this share or more, and so could not close below it. */
const LEAST_SHARE = 1e-6;

/** The ordinary solver's two halves. */
export interface AverageSolver {
  patient: boolean;
  /** Finds the gains, which may differ between states. */
  gains(task: Task): Promise<Solved>;
  /** Takes the policy among those that earn them which puts off no reward. */
  bias(task: Task, solved: Solved): Promise<Solved>;
}

interface Lengths extends Divisors {
  /** Whether every pass has the same divisor, and no decision changes that of a part of one. */
  isFixed: boolean;
}

/** The reward less `ratio` for each unit of the divisor. */
function charged(ratio: number): number[] {
  return weightOn(CHANNEL.divisor, -ratio).with(CHANNEL.objective, 1);
}

async function lengthsOf(task: Task, passes: Backup): Promise<Lengths> {
  const [longest, shortest] = [1, -1].map((sign) =>
    passes.varied!({ weights: weightOn(CHANNEL.divisor, sign), atFeedback: true }),
  );
  const [zeros, out] = passes.vectors(2)!;
  const most = longest.bellman(zeros, out).high;
  const sumOfLongest = out.reduce((sum, length) => sum + length, 0);
  const least = -shortest.bellman(zeros, out).high;
  const spread = out.reduce((sum, length) => sum + length, 0) + sumOfLongest;
  const noise = 4 * passes.rounding * most;
  const isFixed = most - least <= noise && spread <= noise * passes.size;
  passes.release([zeros, out]);
  if (isFixed || least > most / 100) return { least, most, isFixed };
  // Where a pass may have no divisor, its least long-run mean is an average problem of its own.
  const rough = { backup: shortest, tolerance: 0.25, monitor: task.monitor };
  const { gains, above, values, basis } = await iterate(rough, { average: true, patient: false });
  passes.release([values, basis]);
  return { least: Math.max(least, -(gains as number) - above, Number.MIN_VALUE), most, isFixed };
}

/**
 * Every pass has the same divisor, so the gain for each pass gives the ratio. From within a pass,
 * the relative values forgo that gain only for the part of the pass that is left.
 */
async function withFixedLength(task: Task, solver: AverageSolver, length: number): Promise<Solved> {
  const { backup: passes } = task;
  const found = await solver.gains(task);
  const solved = typeof found.gains === "number" ? found : await solver.bias(task, found);
  const { gains, values, basis } = solved;
  const bounds = { below: solved.below / length, above: solved.above / length };
  if (typeof gains === "number") {
    passes.varied!({ weights: charged(gains / length) }).bellman(values, basis);
    return { ...solved, ...bounds, gains: gains / length, values: basis, basis: values };
  }
  const ratios = gains!.map((gain) => gain / length);
  const [zeros, left] = passes.vectors(2) ?? [];
  if (!left) return { ...solved, ...bounds, gains: ratios, converged: false };
  passes.varied!({ weights: weightOn(CHANNEL.divisor, 1) }).bellman(zeros, left);
  ratios.forEach((ratio, state) => (values[state] += ratio * (length - left[state])));
  passes.release([zeros, left]);
  return { ...solved, ...bounds, gains: ratios };
}

interface Round {
  ratio: number;
  /** The last change in the ratio. */
  step: number;
}

async function bySecant(task: Task, patient: boolean, { least, most }: Lengths): Promise<Solved> {
  const { backup: passes, tolerance, monitor } = task;
  const reached = task.checkpoint?.take<Round & { values: Float64Array }>("ratio");
  let guess = reached ? (values: Float64Array) => values.set(reached.values) : task.guess;
  let { ratio, step } = reached ?? { ratio: task.gain ?? 0, step: GUESS_ERROR * (task.gain ?? 0) };
  const checkpoint: Checkpoint | undefined = task.checkpoint && {
    take: () => undefined,
    leave: (_, state) => task.checkpoint!.leave("ratio", () => ({ ...state(), ratio, step })),
  };
  let slope = (least + most) / 2;
  let last: Solved | undefined;
  let sweeps = 0;
  let hasTriedZero = false;
  for (let round = 1; ; round++) {
    const needed = ROUND_PRECISION * (ratio === 0 ? Number(!hasTriedZero) : Math.abs(step / ratio));
    const precision = Math.max(tolerance / 4, Math.min(ROUND_PRECISION, needed));
    const backup = passes.varied!({ weights: charged(ratio), atFeedback: true });
    const solved = await iterate(
      { backup, tolerance: precision, monitor, checkpoint, guess },
      { average: true, patient, offset: ratio * least, resumed: last },
    );
    const gain = solved.gains as number;
    const [low, high] = [gain - solved.below, gain + solved.above];
    const lower = ratio + Math.min(low / least, low / most);
    const upper = ratio + Math.max(high / least, high / most);
    const allowance = Math.max(high - low, (tolerance / 4) * Math.abs(ratio) * least);
    const converged =
      solved.converged && precision === tolerance / 4 && Math.abs(gain) <= allowance;
    // No tolerance relative to a ratio of 0 can be met, except by a solve that starts from it.
    const mayBeZero: boolean = lower <= 0 && upper >= 0 && !hasTriedZero;
    sweeps += solved.sweeps;
    if (converged || monitor.expired || round === MOST_ROUNDS || !(solved.converged || mayBeZero)) {
      const middle = (lower + upper) / 2;
      const bounds = { below: middle - lower, above: upper - middle };
      return { ...solved, ...bounds, gains: middle, converged, sweeps };
    }
    if (last && step !== 0)
      slope = Math.min(most, Math.max(least, ((last.gains as number) - gain) / step));
    const isZero: boolean =
      mayBeZero && (upper - lower <= 2 * ((high - low) / least) || !solved.converged);
    step = isZero ? -ratio : gain / slope;
    ratio += step;
    hasTriedZero ||= isZero;
    guess = isZero ? (values) => values.fill(0) : undefined;
    last = solved;
  }
}

export async function solveRatio(task: Task, solver: AverageSolver): Promise<Solved> {
  const passes = task.backup.varied!({ weights: [1], inPasses: true });
  const lengths = await lengthsOf(task, passes);
  const inPasses = { ...task, backup: passes };
  const solved = lengths.isFixed
    ? await withFixedLength(inPasses, solver, lengths.most)
    : await bySecant(inPasses, solver.patient, lengths);
  // Explicit rows are quicker for ratios that differ between states.
  if (!solved.converged && !lengths.isFixed && solver.patient && !task.monitor.expired) {
    const steps = task.backup.varied!({ weights: [1] });
    const divisors = await lengthsOf(task, steps);
    if (divisors.least > LEAST_SHARE * divisors.most)
      return solveMultichainRatio({ ...task, backup: steps }, solved, divisors, solver.bias);
  }
  const { gains, values: basis, basis: values, below, above } = solved;
  if (typeof gains !== "number" || !solved.converged || task.backup.isChain) return solved;

  // A reward can be put off within a pass too, so that is looked for step by step.
  const backup = task.backup.varied!({ weights: charged(gains) });
  backup.bellman(basis, values);
  const error = (below + above) * lengths.most;
  const stepwise = { ...solved, basis, values, gains: 0, below: error, above: error };
  return { ...(await solver.bias({ ...task, backup }, stepwise)), gains, below, above };
}
