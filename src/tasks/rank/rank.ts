// Each animal's decision, and what is at stake in it.
import { type Diagnostic, fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { listed, quoted, suggestion } from "../../base/diagnostics/wording.js";
import { exists } from "../../runtime/mdp/formulas.js";
import type { Program } from "../../runtime/mdp/program.js";
import { failAtRow, type Records, type Row } from "../records/records.js";
import { updateAll } from "../records/update.js";
import { firstWeights, type Situation } from "../../runtime/mdp/situation.js";
import type { Answer } from "../../runtime/solving/solution.js";

export interface Candidate {
  name: string;
  row: Row;
  /** Absent where the records leave its state open; `lacks` then names what is missing. */
  situation?: Situation;
  lacks: string[];
}

export interface Ranked {
  name: string;
  line: number;
  state: Witness;
  action: Witness | null;
  /** What the next best decision would lose; null where there is no other. */
  margin: number | null;
  /** What keeping gains over culling; null where one of the two is not allowed. */
  retention: number | null;
  note?: string;
}

/** The decision that a retention pay-off is measured against. */
export interface Cull {
  action: string;
  value: Witness[string];
}

/** With --by, each unit as its last row has it; otherwise every row. */
export function candidatesOf(
  program: Program,
  records: Records,
  isGrouped: boolean,
  isTimed: boolean,
): Candidate[] {
  const units = isGrouped
    ? records.units
    : records.units[0].rows.map((row) => ({ name: `line ${row.line}`, rows: [row] }));
  const repeated = isTimed ? undefined : units.find(({ rows }) => rows.length > 1);
  if (repeated)
    failAtRow(
      records,
      repeated.rows[1],
      "duplicate",
      `This is a second row of ${repeated.name}, after line ${repeated.rows[0].line}. If each has several, say with ${option("time")} which comes last.`,
    );
  const updated =
    (program.plan.beliefs || program.definition.counting) &&
    updateAll(program, { ...records, units });
  const nothingUnseen = firstWeights(program);
  return units.map(({ name, rows }, k) => {
    const row = rows[rows.length - 1];
    const x = updated ? updated[k].x : row.x;
    const lacks = program
      .stageAt(row.x)
      .states.filter((slot) => !program.slots[slot].hidden && Number.isNaN((x ?? row.x)[slot]))
      .map((slot) => program.slots[slot].name);
    const absent = lacks.filter((lacking) => records.absent.includes(lacking));
    if (absent.length > 0) {
      failAtRow(
        records,
        row,
        "missing",
        `There is no column for ${listed(absent.map(quoted))}. Map one with ${option("column", [absent[0], "HEADING"])}, or give one value for all rows with ${option("at", [absent[0], "VALUE"])}.`,
      );
    }
    if (!x || lacks.length > 0) return { name, row, lacks };
    if (!exists(program, x))
      failAtRow(records, row, "no-such-state", "`states where` rules out this state.");
    return {
      name,
      row,
      lacks,
      situation: {
        x: x.map((value, slot) => (Number.isNaN(value) ? program.slots[slot].domain.at(0) : value)),
        weights: updated ? updated[k].weights : nothingUnseen,
      },
    };
  });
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
  candidates: Candidate[],
  given?: [name: string, value: string],
): Cull {
  const slots = [...new Set(candidates.flatMap(({ row }) => program.stageAt(row.x).actions))].map(
    (slot) => program.slots[slot],
  );
  if (slots.length === 0)
    fail("missing", "There is nothing to decide in these rows, and so nothing to rank.");
  if (!given) {
    const named = slots.flatMap(cullsNamed);
    // Among several actions, what is sold or kept may be the calf.
    const isSure = ({ action, value }: Cull): boolean =>
      slots.length === 1 || [action, String(value)].some((name) => /^(cull|replace)$/i.test(name));
    if (named.length === 1 && isSure(named[0])) return named[0];
    const actions = slots.map(({ name, domain }) => `\`${name}\` in ${domain.describe()}`);
    fail(
      "usage",
      `Which decision culls? These rows decide ${listed(actions)}. Name the one that pay-offs are measured against, with ${option("cull", [slots.length === 1 ? slots[0].name : "ACTION", "VALUE"])}.`,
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
  candidates: Candidate[],
  cull: Cull,
  answerAt: (situation: Situation) => Answer,
): Ranked[] {
  const placed = candidates.map(({ name, row, situation, lacks }): [number, Ranked] => {
    const about = { name, line: row.line, action: null, margin: null, retention: null };
    if (!situation) {
      const state = program.show(
        row.x,
        program.states.filter((slot) => !Number.isNaN(row.x[slot])),
      );
      return [
        Infinity,
        {
          ...about,
          state,
          note: lacks.length > 0 ? `no ${listed(lacks, "or")}` : "the state now is not certain",
        },
      ];
    }
    const { state, action, choices } = answerAt(situation);
    if (!action) return [Infinity, { ...about, state, note: "the process has ended" }];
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
        note: choices.length === 1 ? "no other decision is allowed" : undefined,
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
          place: { file, line: unranked[0].row.line },
        },
      ]
    : [];
}
