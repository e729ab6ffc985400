// MLHMP's XML for hierarchic processes. Every state of every level becomes a state of one process.
import { parseXml, XmlElement, XmlError } from "@rgrove/parse-xml";
import type { Source, Span } from "../../base/diagnostics/source.js";
import { checkLimit, shown } from "../failure.js";
import { checkSize, numberIn, refuse, RowCheck } from "./input.js";
import {
  certainly,
  type Choice,
  type Goal,
  LIMITS,
  listOf,
  type Process,
  rowOf,
} from "./process.js";

const SINGLE_PRECISION = 1e-6;
/** However loose the file's own `precision`, a row further from 1 than this is a mistake. */
const LOOSEST = 0.01;

/** A stretch of the numbered states. */
interface Stage {
  first: number;
  count: number;
}

class Reader {
  private readonly names: string[] = [];
  private readonly choices: Choice[][] = [];
  /** Actions are numbered by their labels, or if those are too many, by their place in the state. */
  private readonly labels = new Map<string, number>();
  private readonly check: RowCheck;
  private readonly quantities: string[];

  constructor(
    private readonly source: Source,
    private readonly root: XmlElement,
    private readonly isDiscountGiven: boolean,
  ) {
    if (root.name !== "mlhmp") this.fail(root, "This is XML, but its root is not `mlhmp`.");
    this.check = new RowCheck(source.path, Math.min(this.setting("precision", 1e-3), LOOSEST));
    this.quantities = this.inside(root, "quantities").map(({ attributes }) => attributes.l ?? "");
    if (this.quantities.length === 0) this.fail(root, "The file names no `quantities`.");
  }

  private fail({ start, name }: XmlElement, message: string): never {
    const span: Span = { source: this.source, start, end: start + 1 + name.length };
    return refuse(span, message);
  }

  private setting(name: string, absent: number): number {
    const text = this.root.attributes[name];
    const value = text === undefined ? absent : numberIn(text.trim());
    return value >= 0 ? value : this.fail(this.root, `\`${name}\` must be a number, 0 or more.`);
  }

  private inside(parent: XmlElement, name?: string): XmlElement[] {
    return parent.children.filter(
      (child): child is XmlElement => child instanceof XmlElement && (!name || child.name === name),
    );
  }

  /** Where every child must be a `name`, since passing over another would shift the numbering. */
  private all(parent: XmlElement, name: string, least: number): XmlElement[] {
    const children = this.inside(parent);
    const stray = children.find((child) => child.name !== name);
    if (stray) this.fail(stray, `A \`${parent.name}\` can hold only \`${name}\` elements.`);
    if (children.length < least) this.fail(parent, `This \`${parent.name}\` holds no \`${name}\`.`);
    return children;
  }

  private one(parent: XmlElement, name: string): XmlElement {
    const [first, second] = this.inside(parent, name);
    if (second) this.fail(second, `A \`${parent.name}\` can hold only one \`${name}\`.`);
    return first ?? this.fail(parent, `This \`${parent.name}\` has no \`${name}\`.`);
  }

  private numbers(element: XmlElement): number[] {
    return (element.text.match(/\S+/g) ?? []).map((word) => {
      const value = numberIn(word);
      if (element.name === "p") this.check.written(word, value);
      return Number.isNaN(value) ? this.fail(element, `${shown(word)} is not a number.`) : value;
    });
  }

  private entries(p: XmlElement): [index: number, chance: number][] {
    const numbers = this.numbers(p);
    const { t } = p.attributes;
    if (t === "e") return numbers.map((chance, index) => [index, chance]);
    if (t === "d" && numbers.length === 1) return [[numbers[0], 1]];
    if (t === "s" && numbers.length % 2 === 0)
      return listOf(numbers.length / 2, (k) => [numbers[2 * k], numbers[2 * k + 1]]);
    return this.fail(
      p,
      'A `p` holds a full row with t="e", pairs of an index and a probability with t="s", or one index with t="d".',
    );
  }

  /** `ahead` has this process's next stage, then its parent's, and so on. Indices run through them all. */
  private step(a: XmlElement, ahead: Stage[]): Omit<Choice, "action"> {
    const [q, p, d] = ["q", "p", "d"].map((name) => this.one(a, name));
    const rewards = this.numbers(q);
    if (rewards.length !== this.quantities.length)
      this.fail(
        q,
        `The file has ${this.quantities.length} \`quantities\`, but this has ${rewards.length} numbers.`,
      );
    const [length, ...others] = this.numbers(d);
    if (!(length >= 0) || others.some((other) => other !== length))
      this.fail(d, "An action must have one duration, which is 0 or more.");
    const stateAt = (index: number): number => {
      let rest = index;
      for (const { first, count } of ahead) {
        if (Number.isInteger(rest) && rest >= 0 && rest < count) return first + rest;
        rest -= count;
      }
      const reach = index - rest;
      return this.fail(
        p,
        reach > 0
          ? `There is no state ${index} to go to: from here they count from 0 to ${reach - 1}.`
          : "No stage follows this one. A founder of several stages ends, so the states of its last stage must have no actions.",
      );
    };
    const entries = this.entries(p).filter(([, chance]) => chance !== 0);
    const row = rowOf(entries.map(([index, chance]) => [stateAt(index), chance]));
    const whole = Math.round(length);
    return {
      next: this.check.take(row, (fault) => this.fail(p, `These probabilities ${fault}.`)),
      rewards,
      duration: Math.abs(length - whole) <= SINGLE_PRECISION * whole ? whole : length,
    };
  }

  private actionOf(label: string, taken: Set<number>): number {
    for (let use = 1; ; use++) {
      const name = use > 1 ? `${label} ${taken.size + use}` : label;
      if (!this.labels.has(name)) this.labels.set(name, this.labels.size);
      const action = this.labels.get(name)!;
      if (taken.has(action)) continue;
      taken.add(action);
      return action;
    }
  }

  /** Numbers the states of a process, and gives the first. `path` names the actions that lead into it. */
  private enter(proc: XmlElement, path: string[], above: Stage[]): number {
    checkLimit(this.source.path, above.length, LIMITS.nesting, "processes inside one another");
    const groups = this.all(proc, "g", 1);
    const stages = groups.map((g, number) => {
      const states = this.all(g, "s", 1);
      const first = this.names.length;
      const stage = groups.length > 1 ? [g.attributes.l || `stage ${number}`] : [];
      const names = states.map(({ attributes }, k) =>
        [...stage, attributes.l || `s${k}`].join(" "),
      );
      for (const name of names) this.names.push([...path, name].join(" "));
      return { first, count: states.length, states, names };
    });
    const repeats = above.length === 0 && stages.length === 1;
    stages.forEach(({ first, states, names }, number) => {
      const ahead = [stages[repeats ? 0 : number + 1] ?? { first: 0, count: 0 }, ...above];
      states.forEach((s, k) => {
        const taken = new Set<number>();
        const actions = this.all(s, "a", 0);
        this.choices[first + k] = actions.map((a, place) => {
          const label = a.attributes.l || `a${place}`;
          const action = this.actionOf(label, taken);
          if (this.inside(a, "proc").length === 0) return { action, ...this.step(a, ahead) };
          this.all(a, "proc", 1);
          const inner = [...path, names[k], ...(actions.length > 1 ? [label] : [])];
          const next = certainly(this.enter(this.one(a, "proc"), inner, ahead));
          return { action, next, rewards: this.quantities.map(() => 0), duration: 0 };
        });
      });
    });
    return stages[0].first;
  }

  /** `dsl` is the time that the rate is for. MDP2 repeats the rate as `b`, of which nothing else is known. */
  private goal(notes: string[]): Goal {
    const rates = this.inside(this.root, "i").flatMap((i) => this.numbers(i));
    const [rate, base, b] = [rates[0], this.setting("dsl", 1), this.setting("b", 1)];
    const isPlain = rates.every((other) => other === rate) && (b === 1 || b === rate);
    if (!(rate >= 0 && base > 0 && isPlain)) return {};
    if (rate === 0)
      return this.choices.some(({ length }) => length === 0) ? { discount: 1 } : { average: true };
    const exponent = base === 1 ? rate : `${rate} / ${base}`;
    if (!this.isDiscountGiven)
      notes.push(`The discount is exp(-${exponent}), taking \`i\` as a continuous interest rate.`);
    return { discount: Math.exp(-rate / base) };
  }

  read(): Process {
    const { names, choices, labels, root, quantities } = this;
    const start = certainly(this.enter(this.one(root, "proc"), [], []));
    const widest = choices.reduce((most, { length }) => Math.max(most, length), 1);
    const byLabel = labels.size > 0 && labels.size <= 4 * widest + 16;
    if (!byLabel) for (const own of choices) own.forEach((choice, k) => (choice.action = k));
    const actions = byLabel ? { count: labels.size, names: [...labels.keys()] } : { count: widest };
    checkSize(this.source.path, names.length, actions.count);

    const [source = 0] = this.inside(root, "sources").flatMap((own) => this.numbers(own));
    const leading = <T>(list: T[]): T[] =>
      source in list ? [list[source], ...list.toSpliced(source, 1)] : list;
    for (const choice of choices.flat()) choice.rewards = leading(choice.rewards);
    const notes = [...this.check.notes, "The start is the first state of the outermost process."];
    return {
      description: root.attributes.l,
      states: { count: names.length, names },
      actions,
      choices,
      rewards: leading(quantities),
      start,
      goal: this.goal(notes),
      notes,
    };
  }
}

export function readHmp(source: Source, { discount }: Goal = {}): Process {
  checkLimit(source.path, source.text.length / 1e6, LIMITS.xmlBytes / 1e6, "MB of XML");
  let root;
  try {
    root = parseXml(source.text, { includeOffsets: true }).root!;
  } catch (thrown) {
    if (!(thrown instanceof XmlError)) refuse(source.path, "The XML is nested too deeply.");
    const reason = thrown.message.replace(/ \(line \d[^]*/, "");
    refuse(
      { source, start: thrown.pos, end: thrown.pos },
      `The XML is not well formed: ${reason}.`,
    );
  }
  return new Reader(source, root, discount !== undefined).read();
}
