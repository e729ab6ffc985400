// The check of a solution: from the start, and from the states that were asked about.
import type { Weights } from "../mdp/belief-space.js";
import type { ProgressMonitor } from "../context/progress.js";
import { withoutCounting } from "../mdp/posterior.js";
import { rangeWarnings } from "../continuous/ranges.js";
import { exists, stopAt } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { seenState, type Situation, startsOf } from "../mdp/situation.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { Bounded, Solution } from "../solving/solution.js";
import { sweepWork } from "../solving/sweep-work.js";
import { type SolvedModel, valuesOf } from "../planning/solved-model.js";
import { type Claim, FIRST_LOOK } from "./check.js";
import { type Checked, checked } from "./checked.js";
import { unchecked } from "./unchecked.js";
import { discretisationsOf, isApproximate } from "./discretisations.js";
import { followersOf } from "./followers.js";

const SHARE_OF_SOLVING = 0.01;
/** The share of a first look that the benchmark's sweep can spare for each of its scenarios. */
const BRIEF = 0.25;
const MOST_STATES = 4;
/** The fractional parts of these roots' multiples fill a cube evenly (Richtmyer's sequence). */
const STRIDES = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37].map(Math.sqrt);

const exactly = (value: number): Bounded => ({ value, lower: value, upper: value });

/** A few states spread over the space, in which the process goes on. */
function spreadStates(program: Program, strategy: Solution, weights: Weights): Situation[] {
  const found = new Map<string, Situation>();
  // With stages or `states where`, few combinations may be states, so those are taken by number.
  const space: StateSpace | undefined =
    program.plan.restricted || program.definition.stages ? strategy.space : undefined;
  for (let k = 1; k <= 50 * MOST_STATES && found.size < MOST_STATES; k++) {
    const position = (axis: number, size: number): number =>
      Math.floor(((k * STRIDES[axis % STRIDES.length]) % 1) * size);
    const x = program.point();
    if (space) space.assign(x, position(0, space.size));
    else
      for (const slot of program.states) {
        const { domain, hidden, counted } = program.slots[slot];
        if (!hidden && !counted) x[slot] = domain.valueAt(position(slot, domain.size));
      }
    if (exists(program, x) && stopAt(program.writtenAt(weights), x) < 0)
      found.set(x.join(), { x, weights });
  }
  return [...found.values()];
}

function claimsOf(solved: SolvedModel, asked: Situation[], weights?: Weights): Claim[] {
  const { manager, main, strategy, headline } = solved;
  const { program } = manager;
  const limits = valuesOf(solved)?.constrained?.limits;
  const fromStart: Claim[] =
    program.equations.start && headline
      ? [
          {
            starts: program.plan.beliefs ? startsOf(program, weights) : [],
            values: [headline, ...(limits ?? []).map(({ level }) => exactly(level))],
          },
        ]
      : [];
  const stride = Math.ceil(asked.length / MOST_STATES);
  const situations = [
    ...asked.filter((_, k) => k % stride === 0),
    ...(program.equations.start ? [] : spreadStates(program, strategy, main.weights)),
  ];
  // A limit holds only from the start, and so does the policy that meets it.
  const others = (limits ? [] : situations).map((situation): Claim => {
    const { value, lower, upper, error } = manager
      .readyFor(situation.weights)!
      .answer(situation.x, situation.weights);
    return {
      starts: [{ ...situation, probability: 1 }],
      from:
        program.criterion === "horizon"
          ? { ...seenState(program, situation.x), time: situation.x[program.timeSlot] }
          : seenState(program, situation.x),
      values: [{ value, lower, upper, error }],
    };
  });
  const finite = ({ values }: Claim): boolean => Number.isFinite(values[0].value);
  const all = [...fromStart, ...others].filter(finite);
  // Any grid has a state in which little is earned and that little is far off, such as beside a stop.
  const leastSize =
    all.reduce((sum, { values }) => sum + Math.abs(values[0].value), 0) / all.length;
  return all.map((claim) => (claim.from ? { ...claim, leastSize } : claim));
}

/** The manager must have planned for `asked`. `weights` are those that replaced the priors. */
export async function checkSolution(
  solved: SolvedModel,
  asked: Situation[],
  weights: Weights | undefined,
  monitor: ProgressMonitor,
  isBrief = false,
): Promise<Checked> {
  const { manager, strategy } = solved;
  const { program, learnsActively } = manager;
  if (!isApproximate(program, strategy.grid?.mdp)) return unchecked();
  const discretisations = discretisationsOf(program, strategy.grid?.mdp);
  const objective = { reward: program.definition.objective!.reward, discount: program.discount };
  const measures = [objective, ...(program.equations.constraints ?? [])];
  const subject = {
    manager: program,
    world: manager.counting && !learnsActively ? withoutCounting(program) : program,
    learns: learnsActively,
    drawsOnce: learnsActively,
    measures,
    discretisations,
    isBrief,
    collocated: strategy.continuous && { swing: strategy.continuous.swing },
  };
  const followers = followersOf(program, strategy, (own) =>
    own ? manager.readyFor(own)! : strategy,
  );
  if (followers.length === 0)
    return unchecked("Its decisions at all times were too many to keep, so try `simulate`.");
  const solving = strategy.sweeps * sweepWork(strategy);
  const work = Math.max(FIRST_LOOK, SHARE_OF_SOLVING * solving) * (isBrief ? BRIEF : 1);
  const check = await checked(
    subject,
    claimsOf(solved, asked, weights),
    followers,
    { work },
    monitor,
  );
  if (!program.equations.continuous || !check.asWritten) return check;
  const { claim, asWritten } = check.contradicted ?? check.verdicts[0];
  const from = claim.starts.map(({ x }) => x);
  const found = rangeWarnings(strategy.program, (x) => strategy.decide(x), from, asWritten.held);
  return {
    ...check,
    culprits: [...check.culprits, ...found.map(({ name }) => name)],
    diagnostics: [...found.map(({ warning }) => warning), ...check.diagnostics],
  };
}
