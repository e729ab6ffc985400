// All the work behind a report.
import type { Compiled } from "../../compiler/pipeline.js";
import { type Diagnostic, DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { BEST, BEST_POLICY } from "../../report/sections/words.js";
import type { CheckSettings } from "../../runtime/checking/checked.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import { diagnose } from "../check/diagnose.js";
import { load, sourceOf } from "../../compiler/model/load.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Declaration } from "../../compiler/syntax/tree.js";
import type { Setting } from "../../base/values/parameter.js";
import { beliefsFrom, situationsAsked } from "../session/data.js";
import type { TrialOptions, SamplingOptions } from "../session/options.js";
import type { Session } from "../session/session.js";
import { Extras } from "./extras.js";
import { type Optimum, optimumOf } from "./optimum.js";
import { prepared, rivalsOf, type Runs, runsOf } from "./runs.js";
import { callOf } from "../../base/diagnostics/spelling.js";
import { goalOf } from "../../report/phrases/terms.js";
import { type Advice, adviceFor } from "./advice.js";

export interface ReportOptions
  extends Omit<TrialOptions, "truth" | "out">, SamplingOptions, CheckSettings {
  output: string;
  /** In counted seconds: the work for each part besides solving. */
  extraTime?: number;
}

/** What is asked, of which model. */
export interface Inquiry extends Compiled {
  session: Session;
  extras: Extras;
  program: Program;
  options: ReportOptions;
  settings: Setting[];
  asked: Situation[];
  /** Those that the records lead to. */
  weights?: Weights;
  /** Of reading and running the model. */
  warnings: Diagnostic[];
}

type Placed = Declaration & { inStage?: string };

export interface Findings extends Inquiry {
  /** With those of stages. */
  declarations: Placed[];
  optimum?: Optimum;
  advice?: Advice;
  simulated?: Runs;
  lints?: Diagnostic[];
}

function flattened(declarations: Declaration[], inStage?: string): Placed[] {
  return declarations.flatMap((own) =>
    own.kind === "stage" ? flattened(own.declarations, own.name.text) : { ...own, inStage },
  );
}

/** `onRead` is called when all inputs have been read, before any long work. */
export async function findingsOf(
  session: Session,
  options: ReportOptions,
  onRead: () => void,
): Promise<Findings> {
  const compiled = await session.compileToSolve();
  const { program } = compiled;
  const { weights, now, warnings } = await beliefsFrom(session, program, options);
  const asked = situationsAsked(program, options.at, weights, now);
  const extras = new Extras(session, options.extraTime);
  const overrides = await session.overrides();
  const { settings = [] } = overrides;
  const inquiry = { ...compiled, session, extras, options, settings, asked, weights, warnings };
  const rivals = await rivalsOf(inquiry);
  onRead();

  const others = await prepared(inquiry, rivals);
  const optimum = !program.definition.objective
    ? extras.leaveOut(BEST_POLICY, "The model has no objective.")
    : await optimumOf(inquiry).catch((thrown: unknown) => {
        // A model that is too large to solve can still follow its own rules.
        const [fault] = thrown instanceof DiagnosticError ? thrown.diagnostics : [];
        if (fault?.code !== "too-large" || others.length === 0) throw thrown;
        // The fault's own words tell of this machine's memory.
        const why = `The model is too large to solve exactly. ${callOf("check")} says by how much.`;
        return extras.leaveOut(BEST_POLICY, why);
      });
  const simulated = await runsOf(inquiry, others, optimum);

  const [best] = simulated?.simulation.policies ?? [];
  // A long run that has not settled is no estimate of the value.
  const isWhole = best?.name === BEST && simulated!.simulation.settled !== false;
  const advice =
    optimum &&
    adviceFor(compiled.model, optimum.solved, {
      asked,
      simulated: isWhole
        ? { ...best.rewards[goalOf(program)], isUnlearnt: simulated!.isUnlearnt }
        : undefined,
    });

  const file = session.read(session.name);
  const [source, { identity }] = [sourceOf(file), file];
  const diagnosis = await extras.attempt("The search for common mistakes", (monitor) =>
    diagnose(source, session, session.host, { ...overrides, identity, monitor }),
  );
  const declarations = flattened((await load(source, session, identity)).declarations);
  return { ...inquiry, declarations, optimum, advice, simulated, lints: diagnosis?.diagnostics };
}
