// Writes the kernel that fills a batch, as WebAssembly text. It reports no fault itself: it gives up,
// and the generated JavaScript then finds the fault and its place.
import type { BlockOfStates } from "../../mdp/state-space.js";
import { type Batch, NO_KEY } from "./batch.js";
import { TermWriter } from "./term-text.js";
import type { Term } from "./terms.js";
import type { Entry, Pair, UnrolledStage } from "./unrolled.js";
import { get, increment, plus, set } from "./wat.js";

/** The arrays that the kernel works on. Only their addresses matter here. */
export interface KernelArrays {
  batch: Batch;
  places: Float64Array;
  /** By row key, 1 more than the serial number of the first state that had it. */
  firstSeen: Int32Array;
}

type Numbers = Int32Array | Float64Array;

const GIVE_UP = "(return (i32.const 0))";
const COUNTERS = "state pairs rows entries first found row key decision".split(" ");

function access(verb: string, array: Numbers, index: string, value = ""): string {
  const [type, shift] = array instanceof Int32Array ? ["i32", 2] : ["f64", 3];
  return `(${type}.${verb} offset=${array.byteOffset} (i32.shl ${index} (i32.const ${shift})) ${value})`;
}

const load = (array: Numbers, index: string): string => access("load", array, index);
const store = (array: Numbers, index: string, value: string): string =>
  access("store", array, index, value);

export class KernelWriter {
  readonly terms: TermWriter;

  /** Tables go at `tablesAt` and after. */
  constructor(
    private readonly stages: UnrolledStage[],
    private readonly arrays: KernelArrays,
    tablesAt: number,
  ) {
    const roots = stages.flatMap(({ stop, terminal, pairs }) => [
      ...[stop, stop, terminal, terminal],
      ...pairs.flatMap(({ allowed, rewards, isSound, rowKey, entries }) => [
        ...[allowed, allowed, isSound, ...rewards, ...(rowKey ? [rowKey] : [])],
        ...entries.flatMap((own) => [own.place, own.probability, own.probability, own.isSound]),
      ]),
    ]);
    this.terms = new TermWriter(roots, tablesAt);
  }

  private emit(...lines: string[]): void {
    this.terms.lines.push(...lines);
  }

  private require(condition: Term): void {
    if (condition.value !== 1)
      this.emit(`(if (i32.eqz ${this.terms.integer(condition)}) (then ${GIVE_UP}))`);
  }

  /** What `body` computes is forgotten after it. */
  private when(condition: string, body: () => void, otherwise?: () => void): void {
    this.emit(`(if ${condition} (then`);
    this.terms.scoped(body);
    if (otherwise) {
      this.emit(") (else");
      this.terms.scoped(otherwise);
    }
    this.emit("))");
  }

  /** The kernel gives up where the condition is undefined. */
  private whenHolds(condition: Term, body: () => void, otherwise?: () => void): void {
    if (condition.value === 1) return body();
    if (condition.value === 0) return otherwise?.();
    if (!condition.range.defined) {
      const text = this.terms.real(condition);
      this.emit(`(if (f64.ne ${text} ${text}) (then ${GIVE_UP}))`);
    }
    this.when(this.terms.integer(condition), body, otherwise);
  }

  private entry({ place, probability, isSound }: Entry, isFirst: boolean): void {
    const { terms } = this;
    const { next, probability: chances } = this.arrays.batch;
    // The place is computed outside the test, since later decisions often share it.
    this.emit(set("target", terms.real(place)));
    const chance = terms.real(probability);
    const put = (): void => {
      if (!probability.range.defined)
        this.emit(`(if (f64.ne ${chance} ${chance}) (then ${GIVE_UP}))`);
      this.require(isSound);
      const append = [
        store(next, get("entries"), get("target")),
        store(chances, get("entries"), chance),
        increment("entries"),
      ];
      if (isFirst) return this.emit(...append);
      this.emit(
        set("found", get("first")),
        `(block $done (loop $search (if (i32.eq ${get("found")} ${get("entries")}) (then`,
        ...append,
        `(br $done))) (if (f64.ne ${load(next, get("found"))} ${get("target")})`,
        `(then ${increment("found")} (br $search)))`,
        store(chances, get("found"), `(f64.add ${load(chances, get("found"))} ${chance})`),
        "))",
      );
    };
    if (probability.range.defined && probability.range.low > 0) put();
    else this.when(`(f64.ne ${chance} (f64.const 0))`, put);
  }

  /** Leaves its number in `row`. */
  private row(entries: Entry[], key?: string): void {
    const { next, probability, rowStart, rowKey } = this.arrays.batch;
    this.emit(set("first", get("entries")));
    entries.forEach((entry, k) => this.entry(entry, k === 0));
    const keep = [
      store(rowKey, get("rows"), key ?? `(i32.const ${NO_KEY})`),
      increment("rows"),
      store(rowStart, get("rows"), get("entries")),
    ];
    if (key) this.emit(...keep);
    else {
      // Decisions that make no difference often follow each other, and their one next state is kept once.
      const isSame = (array: Float64Array): string =>
        `(f64.eq ${load(array, get("first"))} ${load(array, plus("first", -1))})`;
      this.emit(
        `(block $done (if (i32.and (i32.eq ${get("entries")} ${plus("first", 1)}) (i32.ne ${get("rows")} (i32.const 0))) (then`,
        `(if (i32.and (i32.eq ${load(rowStart, plus("rows", -1))} ${plus("first", -1)}) (i32.and ${isSame(next)} ${isSame(probability)}))`,
        `(then ${set("entries", get("first"))} (br $done)))))`,
        ...keep,
        ")",
      );
    }
    this.emit(set("row", plus("rows", -1)));
  }

  private keyedRow(entries: Entry[], key: Term): void {
    const { firstSeen } = this.arrays;
    const serial = `(i32.add ${get("serial")} ${get("state")})`;
    this.emit(set("key", this.terms.integer(key)));
    this.emit(`(if (i32.ge_u ${get("key")} (i32.const ${firstSeen.length})) (then ${GIVE_UP}))`);
    this.when(
      `(i32.gt_u (i32.sub ${load(firstSeen, get("key"))} (i32.const 1)) ${serial})`,
      () => {
        this.row(entries, get("key"));
        this.emit(store(firstSeen, get("key"), `(i32.add ${serial} (i32.const 1))`));
      },
      () => this.emit(set("row", `(i32.xor ${get("key")} (i32.const -1))`)),
    );
  }

  private pair({ decision, allowed, rewards, isSound, rowKey, entries }: Pair): void {
    const { terms } = this;
    const { batch } = this.arrays;
    this.whenHolds(allowed, () => {
      this.require(isSound);
      rewards.forEach((reward, k) =>
        this.emit(store(batch.rewards[k], get("pairs"), terms.real(reward))),
      );
      if (rowKey) this.keyedRow(entries, rowKey);
      else this.row(entries);
      this.emit(
        store(batch.decision, get("pairs"), terms.integer(decision)),
        store(batch.row, get("pairs"), get("row")),
        increment("pairs"),
      );
    });
  }

  private stage({ stop, terminal, pairs, loop }: UnrolledStage): void {
    const { batch } = this.arrays;
    const end = (): void => {
      const value = this.terms.real(terminal);
      this.emit(
        `(if (i32.eqz (f64.lt (f64.abs ${value}) (f64.const inf))) (then ${GIVE_UP}))`,
        store(batch.terminal, get("state"), value),
      );
    };
    this.whenHolds(stop, end, () => {
      if (loop) this.emit(set("decision", "(i32.const 0)"), "(loop $decisions");
      pairs.forEach((pair) => this.pair(pair));
      if (loop)
        this.emit(
          increment("decision"),
          `(br_if $decisions (i32.lt_u ${get("decision")} (i32.const ${loop}))))`,
        );
      this.emit(
        `(if (i32.eq ${get("pairs")} ${load(batch.pairStart, get("state"))}) (then ${GIVE_UP}))`,
      );
    });
  }

  /** `expand` takes how many places there are, the first one's serial number and the time. It says whether it succeeded. */
  module(blocks: BlockOfStates[]): string {
    const { batch, places } = this.arrays;
    this.emit("(loop $states");
    blocks.forEach(({ first, size }, k) => {
      this.emit(set("place", `(f64.sub ${load(places, get("state"))} (f64.const ${first}))`));
      const isInside = `(i32.and (f64.ge ${get("place")} (f64.const 0)) (f64.lt ${get("place")} (f64.const ${size})))`;
      this.when(isInside, () => this.stage(this.stages[k]));
    });
    this.emit(
      increment("state"),
      store(batch.pairStart, get("state"), get("pairs")),
      `(br_if $states (i32.lt_u ${get("state")} ${get("count")})))`,
      store(batch.counts, "(i32.const 0)", get("count")),
      store(batch.counts, "(i32.const 1)", get("rows")),
      "(i32.const 1)",
    );
    const { imports, locals, lines } = this.terms;
    return `(module (import "engine" "memory" (memory 1)) ${imports.join(" ")}
(func (export "expand") (param $count i32) (param $serial i32) (param $time i32) (result i32)
${COUNTERS.map((name) => `(local $${name} i32)`).join(" ")} (local $place f64) (local $target f64)
${locals.join(" ")}\n${lines.join("\n")}))`;
  }
}
