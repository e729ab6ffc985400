// The maps of a policy and of its value.
import { decisionIn, isTiedIn, STOPPED } from "../../base/values/decision-code.js";
import { figure } from "../../base/values/numbers.js";
import { ABSENT, type Selection, type Sheet } from "../sheet.js";
import { GREY, orderedColours, type Shown, type Spec } from "../theme.js";
import { type Colouring, Face, FEW } from "./face.js";
import { grouped, inUnit, labelled } from "../../base/values/units.js";
import { listed } from "../../base/diagnostics/wording.js";

const BANDS = 9;

/** Numbers in a few bands with round ends. */
function banded(
  title: string,
  cells: number[],
  numberAt: (cell: number) => number | null,
  ramp: "decision" | "value",
): Colouring {
  const numbers = cells.map(numberAt).filter((number) => number !== null);
  const low = numbers.reduce((a, b) => Math.min(a, b), numbers[0] ?? 0);
  const high = numbers.reduce((a, b) => Math.max(a, b), low);
  const least = (high - low) / BANDS;
  const unit = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 2.5, 5, 10].map((times) => times * unit).find((own) => own >= least) || 1;
  const first = Math.floor(low / step);
  const count = Math.max(1, Math.ceil(high / step) - first);
  return {
    title,
    labels: Array.from({ length: count }, (_, k) =>
      low === high
        ? figure(low)
        : grouped(`${figure((first + k) * step, 9)} to ${figure((first + k + 1) * step, 9)}`),
    ),
    colours: orderedColours(count, ramp),
    classOf(cell) {
      const number = numberAt(cell);
      return number === null ? -1 : Math.min(count - 1, Math.floor(number / step) - first);
    },
  };
}

function actionMap(face: Face, action: number): Spec {
  const { actions, decisions, codes } = face.sheet;
  const { name: own, labels, numbers, unit } = actions[action];
  const name = labelled(own, unit);
  const positionAt = (cell: number): number =>
    codes[cell] < 0 ? -1 : decisions[decisionIn(codes[cell])][action];
  const numberAt = (cell: number): number | null => numbers![positionAt(cell)] ?? null;
  const title = `The best choice of ${own}`;
  if (numbers && face.rows.length === 1 && face.rows[0].length > 1)
    return face.line(title, name, numberAt, true);
  const cells = face.rows.flat();
  const classes =
    numbers && numbers.length > FEW
      ? banded(name, cells, numberAt, "decision")
      : { title: name, labels, colours: orderedColours(labels.length), classOf: positionAt };
  const hasStops = cells.some((cell) => codes[cell] === STOPPED);
  const withStops = {
    title: name,
    labels: ["(the process has ended)", ...classes.labels],
    colours: [GREY, ...classes.colours],
    classOf: (cell: number) => (codes[cell] === ABSENT ? -1 : classes.classOf(cell) + 1),
  };
  return face.map(title, hasStops ? withStops : classes, true);
}

/** One for each action. */
export function policyCharts(sheet: Sheet, selection: Selection): Spec[] {
  const face = new Face(sheet, selection, sheet.actions.length > 1);
  return sheet.actions.map((_, action) => actionMap(face, action));
}

function valueMap(face: Face): Spec {
  const { isRelative, valueUnit, values } = face.sheet;
  const name = isRelative ? "relative value" : "value";
  const [title, heading] = [`The ${name}`, labelled(name, valueUnit)];
  const valueAt = (cell: number): number | null => values[cell];
  return face.rows.length === 1
    ? face.line(title, heading, valueAt)
    : face.map(title, banded(heading, face.rows.flat(), valueAt, "value"), false);
}

export function valueChart(sheet: Sheet, selection: Selection): Spec {
  return valueMap(new Face(sheet, selection, false));
}

/** What stands in place of a map on which every cell is the same. */
function sameText({ sheet, notes, across, up }: Face, claim: string): string {
  const axes = [across.name, up.name].filter(Boolean);
  const every = axes.length > 0 ? `, whatever the ${listed(axes)}` : "";
  const stage = sheet.stage ? `In the stage ${sheet.stage}, the` : "The";
  return `${stage} ${claim}${every}.${notes.length > 0 ? ` (${notes.join(" ")}.)` : ""}`;
}

/** For a page: a chart for each action, or a sentence where that would be of one colour. */
export function policyFigures(sheet: Sheet, selection: Selection, room?: number): Shown[] {
  const face = new Face(sheet, selection, sheet.actions.length > 1, room);
  const codes = [...new Set(face.rows.flat().map((cell) => sheet.codes[cell]))].filter(
    (code) => code !== ABSENT,
  );
  const isPlain = codes.length > 0 && codes.every((code) => code >= 0 && !isTiedIn(code));
  return sheet.actions.map(({ name, labels, unit }, action) => {
    const taken = isPlain ? codes.map((code) => sheet.decisions[decisionIn(code)][action]) : [];
    return new Set(taken).size === 1
      ? sameText(face, `best choice of ${name} is ${inUnit(labels[taken[0]], unit)}`)
      : actionMap(face, action);
  });
}

export function valueFigure(sheet: Sheet, selection: Selection, room?: number): Shown {
  const face = new Face(sheet, selection, false, room);
  const [only, ...others] = new Set(face.rows.flat().flatMap((cell) => sheet.values[cell] ?? []));
  if (only === undefined || others.length > 0) return valueMap(face);
  const amount = inUnit(figure(only), sheet.valueUnit);
  return sameText(face, `${sheet.isRelative ? "relative value" : "value"} is ${amount}`);
}
