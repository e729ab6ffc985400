// `rank`: each animal's decision and retention pay-off, sorted.
import type { Model } from "../../compiler/model/model.js";
import type { AsWritten } from "../../runtime/checking/check.js";
import type { Checked, CheckSettings } from "../../runtime/checking/checked.js";
import type { Program } from "../../runtime/mdp/program.js";
import { freeHeading } from "../../runtime/listing/columns.js";
import { Deriver, type Kept } from "../records/derive.js";
import { keepByLastRecord, keepListed } from "./present.js";
import {
  type Candidate,
  candidatesOf,
  type Cull,
  cullOf,
  MOST_UNRANKED,
  type Ranked,
  ranking,
  requireOneRowEach,
  unrankedWarning,
} from "./rank.js";
import { option } from "../../base/diagnostics/spelling.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { counted, figure } from "../../base/values/numbers.js";
import { parseCondition } from "../../formats/condition.js";
import { readRecords } from "../records/records.js";
import { otherHeadings, type Records, setAsideUnfit } from "../records/rows.js";
import type { Draft } from "../session/context.js";
import type { SolvingOptions, TableSource } from "../session/options.js";
import { stoppedShort, taskOf, type TaskOutcome } from "../session/task.js";
import { placedDiagnostics } from "../solve/placed.js";
import { fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import type { Value } from "../../base/values/domain.js";
import { answersFor } from "../solve/answers.js";
import { recordOptions } from "../session/data.js";
import type { Session } from "../session/session.js";
import { requireSupport } from "../../runtime/mdp/supports.js";

type Cell = Value | null;

export interface RankOptions extends SolvingOptions, CheckSettings {
  data: TableSource;
  /** The decision that pay-offs are measured against. */
  cull?: [action: string, value: string];
  /** A condition on an animal's last record, and a table of those present. Either leaves the others out. */
  last?: string;
  present?: TableSource;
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
  /** Those that are passed on from the records. */
  others: string[];
}

export interface RankOutcome extends TaskOutcome<RankResult> {
  model: Model;
  check: Checked;
  cull: Cull;
  columns: RankColumns;
  /** What the list comes to, in words. */
  summary: string;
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

function rankingRows(
  program: Program,
  records: Records,
  ranked: Ranked[],
  columns: RankColumns,
): Cell[][] {
  const { identity, states, actions, others } = columns;
  const free = (...wishes: string[]): string[] => wishes.map((wish) => freeHeading(wish, program));
  const ours = [
    ...free("rank"),
    identity,
    ...states,
    ...actions,
    ...free("retention", "margin", "note"),
  ];
  return [
    [...ours, ...otherHeadings(records, ours)],
    ...ranked.map((one, k) => [
      k + 1,
      ...cellsOf(one, columns),
      one.retention,
      one.margin,
      one.note ?? null,
      ...others.map((heading) => one.columns?.[heading] ?? null),
    ]),
  ];
}

/** A decision that culls has one other value, which is then what an animal with a later record had. */
function keptOf(program: Program, cull: Cull): Kept {
  const slots = program.actions.filter((slot) => program.slots[slot].name === cull.action);
  const { domain } = program.slots[slots[0]];
  const others = domain.values.filter((code) => domain.show(code) !== cull.value);
  return others.length === 1 ? slots.map((slot) => [slot, others[0]]) : [];
}

async function presentHerd(
  session: Session,
  compiled: { program: Program; model: Model },
  options: RankOptions,
): Promise<[Records, unrecorded: string[]]> {
  const { by, present, at } = options;
  if (present !== undefined && by === undefined)
    fail(
      "usage",
      `${option("present")} lists animals by name, so say with ${option("by")} which column has their names.`,
    );
  const last =
    options.last === undefined ? undefined : parseCondition(options.last, option("last"));
  const records = readRecords(await session.table(options.data, "data"), compiled, {
    ...recordOptions(options),
    defaults: new Map(at?.flat()),
    alsoTested: last && [last],
    isListOfAnimals: true,
  });
  if (options.time === undefined) requireOneRowEach(records);
  const unrecorded =
    present === undefined ? [] : keepListed(records, await session.table(present, "present"), by!);
  if (last) keepByLastRecord(records, last);
  setAsideUnfit(records, MOST_UNRANKED);
  return [records, unrecorded];
}

async function writeList(
  session: Session,
  path: string,
  out: Draft,
  rows: Cell[][],
  about: string[],
): Promise<void> {
  if (/\.xlsx$/i.test(path))
    out.write(await (await import("../../formats/workbook-writer.js")).workbookOf(rows));
  else if (/\.html?$/i.test(path)) {
    const { listPage } = await import("../../report/list-page.js");
    const textOf = (cell: Cell): string =>
      typeof cell === "number" && !Number.isInteger(cell) ? figure(cell, 3) : String(cell ?? "");
    out.write(
      listPage(
        about[0],
        about.slice(1),
        rows.map((row) => row.map(textOf)),
      ),
    );
  } else return session.fill(out, rows);
  out.commit();
}

async function rankRecords(session: Session, options: RankOptions): Promise<RankOutcome> {
  const { program, model } = await session.compileToSolve();
  requireSupport(program, "rank");
  const [records, unrecorded] = await presentHerd(session, { program, model }, options);
  const out = /\.(xlsx|html?)$/i.test(options.out ?? "")
    ? session.create(options.out!)
    : session.createTable(options.out);
  const cull = cullOf(program, records, options.cull);
  const hasHistories = options.by !== undefined && options.time !== undefined;
  const deriver = hasHistories
    ? new Deriver(model, program, records, keptOf(program, cull))
    : undefined;
  for (const unit of records.units) deriver?.fillLast(unit);
  const candidates = candidatesOf(program, records, deriver?.slots ?? []);
  const { answers, converged, check } = await answersFor(
    session,
    program,
    candidates.flatMap(({ situation }) => situation ?? []),
    options,
  );
  const unranked: Candidate[] = [
    ...records.setAside.map(({ unit: { name, rows }, line, reason }) => ({
      name,
      row: rows.at(-1),
      notes: [`line ${line}: ${reason}`],
    })),
    ...unrecorded.map((name) => ({ name, notes: ["no records"] })),
  ];
  const ranked = ranking(program, records, [...candidates, ...unranked], cull, (own) =>
    answers.get(own)!,
  );
  const columns = {
    identity: options.by ?? freeHeading("row", program),
    states: namesIn(ranked, "state"),
    actions: namesIn(ranked, "action"),
    others: records.others.map(([heading]) => heading),
  };
  const culled = ranked.filter(({ action }) => action?.[cull.action] === cull.value).length;
  const summary = `${roughCount(culled)} of ${counted(ranked.length, options.by?.toLowerCase() ?? "row")} should have ${cull.action} = ${cull.value}. The retention pay-off is what the best other decision gains over that.`;
  const table = (): Cell[][] => rankingRows(program, records, ranked, columns);
  const doubt =
    converged && check.stands ? [] : ["NOT AN ANSWER: solving fell short, or failed its check."];
  if (out)
    await writeList(session, options.out!, out, table(), [
      `${records.file}, ranked by ${model.path}`,
      ...doubt,
      summary,
    ]);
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
  return { result, diagnostics, table, model, check, cull, columns, summary };
}

export const rank = taskOf(rankRecords);
