// The log-likelihood of records, as a function of some parameters. It is conditional on each unit's
// first visible state and on the decisions, so culling on what was recorded does not bias it.
import { option } from "../../base/diagnostics/spelling.js";
import { splitName } from "../../base/values/domain.js";
import { reachable } from "../../compiler/model/node.js";
import type { Planned } from "../../compiler/plan/plan.js";
import type { Passage } from "../../runtime/beliefs/filter.js";
import { type Histories, HistoryFilter, TERMS } from "../../runtime/beliefs/histories.js";
import type { Host } from "../../runtime/context/host.js";
import type { Watch } from "../../runtime/context/watch.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import { Pool } from "../../runtime/threads/pool.js";
import { historiesOf, passageKey } from "../records/history.js";
import { failAtRow, type Records, type Row } from "../records/records.js";

/** The most lists of values in one round of the pool, which holds all their terms. */
const ROUND = 32;

/** What some units' records begin with. */
interface Prefix {
  /** As in `Histories.steps`. */
  step: number;
  units: number;
  row?: Row;
  children: Map<string, Prefix>;
}

export type Terms = Pick<Likelihood, "counts" | "requireSense" | "termsAt">;

/** For each group of evidence, the positions of the estimated names that it reads. */
function readsOf({ evidence, model }: Planned, names: string[]): number[][] {
  return evidence.map(({ roots }) => {
    const nodes = reachable([...roots, ...model.unknowns.map(({ prior }) => prior)]);
    const read = new Set(nodes.flatMap(({ op, name }) => (op === "parameter" ? [name] : [])));
    return names.flatMap((name, k) => (read.has(splitName(name).name) ? [k] : []));
  });
}

export class Likelihood {
  /** How many units go through each term. */
  readonly counts: number[] = [];
  private readonly rows: (Row | undefined)[] = [];
  private readonly histories: Histories;
  private readonly filter: HistoryFilter;
  private readonly pool: Pool<Histories, number[][]>;

  /** The caller closes it. */
  constructor(
    { program, planned }: { program: Program; planned: Planned },
    private readonly records: Records,
    names: string[],
    private readonly context: { host: Host; threads: number; watch: Watch },
  ) {
    const [firsts, passages]: [Point[], Passage[]] = [[], []];
    const roots: Prefix["children"] = new Map();
    const numbers = new Map<string, number>();
    for (const { first, legs } of historiesOf(program, records)) {
      const firstKey = program.plan.beliefs ? first.subarray(0, program.states.length).join() : "";
      if (!roots.has(firstKey))
        roots.set(firstKey, { step: firsts.push(first) - 1, units: 0, children: new Map() });
      let { children } = roots.get(firstKey)!;
      for (const { passage, row } of legs) {
        const key = passage ? passageKey(program, passage) : "";
        if (passage && !numbers.has(key)) numbers.set(key, passages.push(passage) - 1);
        if (!children.has(key))
          children.set(key, { step: numbers.get(key) ?? -1, units: 0, row, children: new Map() });
        children.get(key)!.units++;
        ({ children } = children.get(key)!);
      }
    }
    const [depths, steps]: number[][] = [[], []];
    const open = [...roots.values()].reverse().map((prefix) => ({ prefix, depth: 0 }));
    while (open.length > 0) {
      const { prefix, depth } = open.pop()!;
      depths.push(depth);
      steps.push(prefix.step);
      this.counts.push(prefix.units);
      this.rows.push(prefix.row);
      for (const child of [...prefix.children.values()].reverse())
        open.push({ prefix: child, depth: depth + 1 });
    }
    const reads = readsOf(planned, names);
    this.histories = {
      names,
      reads,
      passages,
      firsts,
      depths: Int32Array.from(depths),
      steps: Int32Array.from(steps),
    };
    this.filter = new HistoryFilter(program, this.histories);
    this.pool = new Pool(context, TERMS, [program], this.histories, {
      tasks: ROUND,
      numbers: ROUND * steps.length,
    });
  }

  get isEmpty(): boolean {
    return this.histories.passages.length === 0;
  }

  /** Throws if the model fails at these values, or cannot give the records. */
  requireSense(values: number[]): void {
    const step = this.filter.fill(values, new Float64Array(this.counts.length));
    if (step >= 0)
      failAtRow(
        this.records,
        this.rows[step]!,
        "ruled-out",
        `The model cannot give this row, after those before it. If it is mistyped, mend it or empty its cells; otherwise start from other values with ${option("set")}, or give the model more noise.`,
      );
  }

  /** For each list of values, the log of each step's likelihood given those before it. Undefined where they make no sense. */
  async termsAt(all: number[][]): Promise<(Float64Array | undefined)[]> {
    const { length } = this.counts;
    const found: (Float64Array | undefined)[] = [];
    for (let first = 0; first < all.length; first += ROUND) {
      const some = all.slice(first, first + ROUND);
      // Once it is time to stop, the pool takes no more, and this thread finishes the step at hand.
      const joined = this.context.watch.expired
        ? undefined
        : await this.pool.map(some, some.length, length);
      some.forEach((values, k) => {
        const terms = joined?.slice(k * length, (k + 1) * length) ?? new Float64Array(length);
        const hasSense = joined ? !Number.isNaN(terms[0]) : this.filter.tryToFill(values, terms);
        found.push(hasSense ? terms : undefined);
      });
    }
    return found;
  }

  close(): void {
    this.pool.close();
  }
}
