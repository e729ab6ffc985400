// A row for each parameter: a slider where it has a bound, and a field or a menu with its value.
import { listed, quoted } from "../../../base/diagnostics/wording.js";
import { labelled } from "../../../base/values/units.js";
import { element } from "../../../report/dom/chart.js";
import { shortNumber, type Value } from "../../../base/values/domain.js";
import type { Control, Group } from "../messages.js";
import { prose } from "./prose.js";

const STEPS = 100;
const HINT = "A parameter gets a slider once it has bounds, as in `param p = 0.5 within 0..1`.";

/** An open end is put twice as far from the bound as the default is. */
function trackOf({
  low,
  high,
  step,
  value,
}: Control): { min: number; max: number; step: number } | undefined {
  const beyond = (bound: number, side: number): number =>
    bound + side * (2 * Math.abs(Number(value) - bound) || 1);
  const min = Number.isFinite(low) ? low : beyond(high, -1);
  const max = Number.isFinite(high) ? high : beyond(low, 1);
  if (!(Number.isFinite(max - min) && min < max)) return undefined;
  return { min, max, step: step ?? 10 ** Math.floor(Math.log10((max - min) / STEPS)) };
}

type Input = HTMLInputElement | HTMLSelectElement;
/** An input, with how to read a value from it and show one in it. */
type Binding = [input: Input, read: () => Value | undefined, show: (value: Value) => unknown];

function bindingsOf(control: Control): Binding[] {
  const { members, low, high } = control;
  const input = (type: string, fields: object): HTMLInputElement =>
    Object.assign(element("input", ""), { type, ...fields });
  if (members) {
    const menu = element(
      "select",
      "",
      ...members.map((member) => element("option", "", String(member).slice(0, 80))),
    );
    const slider = input("range", { max: members.length - 1 });
    const bindings: Binding[] = [
      [
        slider,
        () => members[slider.valueAsNumber],
        (value) => (slider.valueAsNumber = members.indexOf(value)),
      ],
      [
        menu,
        () => members[menu.selectedIndex],
        (value) => (menu.selectedIndex = members.indexOf(value)),
      ],
    ];
    return bindings.slice(typeof members[0] === "number" ? 0 : 1);
  }
  const numeric = (own: HTMLInputElement): Binding => [
    own,
    () => (own.value === "" ? undefined : own.valueAsNumber),
    (value) => (own.value = shortNumber(Number(value))),
  ];
  const track = trackOf(control);
  const field = input("number", { min: low, max: high, step: control.step ?? "any" });
  return [...(track ? [numeric(input("range", track))] : []), numeric(field)];
}

function isTypedIn(input: Input): boolean {
  return input.type === "number" && input === document.activeElement;
}

function note(text: string): HTMLElement {
  return element("p", "notes", ...prose(text));
}

interface Row {
  control: Control;
  element: HTMLElement;
  bindings: Binding[];
  value: Value;
}

export class Sliders {
  private rows = new Map<string, Row>();

  constructor(
    private readonly place: HTMLElement,
    private readonly onMove: (name: string, value: Value) => void,
  ) {}

  replace(groups: Group[], settings: [string, Value][] = []): void {
    const controls = groups.flatMap((group) => group.controls);
    const rows = controls.map((control) => {
      const old = this.rows.get(control.name);
      return JSON.stringify(old?.control) === JSON.stringify(control) ? old! : this.rowOf(control);
    });
    this.rows = new Map(rows.map((row) => [row.control.name, row]));
    const parts = groups.flatMap((group, k) => {
      const { file } = group;
      const title = `From ${file?.replace("std:", "the standard model ")}`;
      const heading = file === groups[k - 1]?.file ? [] : [element("h3", "", title)];
      return [...heading, ...this.partsOf(group, `comment-${k}`)];
    });
    if (controls.some(({ low, high }) => low === -Infinity && high === Infinity))
      parts.push(note(HINT));
    this.arrange(parts);
    this.show([
      ...new Map([...controls.map(({ name, value }) => [name, value] as const), ...settings]),
    ]);
  }

  private partsOf({ comment = "", controls, tooMany }: Group, id: string): HTMLElement[] {
    const rows = controls.map(({ name }) => this.rows.get(name)!);
    for (const [input] of rows.flatMap(({ bindings }) => bindings))
      input.setAttribute("aria-describedby", id);
    const rest = `There are too many values to show ${listed(tooMany.map(quoted))} here. Change those in the model or its tables.`;
    return [
      Object.assign(element("p", "comment", comment), { id }),
      ...rows.map((row) => row.element),
      ...(tooMany.length > 0 ? [note(rest)] : []),
    ];
  }

  /** The row that is in use stays where it is, since moving it would take the focus from it. */
  private arrange(parts: HTMLElement[]): void {
    const used = parts.findIndex((part) => part.contains(document.activeElement));
    if (used < 0) return this.place.replaceChildren(...parts);
    for (const child of [...this.place.children]) if (child !== parts[used]) child.remove();
    parts[used].before(...parts.slice(0, used));
    parts[used].after(...parts.slice(used + 1));
  }

  private rowOf(control: Control): Row {
    const { name, unit, remark } = control;
    const bindings = bindingsOf(control);
    const row: Row = {
      control,
      bindings,
      value: control.value,
      element: element(
        "div",
        "parameter",
        element(
          "span",
          "",
          element("code", "", name),
          element("small", "", labelled(name, unit).slice(name.length)),
        ),
        ...bindings.map(([input]) => input),
        ...(remark ? [element("small", "", remark)] : []),
      ),
    };
    for (const [input, read, show] of bindings) {
      input.ariaLabel = name;
      // A number is taken once it is all typed.
      input.addEventListener(input.type === "number" ? "change" : "input", () => {
        const value = read() ?? control.value;
        this.show([[name, value]]);
        this.onMove(name, value);
      });
      // A field also loses the focus with its window, and is then still being typed in.
      input.addEventListener("blur", () => isTypedIn(input) || show(row.value));
    }
    return row;
  }

  /** A field that is being typed in gets its value when it is left. */
  show(values: [string, Value][]): void {
    for (const [name, value] of values) {
      const row = this.rows.get(name);
      if (!row) continue;
      row.value = value;
      for (const [input, , show] of row.bindings) if (!isTypedIn(input)) show(value);
      row.element.classList.toggle("moved", value !== row.control.value);
    }
  }
}
