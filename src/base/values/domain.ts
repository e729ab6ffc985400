import { listed, suggestion } from "../diagnostics/wording.js";
import { MemberSet, type Members } from "../math/member-set.js";

/** A value as users write it. Inside, a boolean is 0 or 1 and a label is its code. */
export type Value = number | boolean | string;
export type Kind = "number" | "boolean" | "label";

export interface DomainData {
  kind: Kind;
  members: Members;
  /** For labels, their names by position. */
  labels?: string[];
}

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** The number that a value stands for, written as text or not; NaN if there is none. */
export function numberOf(value: unknown): number {
  if (typeof value !== "string") return typeof value === "number" ? value : NaN;
  const text = value.trim().replace("−", "-");
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  return NUMBER.test(text) ? Number(text) : NaN;
}

export function shortNumber(x: number): string {
  return Number.isFinite(x)
    ? String(Number(x.toPrecision(10)))
    : String(x).replace("Infinity", "inf");
}

/** A set of the language, which knows how its members are written. */
export class Domain extends MemberSet {
  readonly kind: Kind;
  private codes?: Map<string, number>;

  constructor(readonly data: DomainData) {
    super(data.members);
    this.kind = data.kind;
  }

  show(code: number): Value {
    if (this.kind === "label") return this.data.labels![this.position(code)] ?? code;
    return this.kind === "boolean" && (code === 0 || code === 1) ? code === 1 : code;
  }

  /** The code of a value of the right kind, NaN for any other. A number need not be a member. */
  read(value: unknown): number {
    if (this.kind === "number") return numberOf(value);
    const text = String(value).trim().normalize("NFC");
    if (this.kind === "boolean") {
      return /^(true|1|yes)$/i.test(text) ? 1 : /^(false|0|no)$/i.test(text) ? 0 : NaN;
    }
    this.codes ??= this.codesByName();
    return this.codes.get(text) ?? this.codes.get(text.toLowerCase()) ?? NaN;
  }

  /** Letter case is forgiven, except among labels that differ in nothing else. */
  private codesByName(): Map<string, number> {
    const codes = new Map<string, number>();
    const labels = this.data.labels!;
    labels.forEach((label, k) => {
      const folded = label.toLowerCase();
      codes.set(folded, codes.has(folded) ? NaN : this.at(k));
    });
    labels.forEach((label, k) => codes.set(label, this.at(k)));
    return codes;
  }

  describe(): string {
    if (Array.isArray(this.members)) {
      const shown = this.members.map((code) => String(this.show(code)));
      return `{${listed(shown, ",").replace(" , ", ", ")}}`;
    }
    const step = this.size > 1 ? (this.high - this.low) / (this.size - 1) : 1;
    const range = `${shortNumber(this.low)}..${shortNumber(this.high)}`;
    return step === 1 && this.whole ? range : `${range} by ${shortNumber(step)}`;
  }

  /** "`x` is not in {a, b}.", with a suggestion where there is one. */
  refusal(value: unknown): string {
    const hint = suggestion(String(value), this.data.labels ?? []);
    return `\`${String(value)}\` is not in ${this.describe()}.${hint}`;
  }
}

export const booleans = new Domain({ kind: "boolean", members: [0, 1] });

/** `burn[north]`, or the bare name where there are no indices. */
export function elementName(name: string, indices: Value[]): string {
  return indices.length > 0 ? `${name}[${indices.join(",")}]` : name;
}

/** Splits `rate[open, 2]` into its name and its indices as text. */
export function splitName(text: string): { name: string; indices: string[] } {
  const [, name, inside] = /^([^[]*)(?:\[(.*)\])?$/s.exec(text.trim()) ?? [text, text];
  const indices =
    inside?.match(/(?:"[^"]*"|[^,])+/g)?.map((index) => index.trim().replace(/^"(.*)"$/s, "$1")) ??
    [];
  return { name: name.trim().normalize("NFC"), indices };
}
