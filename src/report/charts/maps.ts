// The maps of a policy and of its value.
import { decisionIn, STOPPED } from "../../base/values/decision-code.js";
import { figure } from "../../base/values/numbers.js";
import { ABSENT, type Selection, type Sheet } from "../sheet.js";
import { GREY, orderedColours, type Spec } from "../theme.js";
import { type Colouring, Face, FEW } from "./face.js";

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
        : `${figure((first + k) * step, 9)} to ${figure((first + k + 1) * step, 9)}`,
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
  const { name, labels, numbers } = actions[action];
  const positionAt = (cell: number): number =>
    codes[cell] < 0 ? -1 : decisions[decisionIn(codes[cell])][action];
  const numberAt = (cell: number): number | null => numbers![positionAt(cell)] ?? null;
  const title = `The best choice of ${name}`;
  if (numbers && face.rows.length === 1 && face.rows[0].length > 1)
    return face.line(title, name, numberAt, true);
  const cells = face.rows.flat();
  const own =
    numbers && numbers.length > FEW
      ? banded(name, cells, numberAt, "decision")
      : { title: name, labels, colours: orderedColours(labels.length), classOf: positionAt };
  const hasStops = cells.some((cell) => codes[cell] === STOPPED);
  const withStops = {
    title: name,
    labels: ["(the process has ended)", ...own.labels],
    colours: [GREY, ...own.colours],
    classOf: (cell: number) => (codes[cell] === ABSENT ? -1 : own.classOf(cell) + 1),
  };
  return face.map(title, hasStops ? withStops : own, true);
}

/** One for each action. */
export function policyCharts(sheet: Sheet, selection: Selection): Spec[] {
  const face = new Face(sheet, selection, sheet.actions.length > 1);
  return sheet.actions.map((_, action) => actionMap(face, action));
}

export function valueChart(sheet: Sheet, selection: Selection): Spec {
  const face = new Face(sheet, selection, false);
  const name = sheet.isRelative ? "relative value" : "value";
  const [title, valueAt] = [`The ${name}`, (cell: number) => sheet.values[cell]];
  return face.rows.length === 1
    ? face.line(title, name, valueAt)
    : face.map(title, banded(name, face.rows.flat(), valueAt, "value"), false);
}
