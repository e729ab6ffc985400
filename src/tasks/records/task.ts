// `update`: the beliefs after each row of records, and the decision now.
import type { Answer } from "../../runtime/solving/solution.js";
import { othersOf, type Records } from "./rows.js";
import { type Updated, updateAll, updateRows } from "./update.js";
import { beliefsAt, type Marginals } from "../../runtime/beliefs/marginals.js";
import type { Rows } from "../../runtime/listing/rows.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { SolvingOptions, TableSource } from "../session/options.js";
import { stoppedShort, type TaskOutcome, taskOf } from "../session/task.js";
import { answersFor } from "../solve/answers.js";
import { recordOptions, recordsFrom, requireUnseen } from "../session/data.js";
import type { Session } from "../session/session.js";

export interface UpdateOptions extends Omit<SolvingOptions, "at"> {
  data: TableSource;
  out?: string;
}

/** What the records of one animal or site come to. */
export interface UnitBeliefs {
  name?: string;
  beliefs: Marginals;
  /** Null where there is no decision to give. */
  now: Answer | null;
  /** The last row's columns that the model does not use. */
  columns?: Record<string, string>;
  rows?: { line: number; time?: number; beliefs: Marginals }[];
}

/** With `by` there are `units`, and without it the fields of the only one. */
export interface UpdateResult extends Partial<UnitBeliefs> {
  units?: UnitBeliefs[];
  /** Those whose records the model cannot hold. */
  setAside?: { name: string; line: number; reason: string }[];
}

export interface UpdateOutcome extends TaskOutcome<UpdateResult> {
  model: string;
  program: Program;
  records: Records;
  updated: Updated[];
  now: (Answer | undefined)[];
  /** The words that must go with "proved". */
  where: string;
}

async function updateBeliefs(session: Session, options: UpdateOptions): Promise<UpdateOutcome> {
  const { program } = await session.compile();
  requireUnseen(program, "`update`");
  const records = await recordsFrom(session, program, options);
  const out = session.createTable(options.out);
  const updated = updateAll(program, records);
  const decides = program.definition.objective && program.actions.length > 0;
  const situations = updated.map(({ x, weights }) => (x && decides ? { x, weights } : undefined));
  const { answers, converged, where } = await answersFor(
    session,
    program,
    situations.filter((situation) => situation !== undefined),
    { ...options, asDiscretised: true },
  );
  const table = (): Rows => updateRows(program, records, updated, recordOptions(options));
  if (out) await session.fill(out, table());

  const now = situations.map((situation) => situation && answers.get(situation));
  const units = updated.map(({ name, rows, weights, counts }, k) => ({
    name,
    beliefs: beliefsAt(program, { x: counts, weights })!,
    now: now[k] ?? null,
    columns: othersOf(records, rows.at(-1)!.row),
    rows: options.by
      ? undefined
      : rows.map(({ row, after, counts: x }) => ({
          line: row.line,
          time: options.time ? row.time : undefined,
          beliefs: beliefsAt(program, { x, weights: after })!,
        })),
  }));
  const setAside = records.setAside.map(({ unit: { name }, ...why }) => ({ name, ...why }));
  const diagnostics = [...records.warnings];
  if (decides && now.includes(undefined)) {
    diagnostics.push({
      severity: "warning",
      code: "missing",
      message:
        "Where the last row leaves the present state open, there is no decision to give. Add a row with the state now.",
      place: { file: records.file },
    });
  }
  if (!converged)
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping} while solving. The beliefs hold, but the decision may not be the best.`,
      ),
    );
  return {
    result: options.by
      ? { ...(units.length === 1 && { beliefs: units[0].beliefs }), units, setAside }
      : { ...units[0], name: undefined },
    diagnostics,
    table,
    model: session.name,
    program,
    records,
    updated,
    now,
    where,
  };
}

export const update = taskOf(updateBeliefs);
