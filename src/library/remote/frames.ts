// Tables as R and Python hold them: each column has one type, and travels as bytes.
import { Domain, type DomainData } from "../../base/values/domain.js";
import type { Cell, Columns } from "../../runtime/listing/rows.js";
import type { Definition } from "../../runtime/mdp/definition.js";

/**
 * Doubles take 8 bytes. The others are signed whole numbers of `size` bytes, of which the least is an
 * empty cell. All are little-endian, and a factor's count its `levels` from 0. Text has only `values`.
 */
export interface FrameColumn {
  name: string;
  type: "double" | "integer" | "logical" | "factor" | "text";
  size?: number;
  levels?: string[];
  values?: (string | null)[];
}

export interface Frame {
  rows: number;
  columns: FrameColumn[];
}

/** Headings of ours that count something, and those that hold sentences. Any may have a dot in front. */
const COUNTS =
  /^\.*(time|run|step|rank|row|line|column|scenario|Draw|at|node|repeats|count|stop|rule)$/;
const TOTALS =
  /^(states|decisions|sweeps|runs|steps|seed|burn_in|path_runs|rows|lints|solved|reused|count|line|column)$/;
const PROSE =
  /^\.*(note|error|message|file|why|when|then|condition|description|skipped|text|severity|code)$/;
const WHOLE_NUMBER = /^(0|-?[1-9]\d{0,8})$/;
const NUMBER = /^-?(0|[1-9]\d{0,8})(\.\d+)?(e[-+]?\d+)?$/;
const WIDTHS = [Int8Array, Int16Array, Int32Array];

const isEmpty = (cell: Cell): boolean => cell === null || cell !== cell;

/** The frames of one answer. Their bytes follow one another, in the order of the columns. */
export class Frames {
  readonly bytes: Uint8Array[] = [];
  /** With stages, namesakes share a column. */
  private readonly sets = new Map<string, (DomainData & { grid?: boolean })[]>();

  constructor(definition?: Definition) {
    const { states = [], actions = [], observations = [] } = definition ?? {};
    for (const { name, domain, ...part } of [...states, ...actions, ...observations])
      if (domain) this.sets.set(name, [...(this.sets.get(name) ?? []), { ...domain, ...part }]);
  }

  /** With `isPlain`, the headings are not the model's names, and text is no factor. */
  add(table: Columns, isPlain = false): Frame {
    const all = Object.entries(table);
    const columns = all.map(([name, cells]) => ({ name, ...this.column(name, cells, isPlain) }));
    return { rows: all[0]?.[1].length ?? 0, columns };
  }

  private column(
    name: string,
    cells: Columns[string],
    isPlain: boolean,
  ): Omit<FrameColumn, "name"> {
    const sets = isPlain ? [] : (this.sets.get(name) ?? []);
    const list = cells as Cell[];
    const isAll = (kind: string): boolean =>
      list.every((cell) => typeof cell === kind || isEmpty(cell));
    const declared = list.every(isEmpty) ? (sets[0]?.kind ?? (PROSE.test(name) && "label")) : false;
    if (declared ? declared === "number" : cells instanceof Float64Array || isAll("number")) {
      const numbers =
        cells instanceof Float64Array
          ? cells
          : Float64Array.from(list, (cell) => Number(cell ?? NaN));
      const isCount =
        sets.length > 0 ? sets.every(isWhole) : (isPlain ? TOTALS : COUNTS).test(name);
      const fits = (x: number): boolean =>
        Number.isNaN(x) || (Number.isInteger(x) && Math.abs(x) < 2 ** 31);
      if (isCount && numbers.every(fits)) return { type: "integer", size: this.whole(numbers) };
      return this.doubles(numbers);
    }
    const coded = (code: (cell: Cell) => number): number => {
      const codes = new Float64Array(list.length);
      for (let k = 0; k < codes.length; k++) codes[k] = isEmpty(list[k]) ? NaN : code(list[k]);
      return this.whole(codes);
    };
    if (declared ? declared === "boolean" : isAll("boolean"))
      return { type: "logical", size: coded(Number) };
    if (isPlain || (sets.length === 0 && PROSE.test(name)))
      return {
        type: "text",
        values: Array.from(list, (cell) => (isEmpty(cell) ? null : String(cell))),
      };
    // An animal's number, or a column that is passed on, is text to mdpc, but must match the user's own table.
    if (sets.length === 0 && !/^\.*(value|name|policy)$/.test(name)) {
      const isBlank = (cell: Cell): boolean => isEmpty(cell) || cell === "" || cell === "NA";
      const texts = [...new Set(list)].filter((cell) => !isBlank(cell)).map(String);
      const areAll = (form: RegExp): boolean => texts.every((text) => form.test(text));
      const numbers = (): Float64Array =>
        Float64Array.from(list, (cell) => (isBlank(cell) ? NaN : Number(cell)));
      if (areAll(WHOLE_NUMBER)) return { type: "integer", size: this.whole(numbers()) };
      // Tags such as 12.1 and 12.10 must stay apart.
      if (areAll(NUMBER) && new Set(texts.map(Number)).size === texts.length)
        return this.doubles(numbers());
      if (list.every((cell) => isEmpty(cell) || cell === "true" || cell === "false"))
        return { type: "logical", size: coded((cell) => Number(cell === "true")) };
    }
    const levels = new Map(
      [...new Set(sets.flatMap(({ labels = [] }) => labels))].map((label, k) => [label, k]),
    );
    const size = coded((cell) => {
      const label = String(cell);
      return levels.get(label) ?? levels.set(label, levels.size).size - 1;
    });
    return { type: "factor", size, levels: [...levels.keys()] };
  }

  private doubles(numbers: Float64Array): Omit<FrameColumn, "name"> {
    this.bytes.push(new Uint8Array(numbers.buffer, numbers.byteOffset, numbers.byteLength));
    return { type: "double", size: 8 };
  }

  /** Adds them in as few bytes each as will do, and says how many. */
  private whole(numbers: Float64Array): number {
    let largest = 0;
    for (const x of numbers) if (Math.abs(x) > largest) largest = Math.abs(x);
    const reach = ({ BYTES_PER_ELEMENT }: (typeof WIDTHS)[number]): number =>
      2 ** (8 * BYTES_PER_ELEMENT - 1);
    const Width = WIDTHS.find((own) => largest < reach(own))!;
    const [packed, empty] = [new Width(numbers.length), -reach(Width)];
    for (let k = 0; k < packed.length; k++)
      packed[k] = Number.isNaN(numbers[k]) ? empty : numbers[k];
    this.bytes.push(new Uint8Array(packed.buffer));
    return Width.BYTES_PER_ELEMENT;
  }
}

function isWhole({ grid, ...data }: DomainData & { grid?: boolean }): boolean {
  return !grid && new Domain(data).whole;
}
