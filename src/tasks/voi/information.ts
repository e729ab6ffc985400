// The value of information: what knowing an unknown from the start would add to what the manager
// earns under their way of learning, with the truth drawn once.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { stepsFor } from "../../runtime/beliefs/belief-mdp.js";
import { visibleCount } from "../../runtime/beliefs/visible.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import { simplexSize } from "../../runtime/beliefs/simplex.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { evaluate } from "../../runtime/evaluation/evaluate.js";
import type { Host } from "../../runtime/context/host.js";
import { normalised, type Situation, startsOf } from "../../runtime/mdp/situation.js";
import type { PolicyData } from "../../runtime/policies/policies.js";
import type { Program } from "../../runtime/mdp/program.js";
import { stepWork } from "../../runtime/simulation/step-work.js";
import {
  defaultSteps,
  simulate,
  type SimulateSettings,
} from "../../runtime/simulation/simulate.js";
import { Planner } from "../../runtime/planning/planner.js";
import { type SolveSettings } from "../../runtime/solving/solve.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { requireSupport } from "../../runtime/mdp/supports.js";

/** Up to this many rows, a manager whose weights move is followed exactly on a grid of beliefs. */
const FEW_ROWS = 2e4;
const USUAL_RUNS = 200;
const LEAST_RUNS = 8;
/** If the usual runs would take more counted seconds than this, so few are tried first. */
const FIRST_TRY = { seconds: 10, runs: 48 };
/** Those are enough if each margin is within this share of its answer, or this of the value. */
const SMALL = { ofAnswer: 0.1, ofValue: 0.001 };

export interface Information {
  converged: boolean;
  method: "solved" | "belief grid" | "simulated";
  /** What the manager earns as things are. */
  value: number;
  perfect: number;
  partial: Record<string, number>;
  /** The step between weights, where the values rest on a grid of beliefs. */
  gridStep?: number;
  /** Where the method is simulation. */
  se?: { value: number; perfect: number; partial: Record<string, number> };
}

type Start = Situation & { probability: number };

/** What being told something could be: for each hypothesis, which of the answers it gives. */
interface Telling {
  name: string;
  answers: number[];
}

function given(weights: Float64Array, isPossible: (k: number) => boolean): Float64Array {
  return weights.map((weight, k) => (isPossible(k) ? weight : 0));
}

/** By telling. The first error is that of the value, and the others those of the differences from it. */
interface Simulated {
  values: number[];
  errors: number[];
}

/** A margin of 0 may only mean that no run met what the information is good for. */
function isPrecise({ values: [value, ...told], errors: [, ...errors] }: Simulated): boolean {
  return errors.every((error, k) => {
    const small = Math.max(
      SMALL.ofAnswer * Math.abs(told[k] - value),
      SMALL.ofValue * Math.abs(value),
    );
    return error > 0 && 2 * error <= small;
  });
}

class Inquiry {
  converged = true;
  readonly manager: Planner;
  readonly prior: Float64Array;
  /** Nothing, everything, and then each unknown alone. */
  readonly tellings: Telling[];

  constructor(
    private readonly program: Program,
    private readonly starts: Start[],
    private readonly from: Point | undefined,
    private readonly weights: Weights | undefined,
    private readonly host: Host,
    private readonly settings: SolveSettings & SimulateSettings,
    private readonly monitor: ProgressMonitor,
  ) {
    const { beliefs, definition } = program;
    const { hypotheses, hiddenCount, prior } = beliefs.cases;
    this.manager = new Planner(
      program,
      definition.learning.mode,
      host,
      { ...settings, times: "policy" },
      monitor,
    );
    this.prior = weights ? beliefs.ofHypotheses(weights) : prior;
    const unknowns = program.beliefs.variables.filter(({ isHidden }) => !isHidden);
    const each = unknowns.map(({ name, positions }) => ({
      name,
      answers: hypotheses.map((_, k) => positions[k * hiddenCount]),
    }));
    this.tellings = [
      { name: "", answers: hypotheses.map(() => 0) },
      { name: "", answers: hypotheses.map((_, k) => k) },
      ...each,
    ];
  }

  /** The starts of a manager who has been told, each with its chance and the answer that led to it. */
  private after({ answers }: Telling): Start[] {
    const { hiddenCount } = this.program.beliefs.cases;
    return [...new Set(answers)].flatMap((answer) =>
      this.starts.flatMap(({ x, weights, probability }) => {
        const left = given(weights, (k) => answers[Math.floor(k / hiddenCount)] === answer);
        const chance = left.reduce((a, b) => a + b);
        return chance > 0
          ? [{ x, weights: normalised(left), probability: probability * chance }]
          : [];
      }),
    );
  }

  /** An active manager's solved value is what they earn. */
  async solved(): Promise<number[]> {
    const starts = this.tellings.map((telling) => this.after(telling));
    await this.manager.plan(starts.flat());
    return starts.map((own) =>
      own.reduce(
        (sum, start) =>
          sum +
          start.probability * this.manager.solutionAt(start).answer(start.x, start.weights).value,
        0,
      ),
    );
  }

  async onGrid(): Promise<number[]> {
    const { program, manager, host, monitor } = this;
    const reward = program.definition.rewards[program.definition.objective!.reward];
    const values: number[] = [];
    for (const telling of this.tellings) {
      let value = 0;
      for (const { x, weights, probability } of this.after(telling)) {
        await manager.plan([{ x, weights }]);
        const policy: PolicyData = { name: "", kind: "managed", manager, mode: manager.mode };
        const { policies, converged } = await evaluate(
          { manager: program, world: program, policies: [policy], from: x, weights, solved: true },
          host,
          { ...this.settings, steps: 0, drawsOnce: true },
          monitor,
        );
        this.converged &&= converged;
        value += probability * policies[0].rewards[reward].mean;
      }
      values.push(value);
    }
    return values;
  }

  async simulated(): Promise<Simulated> {
    const { program, manager, tellings, settings } = this;
    await manager.plan(tellings.flatMap((telling) => this.after(telling)));
    const policies = tellings.map((): PolicyData => ({ name: "", kind: "managed", manager }));
    const step = stepWork({ manager: program, world: program, policies, solved: true }, true);
    const work = USUAL_RUNS * (settings.steps ?? defaultSteps(program)) * step;
    if (settings.runs === undefined && work > FIRST_TRY.seconds) {
      const first = await this.simulatedBy(FIRST_TRY.runs);
      if (isPrecise(first) || this.monitor.expired) return first;
      this.converged = true;
    }
    return this.simulatedBy(settings.runs ?? USUAL_RUNS);
  }

  /** Each hypothesis gets its share of the runs, in which all the managers meet the same luck. */
  private async simulatedBy(allRuns: number): Promise<Simulated> {
    const { program, manager, prior, tellings, settings, from } = this;
    const { beliefs, definition } = program;
    const reward = definition.rewards[definition.objective!.reward];
    const [values, variances] = [tellings.map(() => 0), tellings.map(() => 0)];
    for (const [hypothesis, weight] of prior.entries()) {
      if (weight === 0) continue;
      const toldOf = ({ answers }: Telling): Float64Array =>
        normalised(given(prior, (k) => answers[k] === answers[hypothesis]));
      const policies = tellings.map((telling): PolicyData => ({
        name: "",
        kind: "managed",
        manager,
        mode: manager.mode,
        told: toldOf(telling),
      }));
      const runs = Math.max(LEAST_RUNS, Math.round(weight * allRuns));
      const design = {
        ...settings,
        runs,
        seed: ((settings.seed ?? 1) + 7919 * hypothesis) % 2 ** 32,
        truths: beliefs.cases.hypotheses[hypothesis],
        paths: "none" as const,
        settles: true,
      };
      const { simulation } = await simulate(
        { manager: program, world: program, policies, from, weights: this.weights, solved: true },
        this.host,
        design,
        this.monitor,
      );
      this.converged &&= simulation.converged;
      simulation.policies.forEach(({ rewards }, k) => {
        values[k] += weight * rewards[reward].mean;
        // The first is the manager as things are, and the others count by their difference from that.
        variances[k] += (weight * (rewards[reward].difference ?? rewards[reward]).se) ** 2;
      });
    }
    return { values, errors: variances.map(Math.sqrt) };
  }
}

export async function valueOfInformation(
  program: Program,
  at: Situation | undefined,
  weights: Weights | undefined,
  host: Host,
  settings: SolveSettings & SimulateSettings,
  monitor: ProgressMonitor,
): Promise<Information> {
  const { beliefs, plan, criterion, sign } = program;
  requireSupport(program, "voi");
  if (!at && !program.equations.start)
    fail(
      "missing",
      `The model has no \`start\`. Add one, or say where to begin with ${option("at")}.`,
    );
  if (at && (at.x[program.timeSlot] >= program.horizon || program.stopAt(at.x) >= 0))
    fail(
      "usage",
      `The process has ended where ${option("at")} or the records leave it, so no decision is left to inform. Say where to begin with ${option("at")}.`,
    );
  const inquiry = new Inquiry(
    program,
    at ? [{ ...at, probability: 1 }] : startsOf(program, weights),
    at?.x,
    at?.weights ?? weights,
    host,
    settings,
    monitor,
  );
  const { manager, tellings } = inquiry;
  const rows =
    simplexSize(beliefs.size, stepsFor(program, beliefs.size) ?? Infinity) *
    visibleCount(program) *
    program.decisionCount;
  const hasGrid =
    rows <= FEW_ROWS &&
    !plan.beliefs!.inProblem &&
    criterion !== "average" &&
    settings.runs === undefined;
  const method = manager.learnsActively ? "solved" : hasGrid ? "belief grid" : "simulated";
  try {
    const { values, errors } =
      method === "simulated"
        ? await inquiry.simulated()
        : {
            values: await (hasGrid && !manager.learnsActively
              ? inquiry.onGrid()
              : inquiry.solved()),
            errors: undefined,
          };
    const named = (numbers: number[]): Pick<Information, "perfect" | "partial"> => ({
      perfect: numbers[1],
      partial: Object.fromEntries(tellings.slice(2).map(({ name }, k) => [name, numbers[k + 2]])),
    });
    const isOnGrid =
      method === "belief grid" ||
      (method === "solved" &&
        manager.solutionAt({ weights: beliefs.joint(inquiry.prior) }).covers === "belief grid");
    return {
      converged: inquiry.converged && manager.converged,
      method,
      value: values[0],
      ...named(values.map((value) => sign * (value - values[0]) + 0)),
      gridStep: isOnGrid ? 1 / stepsFor(program, beliefs.size)! : undefined,
      se: errors && { value: errors[0], ...named(errors) },
    };
  } finally {
    manager.close();
  }
}
