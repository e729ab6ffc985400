// Each animal's decision, and what is at stake in it.
import { type Diagnostic, fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { listed, quoted, suggestion } from "../../base/diagnostics/wording.js";
import { exists } from "../../runtime/mdp/formulas.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import {
  failAtRow,
  forEachUnit,
  othersOf,
  type Records,
  type Row,
  type Unit,
} from "../records/rows.js";
import { updateAll } from "../records/update.js";
import { firstWeights, type Situation } from "../../runtime/mdp/situation.js";
import type { Answer } from "../../runtime/solving/solution.js";

/** The list itself shows who is unranked and why, so only more than this share of the herd is an error. */
export const MOST_UNRANKED = 0.5;

export interface Candidate {
  name: string;
  /** Her last; absent if she has none. */
  row?: Row;
  /** Absent where she cannot be ranked, and the notes then say why. */
  situation?: Situation;
  notes: string[];
}

export interface Ranked {
  name: string;
  /** Of her last record; null if she has none. */
  line: number | null;
  state: Witness;
  action: Witness | null;
  /** What the next best decision would lose; null where there is no other. */
  margin: number | null;
  /** What keeping gains over culling; null where one of the two is not allowed. */
  retention: number | null;
  note?: string;
  /** That record's columns that the model does not use. */
  columns?: Record<string, string>;
}

/** The decision that a retention pay-off is measured against. */
export interface Cull {
  action: string;
  value: Witness[string];
}

export function requireOneRowEach(records: Records): void {
  const repeated = records.units.find(({ rows }) => rows.length > 1);
  if (repeated)
    failAtRow(
      records,
      repeated.rows[1],
      "duplicate",
      `This is a second row of ${repeated.name}, after line ${repeated.rows[0].line}. If each has several, say with ${option("time")} which comes last.`,
    );
}

/** Each unit as its last row has it. The `derived` states need no column. */
export function candidatesOf(program: Program, records: Records, derived: number[]): Candidate[] {
  const updated =
    (program.plan.beliefs || program.definition.counting) && updateAll(program, records);
  const nothingUnseen = firstWeights(program);
  const lacking = (row: Row, x: Point): number[] =>
    program
      .stageAt(row.x)
      .states.filter((slot) => !program.slots[slot].hidden && Number.isNaN(x[slot]));
  const namesOf = (slots: number[]): string[] => slots.map((slot) => program.slots[slot].name);
  const points = records.units.map(({ rows }, k) => (updated ? updated[k].x : rows.at(-1)!.x));
  records.units.forEach(({ rows }, k) => {
    const row = rows.at(-1)!;
    const lacks = lacking(row, points[k] ?? row.x).filter((slot) => !derived.includes(slot));
    const absent = namesOf(lacks).filter((name) => records.absent.includes(name));
    if (absent.length > 0)
      failAtRow(
        records,
        row,
        "missing",
        `There is no column for ${listed(absent.map(quoted))}. Map one with ${option("column", [absent[0], "HEADING"])}, or give one value for all rows with ${option("at", [absent[0], "VALUE"])}.`,
      );
  });
  const candidateOf = ({ name, rows }: Unit, k: number): Candidate => {
    const [row, x] = [rows.at(-1)!, points[k]];
    const earlier = rows
      .slice(0, -1)
      .flatMap(({ line, notes }) => notes.map((note) => `on line ${line}, ${note}`));
    const notes = [...row.notes, ...(updated || derived.length > 0 ? earlier : [])];
    const lacks = namesOf(lacking(row, x ?? row.x));
    if (!x || lacks.length > 0) {
      const why = lacks.length > 0 ? `no ${listed(lacks, "or")}` : "the state now is not certain";
      return { name, row, notes: [why, ...notes] };
    }
    if (!exists(program, x))
      failAtRow(records, row, "no-such-state", "`states where` rules out this state.");
    const filled = x.map((value, slot) =>
      Number.isNaN(value) ? program.slots[slot].domain.at(0) : value,
    );
    return {
      name,
      row,
      notes,
      situation: { x: filled, weights: updated ? updated[k].weights : nothingUnseen },
    };
  };
  return forEachUnit(records, candidateOf, MOST_UNRANKED);
}

const CULLING = /^(cull|replace|sell|slaughter)$/i;
const KEEPING = /^(keep|retain)$/i;

/** The values of an action that say by their names that they cull, as in `{keep, cull}` or `replace in bool`. */
function cullsNamed({ name, domain }: Program["slots"][number]): Cull[] {
  const values = Array.from(domain.values, (code) => domain.show(code));
  const isYes = (value: Cull["value"]): boolean => /^(true|1|yes)$/i.test(String(value));
  const isNo = (value: Cull["value"]): boolean => /^(false|0|no)$/i.test(String(value));
  const isQuestion = values.length === 2 && values.some(isYes) && values.some(isNo);
  const culls = (value: Cull["value"]): boolean =>
    isQuestion ? (isYes(value) ? CULLING : KEEPING).test(name) : CULLING.test(String(value));
  return values.filter(culls).map((value) => ({ action: name, value }));
}

/** The decision that is given, or else the only one whose name says that it culls. */
export function cullOf(
  program: Program,
  { units }: Records,
  given?: [name: string, value: string],
): Cull {
  // Namesakes in several stages are one decision to the user.
  const stages = new Set(units.map(({ rows }) => program.stageAt(rows.at(-1)!.x)));
  const actions = [...stages].flatMap((stage) => stage.actions.map((slot) => program.slots[slot]));
  const slots = [...new Map(actions.map((action) => [action.name, action])).values()];
  if (slots.length === 0)
    fail("missing", "There is nothing to decide in these rows, and so nothing to rank.");
  if (!given) {
    const named = slots.flatMap(cullsNamed);
    // Among several actions, what is sold or kept may be the calf.
    const isSure = ({ action, value }: Cull): boolean =>
      slots.length === 1 || [action, String(value)].some((name) => /^(cull|replace)$/i.test(name));
    if (named.length === 1 && isSure(named[0])) return named[0];
    const decided = slots.map(({ name, domain }) => `\`${name}\` in ${domain.describe()}`);
    fail(
      "usage",
      `Which decision culls? These rows decide ${listed(decided)}. Name the one that pay-offs are measured against, with ${option("cull", [slots.length === 1 ? slots[0].name : "ACTION", "VALUE"])}.`,
    );
  }
  const names = slots.map(({ name }) => name);
  const { name, domain } =
    slots[names.indexOf(given[0])] ??
    fail("usage", `\`${given[0]}\` is not an action in these rows.${suggestion(given[0], names)}`);
  const code = domain.valueAt(domain.position(domain.read(given[1])));
  return {
    action: name,
    value: !Number.isNaN(code)
      ? domain.show(code)
      : fail("usage", `For \`${name}\`, ${domain.refusal(given[1])}`),
  };
}

/** Those that gain least from being kept come first: the ones that must go, then by pay-off. */
export function ranking(
  program: Program,
  records: Records,
  candidates: Candidate[],
  cull: Cull,
  answerAt: (situation: Situation) => Answer,
): Ranked[] {
  const placed = candidates.map(({ name, row, situation, notes }): [number, Ranked] => {
    const noted = (...first: string[]): string | undefined =>
      [...first, ...notes].join("; ") || undefined;
    const columns = row && othersOf(records, row);
    const about = {
      name,
      line: row?.line ?? null,
      action: null,
      margin: null,
      retention: null,
      columns,
    };
    if (!situation) {
      const known = row ? program.states.filter((slot) => !Number.isNaN(row.x[slot])) : [];
      return [
        Infinity,
        { ...about, state: known.length > 0 ? program.show(row!.x, known) : {}, note: noted() },
      ];
    }
    const { state, action, choices } = answerAt(situation);
    if (!action) return [Infinity, { ...about, state, note: noted("the process has ended") }];
    const least = (culls: boolean): number =>
      Math.min(
        ...choices.flatMap((choice) =>
          (choice.action[cull.action] === cull.value) === culls ? [choice.loss ?? Infinity] : [],
        ),
      );
    const retention = least(true) - least(false);
    const margin = choices.map(({ loss }) => loss ?? Infinity).sort((a, b) => a - b)[1];
    const finite = (x: number): number | null => (Number.isFinite(x) ? x : null);
    return [
      Math.min(retention, Number.MAX_VALUE),
      {
        ...about,
        state,
        action,
        margin: finite(margin),
        retention: finite(retention),
        note:
          choices.length === 1
            ? noted(
                Object.keys(action).length > 0
                  ? "no other decision is allowed"
                  : "nothing is decided at this stage",
              )
            : noted(),
      },
    ];
  });
  return placed.sort(([a], [b]) => (a === b ? 0 : a - b)).map(([, ranked]) => ranked);
}

export function unrankedWarning({ file }: Records, candidates: Candidate[]): Diagnostic[] {
  const unranked = candidates.filter(({ situation }) => !situation);
  const message = `The records leave the state of ${listed(unranked.map(({ name }) => name))} open, so they are listed last, without a decision.`;
  return unranked.length > 0
    ? [
        {
          severity: "warning",
          code: "missing",
          message,
          place: { file, line: unranked[0].row?.line },
        },
      ]
    : [];
}
