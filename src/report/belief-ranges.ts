// The beliefs that a sheet is drawn for. Each is one that `--at` can name.
import type { Planner } from "../runtime/planning/planner.js";
import { spread } from "../tables/policy-slice.js";
import { DiagnosticError } from "../base/diagnostics/diagnostic.js";
import { near } from "../base/math/scalar.js";
import type { LatentVariable, Weights } from "../runtime/mdp/belief-space.js";
import { marginalOf, reweighedBy, valueName } from "../runtime/beliefs/marginals.js";
import type { Point } from "../runtime/mdp/definition.js";
import { chanceText, claimText, type Terms } from "./phrases/terms.js";
import type { Range } from "./ranges.js";

/** With more values than this, an unknown or hidden state is shown as at first, or as certain. */
const MOST_WEIGHED = 3;
const MOST_CERTAIN = 11;
const AS_AT_FIRST = -1;

interface BeliefRange extends Range {
  /** What `--at` would say for one of its values. */
  named(value: number): [name: string, weight: number][];
}

function rangeOver(
  values: number[],
  first: number,
): Pick<Range, "kind" | "size" | "kept" | "first" | "valueAt"> {
  const kept = [...values.keys()];
  return { kind: "belief", size: values.length, kept, first, valueAt: (k) => values[k] };
}

/** The weight of one value, from 0 to 1 in `steps`, and as it is at first. */
function weightRange(
  terms: Terms,
  aspect: LatentVariable,
  position: number,
  first: Weights,
  steps: number,
): BeliefRange {
  const now = marginalOf(aspect, first)[position];
  const evenly = Array.from({ length: steps && steps + 1 }, (_, k) => k / steps);
  const values = [...evenly.filter((weight) => !near(weight, now)), now].sort((a, b) => a - b);
  const label = valueName(aspect, position);
  return {
    ...rangeOver(values, values.indexOf(now)),
    name: `chance that ${claimText(terms, aspect.name, label)}`,
    isChance: true,
    isAxis: steps >= 10,
    isNumber: true,
    labelAt: (k) => chanceText(values[k]),
    named: (weight) => [[`${aspect.name}:${label}`, weight]],
  };
}

function certaintyRange(aspect: LatentVariable, count: number): BeliefRange {
  const values = [AS_AT_FIRST, ...spread(aspect.domain.size, Math.min(count, MOST_CERTAIN))];
  return {
    ...rangeOver(values, 0),
    size: aspect.domain.size + 1,
    name: `belief about ${aspect.name}`,
    isAxis: false,
    isNumber: false,
    labelAt: (k) => (k === 0 ? "as now" : `surely ${valueName(aspect, values[k])}`),
    named: (value) =>
      value === AS_AT_FIRST ? [] : [[`${aspect.name}:${valueName(aspect, value)}`, 1]],
  };
}

export class BeliefRanges {
  readonly ranges: BeliefRange[];
  private readonly met = new Map<string, Weights | false>();

  constructor(
    private readonly manager: Planner,
    private readonly first: Weights,
    solves: number,
    terms: Terms,
  ) {
    const aspects = manager.program.beliefs.variables.filter(({ domain }) => domain.size > 1);
    const needsSolving = (aspect: LatentVariable): boolean =>
      !aspect.isHidden && !manager.learnsActively;
    const costly = aspects.filter(needsSolving);
    const others = Math.floor((solves + 1) ** (1 / costly.length) + 1e-9) - 1;
    this.ranges = aspects.flatMap((aspect) => {
      const { size } = aspect.domain;
      if (!needsSolving(aspect)) {
        if (size > MOST_WEIGHED) return [certaintyRange(aspect, size)];
        const steps = aspects.length > 1 ? 10 : size > 2 ? 40 : 200;
        return Array.from({ length: size - 1 }, (_, k) =>
          weightRange(terms, aspect, k + 1, first, steps),
        );
      }
      if (size > 2) return [certaintyRange(aspect, others < 2 ? 0 : others)];
      return [
        weightRange(terms, aspect, 1, first, [10, 4, 2, 1].find((steps) => steps < others) ?? 0),
      ];
    });
  }

  /** For one value of each range; false if no belief has those, and undefined until it is `planned`. */
  known(values: number[]): Weights | false | undefined {
    return values.length === 0 ? this.first : this.met.get(values.join());
  }

  async planned(values: number[], x: Point): Promise<Weights | false> {
    const { manager, ranges, first } = this;
    const isFirst = ranges.every((range, k) => values[k] === range.valueAt(range.first));
    let weights: Weights | false = false;
    try {
      const named = ranges.flatMap((range, k) => range.named(values[k]));
      weights = isFirst ? first : reweighedBy(manager.program, named, first);
    } catch (thrown) {
      // The weights add up to more than 1, or the prior rules them out.
      if (!(thrown instanceof DiagnosticError)) throw thrown;
    }
    if (weights) await manager.plan([{ x: x.slice(), weights }]).finally(() => manager.close());
    this.met.set(values.join(), weights);
    return weights;
  }
}
