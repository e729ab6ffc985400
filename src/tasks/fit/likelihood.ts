// The log-likelihood of records, as a function of some parameters. It is conditional on each unit's
// first visible state and on the decisions, so culling on what was recorded does not bias it.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { Filter, Operator, type Passage } from "../../runtime/beliefs/filter.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { Refusal } from "../../runtime/mdp/fault.js";
import { Program } from "../../runtime/mdp/program.js";
import { firstWeightsBy, historiesOf, passageKey, resumed } from "../records/history.js";
import { failAtRow, type Records, type Row } from "../records/records.js";

/** Units whose records begin alike share the work for as long as they do. */
interface Prefix {
  number: number;
  /** Which distinct passage it adds; -1 where the states are simply taken up again. */
  passage: number;
  row: Row;
  children: Map<string, Prefix>;
}

export type Terms = Pick<Likelihood, "counts" | "termsAt" | "tryTermsAt">;

export class Likelihood {
  /** How many units go through each term. */
  readonly counts: number[] = [];
  private readonly passages: Passage[] = [];
  private readonly roots = new Map<string, { first: Point; children: Prefix["children"] }>();

  constructor(
    private readonly program: Program,
    private readonly records: Records,
    private readonly names: string[],
  ) {
    const numbers = new Map<string, number>();
    for (const { first, legs } of historiesOf(program, records)) {
      const firstKey = program.plan.beliefs ? first.subarray(0, program.states.length).join() : "";
      if (!this.roots.has(firstKey)) this.roots.set(firstKey, { first, children: new Map() });
      let { children } = this.roots.get(firstKey)!;
      for (const { passage, row } of legs) {
        const key = passage ? passageKey(program, passage) : "";
        if (passage && !numbers.has(key)) numbers.set(key, this.passages.push(passage) - 1);
        if (!children.has(key))
          children.set(key, {
            number: this.counts.push(0) - 1,
            passage: numbers.get(key) ?? -1,
            row,
            children: new Map(),
          });
        this.counts[children.get(key)!.number]++;
        ({ children } = children.get(key)!);
      }
    }
  }

  get isEmpty(): boolean {
    return this.passages.length === 0;
  }

  /** The log of each step's likelihood given those before it. Throws where that is 0, or the model fails. */
  termsAt(values: number[]): Float64Array {
    const program = new Program(
      this.program.definition,
      this.names.map((name, k) => ({ name, value: values[k] })),
    );
    const filter = new Filter(program, { whole: true, repeats: true });
    const operators: Operator[] = [];
    const firstWeights = firstWeightsBy(program, true);
    const terms = new Float64Array(this.counts.length);
    const open = [...this.roots.values()].map(({ first, children }) => ({
      weights: firstWeights(first).slice() as Float64Array,
      children,
    }));
    const spares: Float64Array[] = [];
    while (open.length > 0) {
      const parent = open.pop()!;
      for (const { number, passage, row, children } of parent.children.values()) {
        const operator =
          passage < 0
            ? undefined
            : (operators[passage] ??= new Operator(filter, this.passages[passage]));
        if (operator && children.size === 0)
          terms[number] = Math.log(operator.total(parent.weights));
        else {
          const weights = operator
            ? operator.apply(parent.weights, spares.pop())
            : resumed(program, parent.weights);
          let total = 0;
          for (let k = 0; k < weights.length; k++) total += weights[k];
          for (let k = 0; k < weights.length; k++) weights[k] /= total;
          terms[number] = Math.log(total);
          open.push({ weights, children });
        }
        if (!Number.isFinite(terms[number])) {
          failAtRow(
            this.records,
            row,
            "ruled-out",
            `The model cannot give this row, after those before it. If it is mistyped, mend it or empty its cells; otherwise start from other values with ${option("set")}, or give the model more noise.`,
          );
        }
      }
      spares.push(parent.weights);
    }
    return terms;
  }

  /** Gives undefined for values at which the model or the records make no sense. */
  tryTermsAt(values: number[]): Float64Array | undefined {
    try {
      return this.termsAt(values);
    } catch (thrown) {
      if (thrown instanceof DiagnosticError && !(thrown instanceof Refusal)) return undefined;
      throw thrown;
    }
  }
}
