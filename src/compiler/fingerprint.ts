// Says whether two models mean the same: their declarations as parsed, through all imports, with the
// values that parameters and sets have come to. Stored files hold these, so every release must make
// the same of a model; test/sweep/fingerprint.test.ts pins that.
import { listed } from "../base/diagnostics/wording.js";
import type { ModelParameter } from "./model/model.js";
import { fixedNumber } from "./model/node.js";
import { flatten } from "./model/stage-scopes.js";
import { collectSymbols } from "./model/symbols.js";
import type { Declaration } from "./syntax/tree.js";
import { Domain, type Value } from "../base/values/domain.js";
import type { Compiled } from "./pipeline.js";

export interface Fingerprint {
  /** Of the whole. */
  hash: string;
  /** Of each part, by a name such as `param stay`; after a space, its value if that is short. */
  parts: Record<string, string>;
}

const MOST_VALUES_SHOWN = 4;
/** The kinds whose order decides how states, decisions and beliefs are numbered. */
const ORDERED = ["state", "action", "unknown", "stage"];
/** A `require` guards those after it, and stops and constraints are numbered. */
const IN_TURN = ["require", "stop", "constraint", "order"];

export async function hashOf(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  const bytes = new Uint8Array(digest, 0, 16);
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Leaves out what is absent, so that a field added to the tree changes no model that lacks it. */
function canonical(tree: unknown): string {
  if (Array.isArray(tree)) return `[${tree.map(canonical).join()}]`;
  if (typeof tree !== "object" || !tree)
    return typeof tree === "string" ? JSON.stringify(tree) : String(tree);
  const fields = Object.entries(tree)
    .filter(([key]) => !["span", "description", "unit"].includes(key))
    .filter(([, value]) => value !== undefined && value !== false && value?.length !== 0)
    .map(([key, value]) => `${key}:${canonical(value)}`);
  return `{${fields.sort().join()}}`;
}

function shownAs({ within }: Pick<ModelParameter, "within">, code: number): Value {
  return within instanceof Domain ? within.show(code) : code;
}

function titleOf(declaration: Declaration): string {
  return "name" in declaration ? `${declaration.kind} ${declaration.name.text}` : declaration.kind;
}

export async function fingerprintOf({ loaded, model, definition }: Compiled): Promise<Fingerprint> {
  const texts = new Map<string, string[]>();
  const values = new Map<string, Value[]>();
  const add = (title: string, tree: unknown): void => {
    if (!texts.get(title)?.push(canonical(tree))) texts.set(title, [canonical(tree)]);
  };
  const { fileSets, names } = collectSymbols(flatten(loaded));
  const members = new Map([...fileSets].map(([set, all]) => [titleOf(set), all]));
  for (const declaration of loaded.declarations) {
    const title = titleOf(declaration);
    if (declaration.kind === "param") {
      // A default says no more than the values, unless other parameters could change what it gives.
      const { value, from, indices } = declaration;
      const isTied = [...canonical(value).matchAll(/text:"(.*?)"/g)].some(
        ([, name]) =>
          ["param", "let", "set"].includes(names.get(name)?.kind ?? "") ||
          indices.some((index) => index.name?.text === name),
      );
      add(title, { ...declaration, from: from?.otherwise, value: isTied && value });
    } else if (members.has(title)) add(title, members.get(title));
    else if (!["learning", "time"].includes(declaration.kind)) add(title, declaration);
  }
  for (const parameter of model.parameters) {
    const codes = Array.from(parameter.node.value as ArrayLike<number>);
    values.set(
      `param ${parameter.name}`,
      codes.map((code) => shownAs(parameter, code)),
    );
  }
  for (const { parameter, prior } of model.unknowns) {
    const code = fixedNumber(prior);
    if (code !== undefined) values.set(`unknown ${parameter.name}`, [shownAs(parameter, code)]);
  }
  // What is stored for lists that were chosen fits no others.
  for (const { name, within, domain } of [...model.states, ...model.actions])
    if (within && definition.listed?.error !== undefined)
      values.set(`points of ${name}`, [domain.size]);
  const { mode, points } = model.learning;
  const counts = model.states.filter(({ counted }) => counted).map(({ domain }) => domain.low);
  if (model.counting) values.set("posterior", counts);
  if (model.unknowns.length > 0 || model.counting || model.states.some(({ unseen }) => unseen))
    values.set("learning", points ? [mode, `points ${points}`] : [mode]);
  for (const kind of ORDERED)
    add("order", loaded.declarations.filter((other) => other.kind === kind).map(titleOf));

  const parts: Fingerprint["parts"] = {};
  for (const title of [...new Set([...texts.keys(), ...values.keys()])].sort()) {
    const [text = [], own = []] = [texts.get(title), values.get(title)];
    if (!IN_TURN.includes(title)) text.sort();
    const hash = await hashOf(`${text.join()}=${own.join()}`);
    const isShort = own.length > 0 && own.length <= MOST_VALUES_SHOWN;
    parts[title] = isShort ? `${hash} ${own.join(", ")}` : hash;
  }
  return { hash: await hashOf(JSON.stringify(parts)), parts };
}

const PLAIN_NAMES = new Map([
  ["objective", "the objective"],
  ["constraint", "`subject to`"],
  ["order", "the order of the declarations"],
]);

/** What differs, as a clause: "`param stay` was 0.5 and is now 0.4". */
export function differences(was: Fingerprint, now: Fingerprint): string {
  const titles = [...new Set([...Object.keys(now.parts), ...Object.keys(was.parts)])].filter(
    (title) => was.parts[title] !== now.parts[title],
  );
  const clauses = titles
    .filter((title) => title !== "order" || titles.length === 1)
    .map((title) => {
      const name = PLAIN_NAMES.get(title) ?? `\`${title}\``;
      if (!was.parts[title]) return `${name} is new`;
      if (!now.parts[title]) return `${name} is gone`;
      const [before, after] = [was, now].map(({ parts }) => parts[title].split(/ (.*)/s)[1]);
      if (before === after) return `${name} has changed`;
      return `${name} was ${before ?? "not set"} and is now ${after ?? "not set"}`;
    });
  return listed(clauses);
}
