// One text's compilation and last solution, kept so that a slider's move costs only a warm solve.
import { fromBase64 } from "@exodus/bytes/base64.js";
import { type Compiled, compileSource } from "../../../compiler/pipeline.js";
import { withPlace } from "../../../compiler/trace.js";
import { DiagnosticError, fail } from "../../../base/diagnostics/diagnostic.js";
import type { Source } from "../../../base/diagnostics/source.js";
import { suggestion } from "../../../base/diagnostics/wording.js";
import { objectiveText, stateCountText } from "../../../report/phrases/model.js";
import { diagnose } from "../../../tasks/check/diagnose.js";
import type { Files } from "../../../compiler/model/load.js";
import { whereIs } from "../../../compiler/model/report.js";
import { atlasOf } from "../../../report/atlas.js";
import { coursesOf } from "../../../report/courses.js";
import type { Scale, Sheet } from "../../../report/sheet.js";
import { solveProgram } from "../../../tasks/solve/solve.js";
import type { CheckedModel } from "../../../runtime/checking/solve.js";
import type { Host } from "../../../runtime/context/host.js";
import { Program } from "../../../runtime/mdp/program.js";
import { simulate } from "../../../runtime/simulation/simulate.js";
import type { SolutionData } from "../../../runtime/solving/tabular.js";
import type { SolveSettings } from "../../../runtime/solving/solve.js";
import { valuesOf } from "../../../runtime/planning/solved-model.js";
import { OPTIMAL, prepareTrial } from "../../../runtime/simulation/trial.js";
import type { Watch } from "../../../runtime/context/watch.js";
import { splitName } from "../../../base/values/domain.js";
import { boundedText, estimateText } from "../../../base/values/numbers.js";
import { findingsOf, Reading } from "../../language/findings.js";
import type { Job, News } from "../messages.js";
import { pathFrom, type Project } from "../project.js";
import { controlsOf, shortened } from "./controls.js";

const browser: Host = { cores: 1, memory: 1e9, startThread: () => ({ stop() {} }) };
/** Less than a report holds, since all of it is made again at each move. */
const ATLAS = { cells: 80_000, seconds: 0.5 };
const PATHS = { runs: 200, steps: 60 };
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
      const advice = "To bring a model's own files along, start with `mdpc playground MODEL`.";
      const packed = own.get(path) ?? fail("file", `This page does not have ${path}. ${advice}`);
      return { identity: path, path, bytes: fromBase64(packed) };
    },
  };
}

function summaryOf({ model }: Compiled, solved: CheckedModel): string[] {
  const { manager, headline, planning, check, where } = solved;
  const { program } = manager;
  const from = program.equations.start ? "from the start" : "from every state";
  const lines = [
    headline
      ? `${planning ? "Planning value" : "Value"} ${from}${check.contradicted ? `, as written: ${estimateText(check.asWritten!)}` : `: ${boundedText(headline, where)}`}`
      : "The model has no `start`, so there is no headline value.",
    ...check.diagnostics.map(({ message }) => message),
    `\`${objectiveText(model)}\`, over ${stateCountText(solved)}.`,
    !manager.converged &&
      "The solver stopped short of the tolerance, so this policy may not be the best.",
    planning && "Each unknown is treated as drawn afresh every step, with fixed weights.",
    !check.contradicted &&
      check.asWritten &&
      !check.asWritten.from &&
      `A brief check on the model as written gives ${estimateText(check.asWritten)}.`,
    program.equations.constraints &&
      "To meet `subject to`, the policy may choose by chance. The map has the likeliest decision.",
    program.actions.length > MOST.actions && `Only the first ${MOST.actions} actions are drawn.`,
  ];
  return lines.filter((line) => typeof line === "string");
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

  async check(watch: Watch): Promise<News> {
    const { source, files } = this;
    const { diagnostics, compiled } = await diagnose(source, files, browser, { watch });
    const controls = compiled && controlsOf(compiled.model);
    return { kind: "checked", findings: findingsOf(diagnostics, source, files), controls };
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

  async solve(moved: Project["settings"], watch: Watch): Promise<News> {
    const program = (this.program = await this.compile(moved));
    const compiled = this.compiled!;
    const values = controlsOf(compiled.model).map(({ name, value }) => [name, value] as const);
    const news = { kind: "solved" as const, values: [...new Map([...values, ...moved])] };
    if (!program.definition.objective)
      return {
        ...news,
        sheets: [],
        summary: ["The model has no objective, so there is nothing to solve."],
      };
    const { solved } = await solveProgram({ ...compiled, program }, this.solving, {
      host: browser,
      watch,
    });
    this.from = valuesOf(solved);
    const sheets = await atlasOf(compiled.model, solved, { ...ATLAS, watch });
    return {
      ...news,
      summary: summaryOf(compiled, solved),
      sheets: sheets.map(drawable),
    };
  }

  /** The policy that was last solved for, beside the model's own. */
  async simulate(watch: Watch): Promise<News> {
    const program = this.program!;
    const { objective, policies } = program.definition;
    const asked = [
      ...(objective || program.decisionCount === 1 ? [OPTIMAL] : []),
      ...policies.slice(0, MOST.ownPolicies),
    ];
    if (!program.equations.start || asked.length === 0)
      return {
        kind: "simulated",
        notes: [`Give the model a \`${asked[0] ? "start" : "policy"}\` to see its paths.`],
      };
    const setup = { manager: program, world: program };
    const trial = await prepareTrial(setup, asked, browser, this.solving, watch);
    const steps = Number.isFinite(program.horizon)
      ? program.horizon
      : PATHS.steps * program.stages.length;
    const simulated = await simulate(trial, browser, { runs: PATHS.runs, steps }, watch);
    await watch.proceed("Simulating");
    const { courses, ...rest } = coursesOf(program, simulated);
    const notes = [
      `${PATHS.runs} runs of the model as written.`,
      ...(trial.solved ? [] : ["The policy called optimal was not solved to the tolerance."]),
      ...(courses.length > MOST.courses
        ? [`These are ${MOST.courses} of ${courses.length} quantities.`]
        : []),
    ];
    return {
      kind: "simulated",
      notes,
      courses: { ...rest, courses: courses.slice(0, MOST.courses) },
    };
  }

  /** What went wrong, with its line where it has one. */
  explain(thrown: unknown): string {
    const traced = this.compiled ? withPlace(this.compiled.model, thrown) : thrown;
    if (!(traced instanceof DiagnosticError))
      return `The work could not go on: ${(traced as Error).message}`;
    const [{ span }] = traced.diagnostics;
    const [{ message }] = findingsOf(traced.diagnostics, this.source, this.files);
    return span?.source === this.source ? `On ${whereIs(span, span)}: ${message}` : message;
  }
}
