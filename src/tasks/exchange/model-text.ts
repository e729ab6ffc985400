// A listed process as a model that people can read and edit.
import { option } from "../../base/diagnostics/spelling.js";
import { Names } from "../../formats/exchange/names.js";
import {
  type Choice,
  type Goal,
  listOf,
  type Members,
  type Process,
  type Row,
} from "../../formats/exchange/process.js";
import { RESERVED_WORDS } from "../../compiler/syntax/tokens.js";
import { distributionText, type Index, type Placed } from "./distributions.js";
import {
  type Cell,
  type Column,
  commentLines,
  type Entry,
  type NamedSet,
  Tables,
} from "./tables.js";

const NOT_A_NAME = /[^\p{L}\p{M}\p{Nd}_]+/u;
const LONGEST_LABEL = 60;
/** A table's last row cannot begin with one of these, or it passes for a row of totals. */
const TOTALS = ["total", "totals", "sum"];
const BUILT_IN = ["bool", "inf"];

function snakeCase(label: string): string {
  return label.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ").toLowerCase();
}

function objectiveLine(
  { minimizes, average, discount, horizon }: Goal,
  reward: string,
): string | undefined {
  const direction = minimizes ? "minimize" : "maximize";
  if (average) return `${direction} average ${reward}`;
  if (discount === undefined) return undefined;
  const clauses = [
    ...(discount < 1 ? [`discount ${discount}`] : []),
    ...(horizon ? [`horizon ${horizon}`] : []),
  ];
  return [`${direction} total ${reward}`, ...clauses].join(", ");
}

/** Sets may share labels. Where names would make unwieldy labels, the members are numbered. */
function labelled(
  { count, names, first = 0 }: Members,
  prefix: string,
  taken: string[],
): { members: Cell[]; key?: string[] } {
  const own = new Names(NOT_A_NAME, [...RESERVED_WORDS, ...BUILT_IN, ...TOTALS, "NA", ...taken]);
  const labels = names?.map((name) => own.add(name, prefix));
  return labels?.every(({ length }) => length <= LONGEST_LABEL)
    ? { members: labels }
    : { members: listOf(count, (k) => first + k), key: names };
}

function startText(tables: Tables, outcomes: NamedSet, row: Row): string {
  const { index, chance } = row;
  if (index.length === 1) return `= ${outcomes.members[index[0]]}`;
  if (index.length === outcomes.members.length && chance.every((own) => own === chance[0]))
    return `~ choice(${outcomes.name})`;
  const about = { name: "initial", what: "first state", outcomes };
  return `~ ${distributionText(tables, about, [], [[[], row]])}`;
}

/** The state, the action and any observation, each with its set. */
function variablesOf(
  { states, actions, observing }: Process,
  tables: Tables,
  rewards: string[],
): Index[] {
  const kinds = [states, actions, ...(observing ? [observing.observations] : [])].map(
    (members, k) => labelled(members, "sao"[k], rewards),
  );
  const labels = kinds.flatMap(({ members }) => members.map(String));
  tables.names.reserve(labels);
  // A variable differs from its set only in letter case.
  const own = new Names(NOT_A_NAME, [...rewards, ...labels]);
  return kinds.map(({ members, key }, k) => {
    const kind = ["State", "Action", "Observation"][k];
    return { set: tables.set(kind, members, key), by: own.add(kind.toLowerCase(), "") };
  });
}

function drawLines(
  { choices, observing }: Process,
  tables: Tables,
  [state, action, observation]: Index[],
): string[] {
  const moves = choices.flatMap((own, from) =>
    own.map((choice): Placed => [[choice.action, from], choice.next]),
  );
  const moving = { name: "transition", what: "next state", outcomes: state.set };
  const next = `next ${state.by} ~ ${distributionText(tables, moving, [action, state], moves)}`;
  if (!observing) return [next];
  const observables = observing.rows.flatMap((own, a) =>
    own.map((row, to): Placed => [[a, to], row]),
  );
  const seeing = {
    name: "signal",
    what: "observation in the state of arrival",
    outcomes: observation.set,
  };
  const arrival = { ...state, by: `next ${state.by}` };
  return [
    next,
    `observe ${observation.by} ~ ${distributionText(tables, seeing, [action, arrival], observables)}`,
  ];
}

/** What is read from the table with a row for each allowed action and state. */
function pairLines(
  { choices }: Process,
  tables: Tables,
  [state, action]: Index[],
  rewards: string[],
): string[] {
  const columns = rewards.map(
    (reward, k): Column & { use: string; cell(choice: Choice): Cell } => ({
      use: `reward ${reward} =`,
      name: `mean_${reward}`,
      otherwise: 0,
      cell: (choice) => choice.rewards[k],
    }),
  );
  if (choices.flat().some(({ duration = 1 }) => duration !== 1))
    columns.push({
      use: "duration =",
      name: "length",
      otherwise: 0,
      cell: ({ duration = 1 }) => duration,
    });
  if (choices.some(({ length }) => length > 0 && length < action.set.members.length))
    columns.push({ use: "require", name: "allowed", otherwise: false, cell: () => true });
  const entries = choices.flatMap((own, from) =>
    own.map((choice): Entry => [[choice.action, from], columns.map(({ cell }) => cell(choice))]),
  );
  return tables
    .table([action.set, state.set], columns, entries, "rewards")
    .map((param, k) => `${columns[k].use} ${param}[${action.by}, ${state.by}]`);
}

function endLines(
  { choices, terminal = [] }: Process,
  tables: Tables,
  state: Index,
  reward: string,
): string[] {
  const line = (use: string, column: Column, cells: Cell[]): string[] => {
    const given = cells.flatMap((cell, k): Entry[] =>
      cell === column.otherwise ? [] : [[[k], [cell]]],
    );
    return given.length > 0
      ? [`${use} ${tables.table([state.set], [column], given)[0]}[${state.by}]`]
      : [];
  };
  const ends = choices.map(({ length }) => length === 0);
  return [
    ...line("stop when", { name: "ends", otherwise: false }, ends),
    ...line(`terminal ${reward} =`, { name: "final", otherwise: 0 }, terminal),
  ];
}

export interface ModelText {
  text: string;
  /** The text of each table, by name of file. */
  files: Map<string, string>;
  notes: string[];
}

export function modelText(
  process: Process,
  origin: string,
  fileFor: (title: string, text: string) => string,
): ModelText {
  const { description, observing, start, goal } = process;
  // Rewards choose their names first, as objectives name them; then labels; then the rest.
  const names = new Names(NOT_A_NAME, [...RESERVED_WORDS, ...BUILT_IN]);
  const rewards = process.rewards.map((label) => names.add(snakeCase(label), "quantity"));
  const tables = new Tables(names, fileFor);
  const variables = variablesOf(process, tables, rewards);
  const [state, action] = variables;
  const step = [
    `${observing ? "hidden " : ""}state ${state.by} in ${state.set.name}`,
    `action ${action.by} in ${action.set.name}`,
    ...drawLines(process, tables, variables),
    ...pairLines(process, tables, variables, rewards),
    ...endLines(process, tables, state, rewards[0]),
  ];
  const objective = objectiveLine(goal, rewards[0]);
  const ending = objective ? [objective] : [];
  if (start) ending.push(`start ${state.by} ${startText(tables, state.set, start)}`);

  const example = objectiveLine({ ...goal, discount: 0.95 }, rewards[0]);
  const lack = `The file gives no discount that mdpc can read, so the model has no objective. Add a line such as \`${example}\`, or import it with ${option("discount")}.`;
  const notes = objective ? process.notes : [...process.notes, lack];
  const title = description ? description.slice(0, 1000).replace(/\.?\s*$/, ". ") : "";
  const opening = [`${title}Imported from ${origin}.`, ...notes].flatMap(commentLines);
  const text = [opening, ...tables.paragraphs, step, ending]
    .filter(({ length }) => length > 0)
    .map((paragraph) => `${paragraph.join("\n")}\n`)
    .join("\n");
  return { text, files: tables.files, notes };
}
