// Rules for a model that is solved by collocation. They are fitted at states that the best policy
// visits and at some from all over, and judged by collocation too.
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { adapt, startOrigin } from "../../runtime/continuous/adapt.js";
import { anyStates } from "../../runtime/continuous/faults.js";
import { visitsOf } from "../../runtime/continuous/paths.js";
import { ContinuousSolution } from "../../runtime/continuous/solution.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { deadEnd } from "../../runtime/mdp/formulas.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import { featuresIn, type RuleSubject } from "./features.js";
import { ANYWHERE, type Judge, type Judged } from "./follower.js";
import { type Decided, formulaChoices } from "./formulas.js";
import type { Choice, Lists } from "./list.js";
import type { Setting } from "./problem.js";
import { type Row, Sample } from "./sample.js";

const WALK = { runs: 10, steps: 60 };
const STATES = { fitted: 400, compared: 200 };
/** As a share of the value: a loss that is not worth a digit. */
const NEGLIGIBLE = 1e-6;
/** Judging takes about as long as this many multiply-adds of a finite model. */
const WORK = 1e8;

export class ContinuousJudge implements Judge {
  readonly work = WORK;
  readonly strays: Situation[] = [];
  private readonly anywhere: Point[];

  constructor(
    private readonly setting: Setting,
    private readonly best: ContinuousSolution,
    private readonly monitor: ProgressMonitor,
  ) {
    this.anywhere = anyStates(best.program, STATES.fitted);
  }

  /** As maximised. */
  get usualValue(): number {
    const { best, anywhere } = this;
    return best.program.sign * (best.headline() ?? best.valueAt(anywhere[0].slice())).value;
  }

  private examples(): Decided[] {
    const { best, setting, anywhere } = this;
    const { program } = best;
    const decide = (x: Point): number => best.decide(x);
    const walk = { ...WALK, from: [], runs: program.equations.start ? WALK.runs : 0 };
    const visits = Array.from(visitsOf(program, decide, walk), ({ x, weight }) => ({
      x: x.slice(),
      weight: weight / WALK.runs,
    }));
    const total = visits.reduce((sum, { weight }) => sum + weight, 0);
    const each = (ANYWHERE * total || 1) / anywhere.length;
    // An average's losses are by the step, and a total's add up.
    const scale = program.criterion === "average" ? 1 / (total || 1) : 1;
    return [...visits, ...anywhere.map((x) => ({ x: x.slice(), weight: each }))].map(
      ({ x, weight }) => {
        decide(x);
        const q = best.qValue(x);
        const lossOf = (tried: Point): number => Math.max(0, q - best.qValue(tried)) || 0;
        return { x, weights: setting.weights, weight: scale * weight, lossOf };
      },
    );
  }

  sample(compiled: RuleSubject): Sample {
    const { setting } = this;
    const { program } = setting;
    const examples = this.examples();
    const total = examples.reduce((sum, { weight }) => sum + weight, 0);
    const negligible = (NEGLIGIBLE * Math.abs(this.usualValue)) / total;
    const sample = new Sample(
      setting,
      program.stages.map((_, stage) => {
        const features = featuresIn(compiled, program, stage);
        const own = examples.filter(({ x }) => setting.stageOf(x) === stage);
        const first: Choice = { decide: () => 0, values: [] };
        const choices =
          own.length > 0
            ? formulaChoices(program, compiled.model.actions, features, own, negligible)
            : [first];
        return { features, choices };
      }),
    );
    for (const { x, weights, weight, lossOf } of examples) {
      const row: Row = { x, weights, weight };
      sample.add(row, () => lossOf(x));
    }
    return sample;
  }

  async judge(lists: Lists): Promise<Judged> {
    const { best, setting, monitor } = this;
    const { program, data } = best;
    const policy = {
      decide: (x: Point) => setting.decide(lists, { x, weights: setting.weights }),
      fault: (x: Point) => deadEnd(program, x),
    };
    const origins = setting.starts.length > 0 ? [startOrigin(program)] : [];
    const { goal, accuracy } = data;
    const found = await adapt({ program, goal, accuracy, policy }, origins, monitor);
    const own = new ContinuousSolution(program, found.data, policy);
    const [start] = found.estimates;
    const judged: Judged = {
      value: start?.value,
      meanLoss: 0,
      worst: { loss: -Infinity, at: { x: this.anywhere[0], weights: setting.weights } },
      error: (start?.error ?? 0) + (best.headline()?.error ?? 0),
      converged: found.data.converged,
    };
    const compared = this.anywhere.slice(0, STATES.compared);
    for (const x of compared) {
      const [most, earned] = [best, own].map((solution) => solution.valueAt(x.slice()));
      // A loss that the two errors could explain is not counted.
      const gap = program.sign * (most.value - earned.value);
      const loss = gap > most.error! + earned.error! ? gap : 0;
      judged.meanLoss += loss / compared.length;
      if (loss > judged.worst.loss) judged.worst = { loss, at: { x, weights: setting.weights } };
    }
    return judged;
  }
}
