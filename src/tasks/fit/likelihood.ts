// The log-likelihood of records, as a function of some parameters. It is conditional on each unit's
// first visible state and on the decisions, so culling on what was recorded does not bias it.
import { option } from "../../base/diagnostics/spelling.js";
import { splitName } from "../../base/values/domain.js";
import { nodesOf } from "../../compiler/model/model.js";
import { type Node, reachable } from "../../compiler/model/node.js";
import type { Planned } from "../../compiler/plan/plan.js";
import { denseKernel } from "../../runtime/beliefs/dense-rows.js";
import { type Histories, HistoryFilter, readBy, TERMS } from "../../runtime/beliefs/histories.js";
import type { Host } from "../../runtime/context/host.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import type { Program } from "../../runtime/mdp/program.js";
import { Pool } from "../../runtime/threads/pool.js";
import { historiesOf } from "../records/history.js";
import { failAtRow, forEachUnit, type Records, type Row } from "../records/rows.js";
import { strandsOf } from "./strands.js";

/** The most lists of values in one round of the pool, which holds all their terms. */
export const ROUND = 32;

/** The products in one pass over the records, past which loading the assembler pays. */
const WORTH_KERNEL = 2e5;

export async function kernelFor(
  program: Program,
  { units }: Records,
): Promise<WebAssembly.Module | undefined> {
  const rows = units.reduce((sum, unit) => sum + unit.rows.length, 0);
  const { hiddenCount, hypotheses } = program.beliefs.cases;
  return rows * hypotheses.length * hiddenCount * (hiddenCount - 1) > WORTH_KERNEL
    ? denseKernel()
    : undefined;
}

export type Terms = Pick<Likelihood, "counts" | "termsAt"> &
  Partial<Pick<Likelihood, "areCoupled">>;

/** The positions of the estimated names that some formulas read. */
function readsOf(roots: Node[], names: string[]): number[] {
  const read = new Set(
    reachable(roots).flatMap(({ op, name }) => (op === "parameter" ? [name] : [])),
  );
  return names.flatMap((name, k) => (read.has(splitName(name).name) ? [k] : []));
}

export class Likelihood {
  /** How many units go through each term. */
  readonly counts: number[];
  private readonly rows: Row[][];
  private readonly histories: Histories;
  private readonly filter: HistoryFilter;
  private readonly pool: Pool<Histories, number[][]>;

  /** The caller closes it. */
  constructor(
    { program, planned }: { program: Program; planned: Planned },
    private readonly records: Records,
    names: string[],
    private readonly context: { host: Host; threads: number; monitor: ProgressMonitor },
    kernel?: WebAssembly.Module,
  ) {
    const { evidence, model } = planned;
    const { strands, rows } = strandsOf(program, planned, historiesOf(program, records));
    const everywhere = [
      ...model.unknowns.map(({ prior }) => prior),
      ...model.steps.flatMap(({ stops }) => nodesOf(stops)),
    ];
    const reads = evidence.map(({ roots }) => readsOf([...roots, ...everywhere], names));
    this.histories = {
      names,
      reads,
      startReads: readsOf(nodesOf(model.start ?? []), names),
      strands,
      kernel,
    };
    this.rows = rows;
    this.counts = rows.map(({ length }) => length);
    this.filter = new HistoryFilter(program, this.histories);
    this.pool = new Pool(context, TERMS, [program], this.histories, {
      tasks: ROUND,
      numbers: ROUND * rows.length,
    });
  }

  /** Whether some term reads both parameters. If none does, their mixed derivative is 0. */
  areCoupled(first: number, second: number): boolean {
    const { histories } = this;
    return histories.strands
      .map((strand) => readBy(histories, strand))
      .some((read) => read.includes(first) && read.includes(second));
  }

  get isEmpty(): boolean {
    return this.histories.strands.every(({ transitions }) => transitions.length === 0);
  }

  /**
   * Throws if the model fails at these values, or cannot give the records of more than a few units.
   * Says whether it has set some aside, after which the likelihood must be made again.
   */
  setsAside(values: number[]): boolean {
    const { records } = this;
    const terms = new Float64Array(this.counts.length);
    this.filter.fill(values, terms);
    const impossible = new Set(
      this.rows.flatMap((rows, step) =>
        Number.isFinite(terms[step]) ? [] : rows.map(({ line }) => line),
      ),
    );
    forEachUnit(records, ({ rows }) => {
      const row = rows.find(({ line }) => impossible.has(line));
      if (row)
        failAtRow(
          records,
          row,
          "ruled-out",
          `The model cannot give this row, after those before it. If it is mistyped, mend it or empty its cells; otherwise start from other values with ${option("set")}, or give the model more noise.`,
        );
    });
    return impossible.size > 0;
  }

  /** For each list of values, the log of each step's likelihood given those before it. Undefined where they make no sense. */
  async termsAt(all: number[][]): Promise<(Float64Array | undefined)[]> {
    const { length } = this.counts;
    const found: (Float64Array | undefined)[] = [];
    for (let first = 0; first < all.length; first += ROUND) {
      const some = all.slice(first, first + ROUND);
      // Once it is time to stop, the pool takes no more, and this thread finishes the step at hand.
      const joined = this.context.monitor.expired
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
