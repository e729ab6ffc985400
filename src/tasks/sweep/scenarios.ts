// The scenarios of a sweep: every combination of what `--vary`, `--objective` and a table give.
import { DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { roughCount, suggestion } from "../../base/diagnostics/wording.js";
import { failAt, shown } from "../../formats/failure.js";
import { folded } from "../../formats/header.js";
import type { Selection, Table } from "../../formats/table.js";
import { reweighedBy } from "../../runtime/beliefs/marginals.js";
import { Program } from "../../runtime/mdp/program.js";
import { Domain, shortNumber, splitName, type Value } from "../../base/values/domain.js";
import { readValue, type Setting } from "../../base/values/parameter.js";
import { allUnknowns } from "../../compiler/model/model.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { type Extent, extentOf, readingVary, readVary, settable } from "../../compiler/vary.js";
import { firstWeights } from "../../runtime/mdp/situation.js";

const MOST_SCENARIOS = 100_000;
/** Of a range that is not one of whole numbers, and gives no spacing. */
const USUAL_POINTS = 11;
const LEARNING = ["active", "passive", "none"];
/** Headings of a table that set nothing. */
const REMARKS = ["scenario", "name", "note", "notes", "comment", "comments", "remark", "remarks"];

/** Something that differs between scenarios. */
export interface Axis {
  name: string;
  kind: "parameter" | "unknown" | "belief" | "objective" | "learning" | "remark";
  /** Whether it may have any value between two of its numbers. */
  isContinuous?: boolean;
}

/** A value for each axis; null leaves it as in the model. */
export type Scenario = (Value | null)[];

export interface Scenarios {
  axes: Axis[];
  list: Scenario[];
}

/** The model's own names win over ours. */
function axisOf(compiled: Compiled, name: string): Axis {
  if (/^[^[]*(\[.*\])?:/.test(name)) {
    const program = new Program(compiled.recompile({ believed: true }).definition);
    reweighedBy(program, [[name, 1]], firstWeights(program));
    return { name, kind: "belief", isContinuous: true };
  }
  if (!namesIn(compiled).includes(name)) {
    if (name === "objective" || name === "learning") return { name, kind: name };
    if (REMARKS.includes(name)) return { name, kind: "remark" };
  }
  const { name: own, parameter, isUnknown } = settable(compiled, name);
  const isContinuous = !(parameter.within instanceof Domain);
  return { name: own, kind: isUnknown ? "unknown" : "parameter", isContinuous };
}

function namesIn({ model }: Compiled): string[] {
  return [...model.parameters, ...allUnknowns(model).map(({ parameter }) => parameter)].map(
    ({ name }) => splitName(name).name,
  );
}

function refuseCount(count: number): void {
  if (count > MOST_SCENARIOS)
    fail(
      "limit",
      `That makes ${roughCount(count)} scenarios, and a sweep can have at most ${roughCount(MOST_SCENARIOS)}.`,
    );
}

function valuesIn(extent: Extent, isWritten: boolean): Value[] {
  if (Array.isArray(extent)) return extent;
  const { low, high } = extent;
  if (!Number.isFinite(high - low)) fail("usage", "Give its values, as in 0..1 by 0.1.");
  const isWhole = isWritten && Number.isInteger(low) && Number.isInteger(high);
  const count = isWhole || low === high ? high - low + 1 : USUAL_POINTS;
  refuseCount(count);
  return Array.from(new Domain({ kind: "number", members: { low, high, count } }).values);
}

export function variedBy(compiled: Compiled, settings: Setting[], text: string): Scenarios {
  const axis = readingVary(text, (name) => axisOf(compiled, name));
  const isSetting = axis.kind === "parameter" || axis.kind === "unknown";
  // A number that is out of bounds fails its own scenario, and the bounds may vary too.
  const varied = isSetting ? readVary(compiled, settings, text, false).extent : undefined;
  const values = readingVary(text, (name, set) => {
    if (axis.kind === "objective")
      fail("usage", `Give several objectives with ${option("objective")} instead.`);
    if (axis.kind === "remark") settable(compiled, name);
    const whole = axis.kind === "learning" ? LEARNING : { low: 0, high: 1 };
    const extent = varied ?? (set === undefined ? whole : extentOf(compiled, settings, set));
    return valuesIn(extent, set !== undefined);
  });
  return { axes: [axis], list: values.map((value) => [value]) };
}

function cellIn(
  compiled: Compiled,
  cells: Selection,
  row: number,
  heading: string,
  axis: Axis,
): Value | null {
  const text = cells.text(row, heading);
  if (text === "") return null;
  if (axis.kind === "remark") return text;
  if (axis.kind === "objective") return text === "NA" ? null : text;
  if (axis.kind === "learning") return text === "NA" ? null : text.toLowerCase();
  const parameter = axis.kind === "belief" ? undefined : settable(compiled, axis.name).parameter;
  const within = parameter?.within;
  if (!(within instanceof Domain) || within.kind === "number") {
    if (/^[[{]/.test(text)) return text;
    const number = cells.number(row, heading) ?? null;
    // Scenarios travel as JSON, which has no infinity.
    return number === null || Number.isFinite(number) ? number : shortNumber(number);
  }
  try {
    return within.show(readValue(parameter!, { name: axis.name, value: text }, text));
  } catch {
    // Solving says what is wrong with it.
    return text === "NA" ? null : text;
  }
}

/** A column for each axis and a row for each scenario. A heading that means nothing is refused, not passed over. */
export function scenariosIn(compiled: Compiled, table: Table): Scenarios {
  const own = namesIn(compiled);
  const known = [...new Set([...own, "objective", "learning", ...REMARKS])];
  const { headings } = table.select([], known);
  const cells = table.select(headings);
  const axes = headings.map((heading) => {
    const [, first, rest] = /^([^[:]*)(.*)$/s.exec(heading)!;
    const alike = known.filter((name) => folded(name) === folded(first));
    const name = alike.length === 1 ? alike[0] : first.trim();
    try {
      return axisOf(compiled, name + rest);
    } catch (thrown) {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
      const hint = known.includes(name)
        ? ` ${thrown.message}`
        : suggestion(name, known) || " Head a column of remarks `note`.";
      const message = `The column ${shown(heading)} is not a parameter, an unknown, a belief, \`objective\` or \`learning\`.`;
      return failAt(cells.file, undefined, message + hint);
    }
  });
  refuseCount(cells.rowCount);
  cells.refuseSummaryRow();
  const list = Array.from({ length: cells.rowCount }, (_, row) =>
    axes.map((axis, k) => cellIn(compiled, cells, row, headings[k], axis)),
  );
  return { axes, list };
}

/** Every combination, the first changing slowest. */
export function combined(all: Scenarios[]): Scenarios {
  const axes = all.flatMap((some) => some.axes);
  const twice = axes.find(({ name }, k) => axes.findIndex((other) => other.name === name) < k);
  if (twice) fail("usage", `\`${twice.name}\` is varied twice.`);
  refuseCount(all.reduce((count, { list }) => count * list.length, 1));
  const list = all.reduce(
    (sofar: Scenario[], some) =>
      sofar.flatMap((first) => some.list.map((later) => [...first, ...later])),
    [[]],
  );
  return { axes, list };
}
