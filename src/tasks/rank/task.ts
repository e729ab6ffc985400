// `rank`: each animal's decision and retention pay-off, sorted.
import type { Model } from "../../compiler/model/model.js";
import type { AsWritten } from "../../runtime/checking/check.js";
import type { Checked, CheckSettings } from "../../runtime/checking/checked.js";
import type { Program } from "../../runtime/mdp/program.js";
import { freeHeading } from "../../runtime/listing/columns.js";
import { candidatesOf, cullOf, type Ranked, ranking, unrankedWarning, type Cull } from "./rank.js";
import type { SolvingOptions, TableSource } from "../session/options.js";
import { stoppedShort, taskOf, type TaskOutcome } from "../session/task.js";
import { placedDiagnostics } from "../solve/placed.js";
import { type Witness } from "../../base/diagnostics/diagnostic.js";
import type { Rows } from "../../runtime/listing/rows.js";
import type { Value } from "../../base/values/domain.js";
import { answersFor } from "../solve/answers.js";
import { recordsFrom } from "../session/data.js";
import type { Session } from "../session/session.js";
import { requireSupport } from "../../runtime/mdp/supports.js";

export interface RankOptions extends SolvingOptions, CheckSettings {
  data: TableSource;
  /** The decision that pay-offs are measured against. */
  cull?: [action: string, value: string];
  out?: string;
}

export interface RankResult {
  converged: boolean;
  asWritten?: AsWritten;
  against: Witness;
  ranking: Ranked[];
}

/** The headings of a table of the ranking. */
export interface RankColumns {
  identity: string;
  states: string[];
  actions: string[];
}

export interface RankOutcome extends TaskOutcome<RankResult> {
  model: Model;
  check: Checked;
  cull: Cull;
  columns: RankColumns;
}

function namesIn(ranked: Ranked[], part: "state" | "action"): string[] {
  return [...new Set(ranked.flatMap((one) => Object.keys(one[part] ?? {})))];
}

export function cellsOf(one: Ranked, { states, actions }: RankColumns): (Value | null)[] {
  return [
    one.name,
    ...states.map((name) => one.state[name] ?? null),
    ...actions.map((name) => one.action?.[name] ?? null),
  ];
}

function rankingRows(program: Program, ranked: Ranked[], columns: RankColumns): Rows {
  const { identity, states, actions } = columns;
  const ours = (...wishes: string[]): string[] => wishes.map((wish) => freeHeading(wish, program));
  return [
    [...ours("rank"), identity, ...states, ...actions, ...ours("retention", "margin", "note")],
    ...ranked.map((one, k) => [
      k + 1,
      ...cellsOf(one, columns),
      one.retention,
      one.margin,
      one.note ?? null,
    ]),
  ];
}

async function rankRecords(session: Session, options: RankOptions): Promise<RankOutcome> {
  const { program, model } = await session.compileToSolve();
  requireSupport(program, "rank");
  const records = await recordsFrom(session, program, options, new Map(options.at?.flat()));
  const out = session.createTable(options.out);
  const candidates = candidatesOf(
    program,
    records,
    options.by !== undefined,
    options.time !== undefined,
  );
  const cull = cullOf(program, candidates, options.cull);
  const { answers, converged, check } = await answersFor(
    session,
    program,
    candidates.flatMap(({ situation }) => situation ?? []),
    options,
  );
  const ranked = ranking(program, candidates, cull, (situation) => answers.get(situation)!);
  const columns = {
    identity: options.by ?? freeHeading("row", program),
    states: namesIn(ranked, "state"),
    actions: namesIn(ranked, "action"),
  };
  const table = (): Rows => rankingRows(program, ranked, columns);
  if (out) await session.fill(out, table());
  const diagnostics = [
    ...records.warnings,
    ...unrankedWarning(records, candidates),
    ...placedDiagnostics(model, check),
  ];
  if (!converged)
    diagnostics.push(
      stoppedShort(`${session.reasonForStopping} while solving, so the ranking is rough.`),
    );
  const result = {
    converged: converged && check.stands,
    asWritten: check.asWritten,
    against: { [cull.action]: cull.value },
    ranking: ranked,
  };
  return { result, diagnostics, table, model, check, cull, columns };
}

export const rank = taskOf(rankRecords);
