// Does a sweep's jobs, one after another, in whichever process it is put.
import { describeWitness } from "../../base/values/witness.js";
import { failureOf } from "../session/task.js";
import type { Done, Job, ScenarioJob, SwitchJob } from "./jobs.js";
import { type Result, ScenarioSolver } from "./solver.js";
import { locate, switching } from "./switches.js";
import { DiagnosticError, type Diagnostic } from "../../base/diagnostics/diagnostic.js";
import type { SolutionData } from "../../runtime/solving/tabular.js";

/** Keeps the values of anchors, for the scenarios that start from them. It may forget any. */
export interface Starts {
  write(name: string, data: object): void;
  read<Data>(name: string): Data | undefined;
}

export class Worker {
  constructor(
    private readonly solver: ScenarioSolver,
    private readonly starts: Starts,
    private readonly beforeSolving?: () => void,
  ) {}

  private solveFrom(
    ...task: Parameters<ScenarioSolver["solve"]>
  ): ReturnType<ScenarioSolver["solve"]> {
    this.beforeSolving?.();
    return this.solver.solve(...task);
  }

  private async solveAnchor({ key, scenario }: ScenarioJob): Promise<[Result, SolutionData?]> {
    const solving = this.solveFrom(scenario);
    const [, from] = (await unlessFaulty(solving)) ?? [];
    this.starts.write(`start-${key}`, { from });
    return solving;
  }

  private async solve(job: ScenarioJob): Promise<Result> {
    const { scenario, anchor, isAnchor } = job;
    if (isAnchor) return (await this.solveAnchor(job))[0];
    const kept = anchor && this.starts.read<{ from?: SolutionData }>(`start-${anchor.key}`);
    // An anchor gives the same values each time, so those that are gone can be made again.
    const from = kept ? kept.from : anchor && (await unlessFaulty(this.solveAnchor(anchor)))?.[1];
    return (await this.solveFrom(scenario, from))[0];
  }

  private locate({ scenario, axis, place, sides, moving }: SwitchJob): Promise<Done["switches"]> {
    let from: SolutionData | undefined;
    return locate(...sides, async (x) => {
      // The scenarios on either side have been checked.
      const [result, data] =
        (await unlessFaulty(this.solveFrom(scenario.with(axis, x), from, true))) ?? [];
      from = data;
      return result && switching(result.verdicts[place], moving);
    });
  }

  /** A scenario's fault is its result. Only a bug in mdpc is thrown. */
  async perform(job: Job): Promise<Done> {
    const { key } = job;
    try {
      return "sides" in job
        ? { key, switches: await this.locate(job) }
        : { key, result: await this.solve(job) };
    } catch (thrown) {
      const failure = failureOf(thrown);
      if (!failure) throw thrown;
      return failed(job, failure.diagnostics);
    }
  }
}

export function failed({ key }: Job, [{ code, message, witness = {} }]: Diagnostic[]): Done {
  const where = describeWitness(witness);
  return { key, error: { code, message: where ? `${message} It happens at ${where}.` : message } };
}

/** Undefined where the model is at fault, which it would be anywhere. */
async function unlessFaulty<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (thrown) {
    if (thrown instanceof DiagnosticError && thrown.diagnostics[0].code !== "file")
      return undefined;
    throw thrown;
  }
}
