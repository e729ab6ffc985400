// Solves one scenario after another, compiling again only for what shapes the model.
import {
  type Diagnostic,
  DiagnosticError,
  fail,
  type Witness,
} from "../../base/diagnostics/diagnostic.js";
import { type File, type Files, sourceOf } from "../../compiler/model/load.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import { reweighedBy, situationFrom } from "../../runtime/beliefs/marginals.js";
import type { LearningMode } from "../../runtime/mdp/definition.js";
import type { Host } from "../../runtime/context/host.js";
import { Program } from "../../runtime/mdp/program.js";
import type { AsWritten } from "../../runtime/checking/check.js";
import type { CheckSettings } from "../../runtime/checking/checked.js";
import { headlineOf } from "../../runtime/checking/solve.js";
import { firstWeights, startsOf } from "../../runtime/mdp/situation.js";
import type { Bounded } from "../../runtime/solving/solution.js";
import { type CheckedAnswer, solveProgram } from "../solve/solve.js";
import type { Attained, SolutionData } from "../../runtime/solving/tabular.js";
import type { SolveSettings } from "../../runtime/solving/solve.js";
import { valuesOf } from "../../runtime/planning/solved-model.js";
import { ProgressMonitor } from "../../runtime/context/progress.js";
import { splitName } from "../../base/values/domain.js";
import type { Setting } from "../../base/values/parameter.js";
import { type Compiled, compileSource, type Overrides } from "../../compiler/pipeline.js";
import { withPlace } from "../../compiler/trace.js";
import { chooseLists, needsLists } from "../refine/lists.js";
import type { Axis, Scenario } from "./scenarios.js";

/** Solves that share the cost of compiling kernels. It is fixed, so that the engine never depends on who else is solved. */
const SOLVES = 8;

/** All that another process needs to solve any scenario just as this one would. */
export interface Study
  extends Pick<SolveSettings, "accuracy" | "tolerance" | "engine">, CheckSettings {
  model: string;
  /** A session's, as they were when the sweep began. */
  files: Map<string, File>;
  overrides: Overrides;
  axes: Axis[];
  /** The parameters that can change without compiling. */
  open: string[];
  at: [name: string, value: string][][];
  /** The actions that are continuous or finely listed, which move and do not switch. */
  moving: string[];
  /** What engines are chosen by, wherever the work is done. */
  memory: number;
}

/** The value and the decision at the start, or at one `--at`. */
export interface Verdict extends Partial<Omit<Bounded, "error">> {
  /** The `error` of `solve`. In a sweep, that name is a scenario's fault. */
  estimatedError?: number;
  /** Null at a stop, and absent where the start is not one state. */
  action?: Witness | null;
  tied?: boolean;
  /** The next best decision, and its loss. */
  second?: Witness;
  margin?: number;
  /** Of `action`, under `subject to`. */
  probability?: number;
  /** The value that the check contradicts. `value` is then what the policy earns as written. */
  discretised?: Bounded;
}

export interface Result {
  converged: boolean;
  sweeps: number;
  /** The start, and then each `--at`. */
  verdicts: Verdict[];
  constraints?: Attained[];
  asWritten?: AsWritten;
  /** What its check has to say, if it failed or could not be made. */
  finding?: Pick<Diagnostic, "code" | "message">;
}

export function isSame(a: Verdict["action"], b: Verdict["action"]): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

export function without(names: string[], action: Witness): Witness {
  return Object.fromEntries(Object.entries(action).filter(([name]) => !names.includes(name)));
}

/** A `continuous` action has no next best value. */
function verdictOf(
  { action, value, lower, upper, error, tied, choices, discretised }: CheckedAnswer,
  continuous: string[],
): Verdict {
  const isOther = (other: Witness): boolean =>
    !isSame(without(continuous, other), action && without(continuous, action));
  const [second] = choices
    .filter((choice) => choice.loss !== null && isOther(choice.action))
    .sort((a, b) => a.loss! - b.loss!);
  const { probability } = choices.find((choice) => isSame(choice.action, action)) ?? {};
  const margin = second?.loss ?? undefined;
  return {
    action,
    value,
    lower,
    upper,
    estimatedError: error,
    tied,
    second: second?.action,
    margin,
    probability,
    discretised,
  };
}

export function isOpen({ open }: Pick<Study, "open">, { name, kind }: Axis): boolean {
  return kind === "parameter" && open.includes(splitName(name).name);
}

export class ScenarioSolver implements Files {
  private last?: { key: string; compiled: Compiled };

  constructor(
    private readonly study: Study,
    private readonly host: Host,
    private readonly threads: number,
    private readonly monitor = new ProgressMonitor(),
  ) {}

  read(name: string, from?: string): File {
    return this.study.files.get(JSON.stringify([name, from]))!;
  }

  private given(scenario: Scenario, wanted: (axis: Axis) => boolean): Setting[] {
    return this.study.axes.flatMap((axis, k) =>
      scenario[k] !== null && wanted(axis)
        ? [{ name: axis.name, value: scenario[k], isLiteral: true }]
        : [],
    );
  }

  /** With the parameters in `open` left as arguments. Lists are chosen only if it `isToSolve`. */
  async prepare(
    scenario: Scenario,
    open: string[],
    isToSolve = false,
  ): Promise<Compiled & { program: Program; weights?: Weights }> {
    const { model, overrides } = this.study;
    const isFolded = (axis: Axis): boolean =>
      (axis.kind === "parameter" || axis.kind === "unknown") && !isOpen({ open }, axis);
    const [objective, learning] = ["objective", "learning"].map(
      (wanted) =>
        this.given(scenario, ({ kind }) => kind === wanted)[0]?.value as string | undefined,
    );
    if (learning && !["active", "passive", "none"].includes(learning))
      fail("bad-value", `\`learning\` is active, passive or none, not \`${learning}\`.`);
    const own: Overrides = {
      ...overrides,
      settings: [...overrides.settings!, ...this.given(scenario, isFolded)],
      objective: objective ?? overrides.objective,
      learning: {
        ...overrides.learning,
        mode: (learning as LearningMode) ?? overrides.learning?.mode,
      },
      keepOpen: open,
    };
    const key = JSON.stringify(own);
    if (this.last?.key !== key) {
      const file = this.read(model);
      this.last = { key, compiled: await compileSource(sourceOf(file), this, own, file.identity) };
    }
    let { compiled } = this.last;
    if (isToSolve && needsLists(compiled.model)) {
      const [{ host, monitor, threads }, { accuracy, at }] = [this, this.study];
      const chosen = await chooseLists(compiled, { accuracy, at, threads }, { host, monitor });
      compiled = compiled.recompile(chosen);
    }
    const program = new Program(
      compiled.definition,
      this.given(scenario, (axis) => isOpen({ open }, axis)),
    );
    const beliefs = this.given(scenario, ({ kind }) => kind === "belief").map(
      ({ name, value }): [string, unknown] => [name, value],
    );
    const weights =
      beliefs.length > 0 ? reweighedBy(program, beliefs, firstWeights(program)) : undefined;
    return { ...compiled, program, weights };
  }

  get settings(): SolveSettings {
    const { accuracy, tolerance, engine } = this.study;
    return { accuracy, tolerance, engine, threads: this.threads, solves: SOLVES };
  }

  private async solveWith(
    scenario: Scenario,
    open: string[],
    from: SolutionData | undefined,
    asDiscretised: boolean | undefined,
  ): Promise<[Result, SolutionData | undefined]> {
    const { program, model, weights } = await this.prepare(scenario, open, true);
    try {
      const asked = this.study.at.map((named) => situationFrom(program, named, weights));
      const starts = startsOf(program, weights);
      const explained = starts.length === 1 ? [starts[0], ...asked] : asked;
      const times = explained.map(({ x }) => x[program.timeSlot]);
      const {
        result: { at },
        solved,
        diagnostics: [finding],
      } = await solveProgram(
        { model, program },
        {
          ...this.settings,
          times,
          from,
          weights,
          asked: explained,
          checksFrom: asked,
          reachedOnly: true,
          asDiscretised,
        },
        { host: { ...this.host, memory: this.study.memory }, monitor: this.monitor },
      );
      const continuous = model.actions.flatMap(({ name, within }) => (within ? [name] : []));
      const verdicts = at.map((answer) => verdictOf(answer, continuous));
      const { value, lower, upper, error, discretised } = headlineOf(solved);
      const headline = value !== null && {
        value,
        lower: lower ?? NaN,
        upper: upper ?? NaN,
        estimatedError: error,
        discretised,
      };
      const first = starts.length === 1 ? verdicts.shift() : {};
      const data = valuesOf(solved);
      const result = {
        converged: solved.converged,
        sweeps: solved.strategy.sweeps,
        verdicts: [{ ...first, ...headline }, ...verdicts],
        constraints: data?.constrained?.limits,
        asWritten: solved.check.asWritten,
        finding: finding && { code: finding.code, message: finding.message },
      };
      return [result, program.criterion === "horizon" ? undefined : data];
    } catch (thrown) {
      throw withPlace(model, thrown);
    }
  }

  /** Also gives what a neighbour can start from. */
  async solve(
    scenario: Scenario,
    from?: SolutionData,
    asDiscretised = this.study.asDiscretised,
  ): Promise<[Result, SolutionData | undefined]> {
    const { open } = this.study;
    try {
      return await this.solveWith(scenario, open, from, asDiscretised);
    } catch (thrown) {
      // With its values folded in, as `solve` has them, a model may pass; if not, the fault can be traced.
      if (!(thrown instanceof DiagnosticError) || open.length === 0) throw thrown;
      return this.solveWith(scenario, [], from, asDiscretised);
    }
  }
}
