// Simple rules: a few that do nearly as well as the optimal policy.
import type { Model } from "../../compiler/model/model.js";
import type { AsWritten } from "../../runtime/checking/check.js";
import { simpleRules, type SimpleRules } from "./simple-rules.js";
import type { SolvingOptions } from "../session/options.js";
import { stoppedShort, type TaskOutcome, taskOf } from "../session/task.js";
import { placedDiagnostics } from "../solve/placed.js";
import type { Checked, CheckSettings } from "../../runtime/checking/checked.js";
import { hasGrids } from "../../runtime/solving/solve.js";
import { beliefsFrom } from "../session/data.js";
import type { Session } from "../session/session.js";

export interface RulesOptions extends Omit<SolvingOptions, "at">, CheckSettings {
  /** The most rules to give. By default, and if it is true, the fewest that do nearly as well as any. */
  rules?: number | true;
}

export interface RulesResult extends SimpleRules {
  asWritten?: AsWritten;
}

export interface RulesOutcome extends TaskOutcome<RulesResult> {
  model: Model;
  check?: Checked;
  found: SimpleRules;
  hasGrids: boolean;
}

export async function rulesFor(session: Session, options: RulesOptions): Promise<RulesOutcome> {
  const { host, monitor } = session;
  const compiled = await session.compileToSolve();
  const { program, model } = compiled;
  const { weights, warnings: diagnostics } = await beliefsFrom(session, program, options);
  const most = options.rules === true ? undefined : options.rules;
  const settings = { ...options, store: session.store, rules: most, weights };
  const { check, rules: found } = await simpleRules(compiled, program, host, settings, monitor);
  if (!found.converged)
    diagnostics.push(
      stoppedShort(`${session.reasonForStopping} early, so better rules may exist.`),
    );
  if (check) diagnostics.push(...placedDiagnostics(model, check));
  const converged = found.converged && (check?.stands ?? true);
  const isCollocated = !!program.equations.continuous && !program.definition.listed;
  const result = { ...found, converged, asWritten: check?.asWritten };
  return { result, diagnostics, model, check, found, hasGrids: hasGrids(program) && !isCollocated };
}

export const rules = taskOf(rulesFor);
