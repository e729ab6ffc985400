// Recorded steps that differ only in their continuous readings share all their rows. What is left of
// each is a density for every case, from laws that are worked out once.
import { Continuous } from "../../base/math/continuous.js";
import { certain } from "../../base/math/discrete.js";
import { withoutRule } from "../../base/math/rules.js";
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import type { Group } from "../mdp/quantities.js";
import { densityAt } from "./evidence.js";
import type { Filter, RecordedTransition } from "./filter.js";
import { NEGLIGIBLE, Operator } from "./operator.js";

/** With this chance, a reading is `a + b * draw`. */
interface Component {
  chance: number;
  draw: Continuous;
  a: number;
  b: number;
}

/** The groups that are one continuous observation each. */
export function readingsAmong({ states }: Program, groups: Group[]): Group[] {
  return groups.filter(
    ({ quantities: [{ id, continuous }, other], lasts, given }) =>
      continuous && id >= states.length && !other && !lasts && !given,
  );
}

/** Empty if the reading has no plain density at this point. */
function lawAt({ equations }: Program, { number }: Group, x: Point): Component[] {
  const law: Component[] = [];
  let last: Omit<Component, "chance"> | undefined;
  let [isPlain, isUsed] = [true, true];
  equations.evidence[number](
    x,
    {
      add() {},
      addAll(chance) {
        if (last && chance >= 0) law.push({ chance, draw: last.draw, a: last.a, b: last.b });
        else isPlain = false;
        isUsed = true;
      },
    },
    {
      observed(given, a, b) {
        const draw = withoutRule(given);
        if (isUsed && draw instanceof Continuous && b !== 0 && Number.isFinite(a + b))
          last = { draw, a, b };
        else isPlain = false;
        isUsed = false;
        return certain(0);
      },
    },
  );
  return isPlain ? law : [];
}

export class Densities {
  /** That of the rest of the step. It leaves out no weight, since an outlier's density may be all that is left. */
  readonly operator: Operator;
  /** By group and source. */
  private readonly laws: Component[][][];
  private readonly weights: Float64Array;

  constructor(
    filter: Filter,
    private readonly groups: Group[],
    rest: RecordedTransition,
  ) {
    const { program } = filter;
    const operator = (this.operator = new Operator(filter, rest, 0));
    const { sources } = operator;
    this.laws = groups.map((group) =>
      Array.from({ length: sources }, (_, source) =>
        lawAt(program, group, operator.caseAt(source)),
      ),
    );
    this.weights = new Float64Array(sources);
  }

  /** By source, the density of what was seen. Undefined if some source has none. */
  of(seen: Float64Array): number[] | undefined {
    const densities: number[] = [];
    for (let source = 0; source < this.weights.length; source++) {
      let product = 1;
      for (let group = 0; group < this.groups.length; group++) {
        const value = seen[this.groups[group].quantities[0].id];
        if (Number.isNaN(value)) continue;
        const law = this.laws[group][source];
        if (law.length === 0) return undefined;
        let density = 0;
        for (let k = 0; k < law.length; k++) {
          const { chance, draw, a, b } = law[k];
          density += chance * densityAt(draw, a, b, value);
        }
        product *= density;
      }
      densities.push(product);
    }
    return densities;
  }

  /** The weights times their densities, which last until the next call. */
  weighed(before: Float64Array, densities: number[]): Float64Array {
    const { weights } = this;
    for (let k = 0; k < weights.length; k++)
      weights[k] = Math.abs(before[k]) > NEGLIGIBLE ? before[k] * densities[k] : 0;
    return weights;
  }
}
