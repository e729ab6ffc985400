// Solves again with each grid and rule made finer, one at a time and then together. How far the value
// moves shows the size of the error of discretising. It is no bound: the finer model has one too.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { listed } from "../../base/diagnostics/wording.js";
import { describeWitness } from "../../base/values/witness.js";
import { sizeOfMove } from "../../report/phrases/refinement.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import { simplexSize } from "../../runtime/beliefs/simplex.js";
import type { Host } from "../../runtime/context/host.js";
import { Program } from "../../runtime/mdp/program.js";
import type { SolveSettings } from "../../runtime/solving/solve.js";
import { type SolvedModel, solveModel } from "../../runtime/planning/solved-model.js";
import { solvingWork } from "../../runtime/solving/work.js";
import { Interrupted, type ProgressMonitor } from "../../runtime/context/progress.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { compare, comparingWork, type Comparison, moveBetween, tableLoss } from "./compare.js";
import { type Knob, knobsOf } from "./knobs.js";

/** Without a time limit, refining may take this many counted seconds, or this many times what solving took. */
const BUDGET = { seconds: 60, times: 10 };

export interface RefineSettings extends SolveSettings {
  /** In place of the usual budget, in counted seconds. */
  seconds?: number;
  /** The option that gave `seconds`, for advice to name. */
  budgetOption?: string;
  /** Those that replaced the priors. */
  weights?: Weights;
}

export interface Refined extends Partial<Comparison> {
  name: string;
  change: string;
  /** Why there are no results. */
  skipped?: string;
  /** From the start, if there is one. */
  value?: number | null;
  move?: number | null;
  /** What the first policy's table loses from the start of this model; only for the finest. */
  policyLoss?: number;
}

export interface Refinement {
  value: number | null;
  /** Each alone, then all together; none if there is nothing to refine. */
  trials: Refined[];
  /** The one that alone moves the value most. */
  mattersMost?: string;
}

class Refiner {
  private readonly host: Host;
  private readonly firstWork: number;
  private readonly budget: number;
  private spent = 0;

  constructor(
    private readonly compiled: Compiled,
    private readonly solved: SolvedModel,
    host: Host,
    private readonly settings: RefineSettings,
    private readonly monitor: ProgressMonitor,
  ) {
    this.firstWork = solvingWork(solved.strategy);
    const usual = monitor.isLimited
      ? monitor.secondsLeft
      : Math.max(BUDGET.seconds, BUDGET.times * this.firstWork);
    this.budget = settings.seconds ?? usual;
    // The first solution is still held, and the last finer one may not have been freed yet.
    this.host = { ...host, memory: host.memory / 2 };
  }

  /** The finer model, and roughly how many times the work it takes. */
  private finer(knobs: Knob[]): [Program, number] {
    const { strategy, manager } = this.solved;
    const { definition: first, plan, stateCount, settings } = manager.program;
    const simplex = strategy.grid?.mdp.simplex;
    // Left to itself, a grid of beliefs would grow coarser as the states grow in number.
    const steps = simplex && simplex.steps * (knobs.some(({ span }) => !span) ? 2 : 1);
    const { definition } = this.compiled.recompile({
      finer: knobs.flatMap(({ span }) => span ?? []),
      learning: { ...first.learning, points: steps ? steps + 1 : first.learning.points },
    });
    const program = new Program(definition, settings);
    const beliefs = simplex ? simplexSize(simplex.point(0).length, steps!) / simplex.size : 1;
    return [
      program,
      beliefs *
        Math.max(program.stateCount / stateCount, program.plan.sweepCost / plan.sweepCost || 1),
    ];
  }

  async trial(name: string, change: string, knobs: Knob[], isFinest: boolean): Promise<Refined> {
    const { solved, host, settings, monitor } = this;
    const skipped = (why: string): Refined => ({ name, change, skipped: why });
    const advice = `A longer ${option(settings.budgetOption ?? "timeLimit")} allows more.`;
    const late = `The time for refining ran out. ${advice}`;
    if (monitor.expired) return skipped(late);
    if (settings.weights && knobs.some(({ isUnseen }) => isUnseen))
      return skipped("The beliefs that were given are about its present values.");
    try {
      const [program, growth] = this.finer(knobs);
      const comparing = comparingWork(solved);
      // Following the first policy on the finest model takes about as long as solving that.
      const seconds = (isFinest ? 2 : 1) * growth * this.firstWork + comparing;
      // Under the user's own limit, the clock says what is left.
      const isTimed = monitor.isLimited && settings.seconds === undefined;
      const left = isTimed ? monitor.secondsLeft : Math.max(0, this.budget - this.spent);
      if (seconds > left)
        return skipped(
          `It would take about ${Number(seconds.toPrecision(2))} s of work, and ${Math.round(left)} s of ${Math.round(this.budget)} s were left. ${advice}`,
        );
      const { accuracy, tolerance, threads, engine } = settings;
      const plain = { accuracy, tolerance, threads, engine, times: [] };
      const fine = await solveModel(program, [], settings.weights, host, plain, monitor);
      this.spent += solvingWork(fine.strategy) + comparing;
      if (!fine.manager.converged)
        return skipped(monitor.expired ? late : "It could not be solved to the tolerance.");
      const [before, after] = [solved.headline, fine.headline];
      const comparison = await compare(solved, fine, monitor);
      const policyLoss = isFinest
        ? await tableLoss(solved, fine, host, plain, monitor).catch(
            (thrown) => void reasonFor(thrown, late),
          )
        : undefined;
      return {
        name,
        change,
        value: after?.value ?? null,
        move: before && after ? moveBetween(before, after) : null,
        ...comparison,
        policyLoss,
      };
    } catch (thrown) {
      return skipped(reasonFor(thrown, late));
    }
  }
}

/** A finer model may be too large, or make no sense at its new points. Anything else is thrown on. */
function reasonFor(thrown: unknown, late: string): string {
  if (thrown instanceof Interrupted) return late;
  if (!(thrown instanceof DiagnosticError)) throw thrown;
  const [{ message, witness, code }] = thrown.diagnostics;
  const [first] = message.split("\n");
  return code === "too-large"
    ? first
    : `The finer model has an error${witness ? ` at ${describeWitness(witness)}` : ""}: ${first}`;
}

export async function refine(
  compiled: Compiled,
  solved: SolvedModel,
  host: Host,
  settings: RefineSettings,
  monitor: ProgressMonitor,
): Promise<Refinement> {
  const { strategy, headline } = solved;
  const points = strategy.grid && strategy.grid.mdp.simplex.steps + 1;
  const knobs: Knob[] = [
    ...knobsOf(compiled),
    ...(points ? [{ name: "beliefs", change: `${points} to ${2 * points - 1} points` }] : []),
  ];
  const refiner = new Refiner(compiled, solved, host, settings, monitor);

  const trials: Refined[] = [];
  for (const knob of knobs)
    trials.push(await refiner.trial(knob.name, knob.change, [knob], knobs.length === 1));
  const most = trials.reduce((a, b) => (sizeOfMove(b) > sizeOfMove(a) ? b : a), trials[0]);
  const done = knobs.filter((_, k) => !trials[k].skipped);
  if (done.length > 1) {
    const name =
      done.length < knobs.length
        ? `${listed(done.map((knob) => knob.name))} together`
        : "all together";
    trials.push(await refiner.trial(name, "", done, true));
  }

  return {
    value: headline?.value ?? null,
    trials,
    mattersMost: most && sizeOfMove(most) > 0 ? most.name : undefined,
  };
}
