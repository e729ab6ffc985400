// A row for each parameter: a slider where it has a bound, and a field or a menu with its value.
import { element } from "../../../report/dom/chart.js";
import { shortNumber, type Value } from "../../../base/values/domain.js";
import type { Control } from "../messages.js";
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

export class Sliders {
  private controls: Control[] = [];
  private readonly rows = new Map<string, { row: HTMLElement; bindings: Binding[] }>();

  constructor(
    private readonly place: HTMLElement,
    private readonly onMove: (name: string, value: Value) => void,
  ) {}

  /** Gives the settings that still apply: a default that was edited wins over its slider. */
  replace(controls: Control[], settings: [string, Value][] = []): [string, Value][] {
    const defaultIn = (list: Control[], name: string): Value | undefined =>
      list.find((control) => control.name === name)?.value;
    const kept = settings.filter(([name]) => {
      const now = defaultIn(controls, name);
      return now !== undefined && now === (defaultIn(this.controls, name) ?? now);
    });
    this.controls = controls;
    this.rows.clear();
    const rows = controls.map((control) => this.rowOf(control));
    const hasSlider = (row: HTMLElement): number => Number(!!row.querySelector("[type=range]"));
    this.place.replaceChildren(...rows.sort((a, b) => hasSlider(b) - hasSlider(a)));
    if (controls.some(({ low, high }) => low === -Infinity && high === Infinity))
      this.place.append(element("p", "notes", ...prose(HINT)));
    this.show([
      ...new Map([...controls.map(({ name, value }) => [name, value] as const), ...kept]),
    ]);
    return kept;
  }

  private rowOf(control: Control): HTMLElement {
    const { name, description = "" } = control;
    const bindings = bindingsOf(control);
    for (const [input, read] of bindings) {
      input.ariaLabel = name;
      // A number is taken once it is all typed.
      input.addEventListener(input.type === "number" ? "change" : "input", () => {
        const value = read() ?? control.value;
        this.show([[name, value]]);
        this.onMove(name, value);
      });
    }
    const row = element(
      "div",
      "parameter",
      element("code", "", name),
      ...bindings.map(([input]) => input),
      element("small", "", description),
    );
    this.rows.set(name, { row, bindings });
    return row;
  }

  show(values: [string, Value][]): void {
    for (const [name, value] of values) {
      const own = this.rows.get(name);
      own?.bindings.forEach(([, , show]) => show(value));
      own?.row.classList.toggle(
        "moved",
        value !== this.controls.find((c) => c.name === name)!.value,
      );
    }
  }
}
