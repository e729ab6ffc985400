// The likelihood of recorded histories, for values of some parameters. It is plain data, so that threads can share the values out.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import type { Point } from "../mdp/definition.js";
import { Refusal } from "../mdp/fault.js";
import { Program } from "../mdp/program.js";
import { firstWeights } from "../mdp/situation.js";
import type { Work } from "../threads/pool.js";
import { Filter, Operator, type Passage, type RememberedRows, resumed } from "./filter.js";

/** Histories that begin alike share the work for as long as they do. */
export interface Histories {
  /** The parameters, and for each group of evidence the positions of those that it reads. */
  names: string[];
  reads: number[][];
  passages: Passage[];
  /** The visible states that they begin with. */
  firsts: Point[];
  /**
   * In depth-first order, each step's depth and its passage. At depth 0 that is the number of a first
   * state instead, and -1 is where the states are simply taken up again.
   */
  depths: Int32Array;
  steps: Int32Array;
}

/** Each parameter is moved up and down in turn around one point, so a few settings serve many evaluations. */
const SETTINGS_KEPT = 12;

export class HistoryFilter {
  /** By group of evidence, and then by the values of the parameters that it reads. */
  private readonly remembered: Map<string, RememberedRows>[];
  /** By depth, the weights after the step at hand. */
  private readonly weights: Float64Array[] = [];

  constructor(
    private readonly program: Program,
    private readonly histories: Histories,
  ) {
    this.remembered = histories.reads.map(() => new Map());
  }

  private rowsOf(group: number, values: number[]): RememberedRows {
    const kept = this.remembered[group];
    const key = this.histories.reads[group].map((k) => values[k]).join();
    const rows = kept.get(key) ?? new Map();
    kept.delete(key);
    if (kept.set(key, rows).size > SETTINGS_KEPT) kept.delete(kept.keys().next().value!);
    return rows;
  }

  /** Writes the log of each step's likelihood given those before it. Gives the first step at which that is 0, or else -1. */
  fill(values: number[], terms: Float64Array): number {
    const { names, passages, firsts, depths, steps } = this.histories;
    const settings = names.map((name, k) => ({ name, value: values[k] }));
    const program = new Program(this.program.definition, settings);
    const rows = this.remembered.map((_, group) => this.rowsOf(group, values));
    const filter = new Filter(program, { whole: true, repeats: true }, rows);
    const operators: Operator[] = [];
    for (let step = 0; step < steps.length; step++) {
      const [depth, passage] = [depths[step], steps[step]];
      terms[step] = 0;
      if (depth === 0) {
        this.weights[0] = firstWeights(program, firsts[passage], true);
        continue;
      }
      const before = this.weights[depth - 1];
      const operator =
        passage < 0 ? undefined : (operators[passage] ??= new Operator(filter, passages[passage]));
      if (operator && !(depths[step + 1] > depth)) terms[step] = Math.log(operator.total(before));
      else {
        const after = operator
          ? operator.apply(before, this.weights[depth])
          : resumed(program, before);
        let total = 0;
        for (let k = 0; k < after.length; k++) total += after[k];
        for (let k = 0; k < after.length; k++) after[k] /= total;
        this.weights[depth] = after;
        terms[step] = Math.log(total);
      }
      if (!Number.isFinite(terms[step])) return step;
    }
    return -1;
  }

  /** As `fill`, but says whether the model and the records make sense at these values. */
  tryToFill(values: number[], terms: Float64Array): boolean {
    try {
      return this.fill(values, terms) < 0;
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
