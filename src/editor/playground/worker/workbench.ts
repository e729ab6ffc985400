// One text's compilation and last solution, kept so that a slider's move costs only a warm solve.
import { fromBase64 } from "@exodus/bytes/base64.js";
import { type Compiled, compileSource } from "../../../compiler/pipeline.js";
import { withPlace } from "../../../compiler/trace.js";
import { type Diagnostic, DiagnosticError, fail } from "../../../base/diagnostics/diagnostic.js";
import type { Source } from "../../../base/diagnostics/source.js";
import { suggestion } from "../../../base/diagnostics/wording.js";
import { levelSaid, limitSaid } from "../../../report/phrases/limits.js";
import { stateCountText } from "../../../report/phrases/model.js";
import { diagnose } from "../../../tasks/check/diagnose.js";
import type { Files } from "../../../compiler/model/load.js";
import { whereIs } from "../../../compiler/model/report.js";
import { atlasOf } from "../../../report/atlas.js";
import { constantsText, coursesOf, type Simulated, varying } from "../../../report/courses.js";
import type { Scale, Sheet } from "../../../report/sheet.js";
import { solveProgram, type Summarised } from "../../../tasks/solve/solve.js";
import { managersOf, rationPlans } from "../../../tasks/report/rationing.js";
import { UNLEARNT } from "../../../report/phrases/beliefs.js";
import { withoutLearning } from "../../../tasks/report/unlearnt.js";
import type { PolicyData } from "../../../runtime/policies/policies.js";
import { BEST } from "../../../report/sections/words.js";
import { adviceFor } from "../../../tasks/report/advice.js";
import type { Host } from "../../../runtime/context/host.js";
import { Program } from "../../../runtime/mdp/program.js";
import { simulate } from "../../../runtime/simulation/simulate.js";
import type { SolutionData } from "../../../runtime/solving/tabular.js";
import type { SolveSettings } from "../../../runtime/solving/solve.js";
import { stateCountOf, valuesOf } from "../../../runtime/planning/solved-model.js";
import { OPTIMAL, prepareTrial } from "../../../runtime/simulation/trial.js";
import type { ProgressMonitor } from "../../../runtime/context/progress.js";
import { splitName } from "../../../base/values/domain.js";
import { type Finding, findingsOf, Reading } from "../../language/findings.js";
import type { Job, News, Summary } from "../messages.js";
import { pathFrom, type Project } from "../project.js";
import { groupsOf, shortened } from "./controls.js";
import { TOO_LARGE, withoutCommands } from "./wording.js";

const browser: Host = { cores: 1, memory: 1e9, startThread: () => ({ stop() {} }) };
/** Less than a report holds, since all of it is made again at each move. */
const ATLAS = { cells: 80_000, seconds: 0.5 };
/** `seconds` is the counted work that a learner may spend on plans for new beliefs. */
const PATHS = { runs: 200, steps: 60, seconds: 3 };
/** Simulated to say what a decision leads to. The report's 10,000 would take longer than solving `std:mallard` again. */
const ADVICE_STEPS = 1000;
/** Each is a chart, which the page's own thread must draw. */
const MOST = { actions: 12, courses: 12, ownPolicies: 2 };

function filesOf({ project, standards }: Job): Files {
  const own = new Map(project.files);
  return {
    read(name, from) {
      if (name.startsWith("std:") || from?.startsWith("std:")) {
        const model = name.replace(/^std:|\.mdp$/g, "");
        if (!Object.hasOwn(standards, model))
          fail(
            "file",
            `There is no standard model \`${model}\`.${suggestion(model, Object.keys(standards))}`,
          );
        const path = `std:${model}`;
        return { identity: path, path, bytes: new TextEncoder().encode(standards[model]) };
      }
      const path = pathFrom(name, from);
      const advice = "Press Open and choose it.";
      const packed = own.get(path) ?? fail("file", `This page does not have ${path}. ${advice}`);
      return { identity: path, path, bytes: fromBase64(packed) };
    },
  };
}

function summaryOf({ model }: Compiled, { solved, constrained }: Summarised): Summary {
  const advice = adviceFor(model, solved, { mostSteps: ADVICE_STEPS });
  const cautions = solved.check.diagnostics.slice(solved.check.contradicted ? 1 : 0);
  const notes = [
    stateCountOf(solved) > 1 && `The model has ${stateCountText(solved)}.`,
    solved.planning && "To try other beliefs, change what the text says of each `unknown`.",
    constrained &&
      "Where the policy draws lots to keep a limit, the map has the likeliest decision.",
    model.actions.length > MOST.actions && `Only the first ${MOST.actions} actions are drawn.`,
  ];
  return {
    ...advice,
    warnings: [...advice.warnings, ...cautions.map(({ message }) => message)].map(withoutCommands),
    limits: (constrained?.constraints ?? []).map(
      ({ level }, k) =>
        `The limit is that ${limitSaid(model, k)}. Under this policy it is ${levelSaid(model, k, level)}.`,
    ),
    notes: notes.filter((note) => typeof note === "string"),
  };
}

const NO_OBJECTIVE =
  "The model has no aim, so there is no best decision. Give it one with a line such as `maximize total profit, discount 0.95`.";

function withoutAdvice(situation: string): Summary {
  const now = [{ situation, decision: "" }];
  return { warnings: [], now, terms: [], why: [], sure: [], limits: [], notes: [] };
}

function drawable(sheet: Sheet): Sheet {
  const brief = <Own extends Scale>(scale: Own): Own => ({
    ...scale,
    description: shortened(scale.description),
  });
  return {
    ...sheet,
    dimensions: sheet.dimensions.map(brief),
    actions: sheet.actions.slice(0, MOST.actions).map(brief),
  };
}

export class Workbench {
  private readonly source: Source;
  private readonly files: Reading;
  private compiled?: Compiled & { key: string };
  private program?: Program;
  private from?: SolutionData;
  private isSolved = false;

  constructor(readonly job: Job) {
    this.source = {
      path: `${job.project.name}.mdp`.replaceAll(/[/:]/g, "-"),
      text: job.project.text,
    };
    this.files = new Reading(filesOf(job));
  }

  /** With many solves to come, kernels are worth compiling. */
  private get solving(): SolveSettings {
    return { from: this.from, solves: 50 };
  }

  async check(monitor: ProgressMonitor): Promise<News> {
    const { source, files } = this;
    const { diagnostics, compiled } = await diagnose(source, files, browser, { monitor });
    return {
      kind: "checked",
      findings: this.findings(diagnostics),
      groups: compiled && groupsOf(compiled, source),
      description: shortened(compiled?.model.description),
    };
  }

  private findings(diagnostics: Diagnostic[]): Finding[] {
    return findingsOf(diagnostics, this.source, this.files).map((own) => ({
      ...own,
      message: withoutCommands(own.message) + (own.code === "too-large" ? `\n${TOO_LARGE}` : ""),
    }));
  }

  /** Parameters stay open, but for those that shape a set and those that a default follows. */
  private async compile(moved: Project["settings"]): Promise<Program> {
    const settings = moved.map(([name, value]) => ({ name, value }));
    const compile = async (fixed: typeof settings): Promise<Compiled> => {
      const key = JSON.stringify(fixed);
      if (this.compiled?.key !== key)
        this.compiled = {
          key,
          ...(await compileSource(this.source, this.files, { settings: fixed, keepOpen: true })),
        };
      return this.compiled;
    };
    const { parameters } = (this.compiled ?? (await compile([]))).model;
    const follows = parameters.some(({ node }) => node.args[0].open);
    const isFixed = ({ name }: { name: string }): boolean =>
      follows || parameters.some((own) => own.structural && own.name === splitName(name).name);
    const { definition } = await compile(settings.filter(isFixed));
    return new Program(
      definition,
      settings.filter((setting) => !isFixed(setting)),
    );
  }

  async solve(moved: Project["settings"], monitor: ProgressMonitor): Promise<News> {
    const program = (this.program = await this.compile(moved));
    const compiled = this.compiled!;
    const values = groupsOf(compiled, this.source).flatMap(({ controls }) =>
      controls.map(({ name, value }) => [name, value] as const),
    );
    const news = { kind: "solved" as const, values: [...new Map([...values, ...moved])] };
    const { objective, policies } = program.definition;
    this.isSolved = false;
    if (!objective) return { ...news, sheets: [], summary: withoutAdvice(NO_OBJECTIVE) };
    let summarised: Summarised;
    try {
      const session = { host: browser, monitor };
      summarised = await solveProgram({ ...compiled, program }, this.solving, session);
    } catch (thrown) {
      // A model that is too large to solve can still follow its own policies.
      const [fault] = thrown instanceof DiagnosticError ? thrown.diagnostics : [];
      if (fault?.code !== "too-large" || policies.length === 0) throw thrown;
      const why = `${fault.message.split("\n")[0]} What may happen under its own policies is shown instead.`;
      return { ...news, sheets: [], summary: withoutAdvice(withoutCommands(why)) };
    }
    const { solved } = summarised;
    this.isSolved = true;
    this.from = valuesOf(solved);
    const sheets = await atlasOf(compiled.model, solved, { ...ATLAS, monitor });
    return {
      ...news,
      summary: summaryOf(compiled, summarised),
      sheets: sheets.map(drawable),
    };
  }

  /** The policy that was last solved for, beside the model's own. */
  async simulate(monitor: ProgressMonitor): Promise<News> {
    const program = this.program!;
    const { objective, policies } = program.definition;
    const asked = [
      ...(this.isSolved || program.decisionCount === 1 ? [OPTIMAL] : []),
      ...policies.slice(0, MOST.ownPolicies),
    ];
    if (!program.equations.start || asked.length === 0)
      return {
        kind: "simulated",
        notes: [`Give the model a \`${asked[0] ? "start" : "policy"}\` to see what may happen.`],
      };
    const setup = { manager: program, world: program };
    const trial = await prepareTrial(setup, asked, browser, this.solving, monitor);
    const steps = Number.isFinite(program.horizon)
      ? program.horizon
      : PATHS.steps * program.stages.length;
    const isHurried = rationPlans(managersOf(trial.policies), PATHS.seconds);
    const run = (policies: PolicyData[]): Promise<Simulated> =>
      simulate({ ...trial, policies }, browser, { runs: PATHS.runs, steps }, monitor);
    let held: PolicyData[] | undefined;
    const simulated = await run(trial.policies).catch((thrown: unknown) => {
      held = withoutLearning(program, trial.policies, thrown);
      if (!held) throw thrown;
      return run(held);
    });
    await monitor.proceed("Simulating");
    const { courses, constants, ...rest } = varying(
      coursesOf(program, simulated, undefined, this.compiled!.model),
    );
    const notes = [
      `How ${PATHS.runs} simulated futures unfold.`,
      ...(constants.length > 0 ? [constantsText(constants)] : []),
      ...(held ? [UNLEARNT] : []),
      ...(isHurried() ? ["To save time, some decisions follow the plan for nearby beliefs."] : []),
      ...(trial.solved ? [] : ["The best policy was not solved to the tolerance."]),
      ...(courses.length > MOST.courses
        ? [`These are ${MOST.courses} of ${courses.length} quantities.`]
        : []),
    ];
    return {
      kind: "simulated",
      notes,
      courses: {
        ...rest,
        policies: rest.policies.map((name) => (name === OPTIMAL && objective ? BEST : name)),
        courses: courses.slice(0, MOST.courses),
      },
    };
  }

  /** What went wrong, with its line where it has one. */
  explain(thrown: unknown): string {
    const traced = this.compiled ? withPlace(this.compiled.model, thrown) : thrown;
    if (!(traced instanceof DiagnosticError))
      return `The work could not go on: ${(traced as Error).message}`;
    const [{ span }] = traced.diagnostics;
    const [{ message }] = this.findings(traced.diagnostics);
    return span?.source === this.source ? `On ${whereIs(span, span)}: ${message}` : message;
  }
}
