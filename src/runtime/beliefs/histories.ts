// The likelihood of recorded histories, for values of some parameters. It is plain data, so that threads can share the values out.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { recent } from "../context/recent.js";
import type { Point } from "../mdp/definition.js";
import { Refusal } from "../mdp/fault.js";
import { Program } from "../mdp/program.js";
import type { Group } from "../mdp/quantities.js";
import { firstWeights } from "../mdp/situation.js";
import type { Work } from "../threads/pool.js";
import { Densities } from "./densities.js";
import { DenseRows } from "./dense-rows.js";
import { Filter, type RecordedTransition, type RememberedRows, resumed } from "./filter.js";
import { Operator } from "./operator.js";

export interface Histories {
  /** The parameters, and for each group of evidence the positions of those that it reads. */
  names: string[];
  reads: number[][];
  /** Those that the start reads. */
  startReads: number[];
  /** The likelihood is the product of theirs. */
  strands: Strand[];
  /** The kernel of `DenseRows`, where the work is worth it. */
  kernel?: WebAssembly.Module;
}

/** What the histories show of some groups of evidence, or of all. Those that begin alike share the work for as long as they do. */
export interface Strand {
  groups?: Group[];
  transitions: RecordedTransition[];
  /** The visible states that they begin with. */
  firsts: Point[];
  /**
   * In depth-first order, each step's depth and its passage. At depth 0 that is the number of a first
   * state instead, and -1 is where the states are simply taken up again.
   */
  depths: Int32Array;
  steps: Int32Array;
  /** Where many passages differ only in these `readings`: the passages without them, and by passage the number of its own. */
  shared?: { readings: Group[]; transitions: RecordedTransition[]; numbers: number[] };
}

/**
 * Each parameter is moved up and down in turn around one point, so a few settings serve many evaluations.
 * Rows are many small objects, and keeping more of them costs the collector more than it saves.
 */
const SETTINGS_KEPT = { terms: 40, rows: 3 };

/** The positions of the parameters that a strand's terms depend on. */
export function readBy({ names, reads, startReads }: Histories, { groups }: Strand): number[] {
  // The start reaches every strand, if only by rounding, and a thread's past must not show in its terms.
  return groups
    ? [...groups.flatMap(({ number }) => reads[number]), ...startReads]
    : [...names.keys()];
}

/** A strand's operators under one setting of the parameters. */
class Operators {
  /** What the last operator is to be given. */
  weights: Float64Array = new Float64Array(0);
  private readonly shared?: Densities[];
  /** By passage: its operator if it needs one of its own, or else its densities. */
  private readonly own: (Operator | undefined)[];
  private readonly densities: (number[] | undefined)[];

  constructor(
    private readonly filter: Filter,
    private readonly strand: Strand,
  ) {
    const { transitions, shared } = strand;
    this.own = new Array(transitions.length);
    this.densities = new Array(transitions.length);
    this.shared = shared?.transitions.map((rest) => new Densities(filter, shared.readings, rest));
  }

  of(passage: number, before: Float64Array): Operator {
    const { transitions, steps, shared } = this.strand;
    const rest = this.own[passage] ? undefined : this.shared?.[shared!.numbers[passage]];
    const densities = rest && (this.densities[passage] ?? rest.of(transitions[passage].seen));
    // Readings to many digits never come again.
    if (transitions.length < steps.length / 2) this.densities[passage] = densities;
    this.weights = densities ? rest.weighed(before, densities) : before;
    return densities
      ? rest.operator
      : (this.own[passage] ??= new Operator(this.filter, transitions[passage]));
  }
}

export class HistoryFilter {
  /** By group of evidence or by strand, and then by the values of the parameters that it reads. */
  private readonly rows: Map<string, RememberedRows>[];
  private readonly terms: Map<string, Float64Array>[];
  /** By depth, the weights after the step at hand. */
  private readonly weights: Float64Array[] = [];
  private readonly dense?: DenseRows;

  constructor(
    private readonly program: Program,
    private readonly histories: Histories,
  ) {
    this.dense = histories.kernel && new DenseRows(histories.kernel);
    this.rows = histories.reads.map(() => new Map());
    this.terms = histories.strands.map(() => new Map());
  }

  /** Those of the hidden states that the filter follows. */
  private firstWeights(filter: Filter, first: Point): Float64Array {
    const { program, options } = filter;
    const all = firstWeights(program, first, true);
    if (!options.only) return all;
    const followed = filter.unknownIn(first);
    const own = new Float64Array(program.combinations(followed));
    const x = program.point();
    all.forEach((weight, unseen) => {
      program.beliefs.assign(x, unseen);
      own[program.combinationAt(x, followed)] += weight;
    });
    return own;
  }

  /** The log of each step's likelihood given those before it. After one that is impossible, they are 0. */
  private termsOf(filter: Filter, strand: Strand): Float64Array {
    const { firsts, depths, steps } = strand;
    const { weights } = this;
    const terms = new Float64Array(steps.length);
    const operators = new Operators(filter, strand);
    for (let step = 0; step < steps.length; step++) {
      const depth = depths[step];
      const transition = steps[step];
      if (depth === 0) weights[0] = this.firstWeights(filter, firsts[transition]);
      else if (transition < 0) weights[depth] = resumed(filter.program, weights[depth - 1]);
      else {
        const operator = operators.of(transition, weights[depth - 1]);
        if (step + 1 < steps.length && depths[step + 1] > depth)
          weights[depth] = operator.apply(operators.weights, weights[depth]);
        else operator.weigh(operators.weights);
        terms[step] = Math.log(operator.likelihood);
        if (!Number.isFinite(terms[step])) while (depths[step + 1] > depth) step++;
      }
    }
    return terms;
  }

  /** Writes the terms of each strand in turn. */
  fill(values: number[], terms: Float64Array): void {
    const { names, reads, strands } = this.histories;
    const settings = names.map((name, k) => ({ name, value: values[k] }));
    const program = new Program(this.program.definition, settings);
    const keyOf = (positions: number[]): string => positions.map((k) => values[k]).join();
    let offset = 0;
    strands.forEach((strand, k) => {
      const { groups: only } = strand;
      const read = readBy(this.histories, strand);
      const own = recent(this.terms[k], SETTINGS_KEPT.terms, keyOf(read), () => {
        const rows = this.rows.map((kept, group) =>
          only?.every(({ number }) => number !== group)
            ? new Map()
            : recent(kept, SETTINGS_KEPT.rows, keyOf(reads[group]), () => new Map()),
        );
        const { dense } = this;
        dense?.clear();
        return this.termsOf(
          new Filter(program, { whole: true, repeats: true, only, dense }, rows),
          strand,
        );
      });
      terms.set(own, offset);
      offset += own.length;
    });
  }

  /** As `fill`, but says whether the model and the records make sense at these values. */
  tryToFill(values: number[], terms: Float64Array): boolean {
    try {
      this.fill(values, terms);
      return terms.every(Number.isFinite);
    } catch (thrown) {
      if (thrown instanceof DiagnosticError && !(thrown instanceof Refusal)) return false;
      throw thrown;
    }
  }
}

/** A task is one list of values. Its first term is NaN where they make no sense. */
export const TERMS: Work<Histories, number[][]> = {
  name: "terms",
  begin([program], histories) {
    const filter = new HistoryFilter(program, histories);
    return (all) => (task, terms) => {
      if (!filter.tryToFill(all[task], terms)) terms[0] = NaN;
    };
  },
};
