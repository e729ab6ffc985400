import { parse, type ObjectNode, type StringNode, type ValueNode } from "@humanwhocodes/momoa";
import { checkLimit, failAt, LIMITS, shown } from "./failure.js";
import { readingsOf } from "./numbers.js";
import type { Setting } from "./settings.js";
import { tableOfRecords, type Table } from "./table.js";
import { decodeText, isGarbled, SAVE_AS_UTF8 } from "./text.js";

/** An object gives settings, and a list of objects, as jsonlite writes a data frame, gives a table. */
export function readJsonSettings(bytes: Uint8Array, file: string): Setting[] | Table {
  checkLimit(file, bytes.length / 1e6, LIMITS.settingsMegabytes, "MB of JSON");
  const root = parseJson(file, decodeText(bytes));
  if (root.type === "Object") return membersOf(file, root);
  const rows = root.type === "Array" ? root.elements.map(({ value }) => value) : [];
  if (rows.length > 0 && rows.every((row) => row.type === "Object")) {
    const records = rows.map((row) => valueOf(file, row, "") as object);
    return tableOfRecords(
      file,
      records,
      rows.map(({ loc }) => loc.start.line),
    );
  }
  const example = '{"stay": 0.4, "rate[open]": 0.2}';
  return failAt(
    file,
    root.loc.start.line,
    `The file must hold one object of names and values, such as ${example}.`,
  );
}

// Unlike JSON.parse, this parser gives lines, and keeps both of two equal keys.
function parseJson(file: string, text: string): ValueNode {
  if (text.trim() === "") failAt(file, undefined, "The file is empty.");
  try {
    return parse(text, { mode: "jsonc", allowTrailingCommas: true }).body;
  } catch (cause) {
    const { line: reported, message } = cause as Error & { line?: number };
    const line = message.includes("end of input") ? text.trimEnd().split("\n").length : reported;
    return failAt(file, line, `This is not valid JSON. ${message.replace(/ \(\d+:\d+\)$/, "")}`);
  }
}

function membersOf(file: string, object: ObjectNode): Setting[] {
  const lines = new Map<string, number>();
  return object.members.map((member) => {
    const name = stringOf(file, member.name as StringNode);
    const { line } = member.loc.start;
    if (lines.has(name))
      failAt(file, line, `${shown(name)} is given twice: here and on line ${lines.get(name)}.`);
    lines.set(name, line);
    return { name, value: valueOf(file, member.value, name), line };
  });
}

function valueOf(file: string, node: ValueNode, name: string): Setting["value"] {
  const { line } = node.loc.start;
  switch (node.type) {
    case "Object":
      return Object.fromEntries(membersOf(file, node).map(({ name, value }) => [name, value]));
    case "Array": {
      const items = node.elements.map(({ value }) => valueOf(file, value, name));
      // R has no single values, so jsonlite writes one as a list of one.
      return items.length === 1 && typeof items[0] !== "object" ? items[0] : items;
    }
    case "String":
      return unquoted(stringOf(file, node) || failAt(file, line, `${shown(name)} has no value.`));
    case "Number":
      return Number.isFinite(node.value)
        ? node.value
        : failAt(file, line, `${shown(name)} is too large a number.`);
    case "Boolean":
      return node.value;
    default:
      return failAt(file, line, `${shown(name)} has no value.`);
  }
}

function stringOf(file: string, { value, loc }: StringNode): string {
  if (isGarbled(value))
    failAt(file, loc.start.line, `${shown(value)} cannot be read. ${SAVE_AS_UTF8}`);
  return value.trim().normalize("NFC");
}

/** R and spreadsheet converters often write numbers and booleans as strings. */
function unquoted(text: string): number | boolean | string {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return text.includes(",") ? text : (readingsOf(text)["."] ?? text);
}
