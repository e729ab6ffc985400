// How many distinct outcomes a factor's rows have. Where a stock runs out or a store fills up, that is
// far fewer than its draws have, which only trying some rows can show.
import type { Distribution } from "../../base/math/distribution.js";
import { JointOutcomes } from "../../base/math/joint-outcomes.js";
import { apply, type Operation } from "../../base/math/operations.js";
import { Streams } from "../../runtime/context/random.js";
import { isExpectation, type Node, reachable } from "../model/node.js";
import { isIntegrated } from "./outcomes.js";
import type { Summation } from "./summation.js";

const ROWS = 12;
/** The nodes evaluated for one factor, which takes about five milliseconds. */
const BUDGET = 5e4;

function sampled(roots: Node[], nodes: Node[]): number | undefined {
  const places = new Map(nodes.map((node, k) => [node, k]));
  const placesOf = (some: Node[]): number[] => some.map((node) => places.get(node)!);
  const [results, args] = [placesOf(roots), nodes.map((node) => placesOf(node.args))];
  const uniform = new Streams(1).stream(0);
  let [length, left] = [0, 2 * BUDGET];
  for (let row = 0; row < ROWS; row++) {
    const values = nodes.map(({ op, variable, value }): unknown =>
      op === "variable"
        ? (variable!.domain?.at(Math.floor(uniform() * variable!.domain.size)) ?? 0)
        : value,
    );
    const [joint, found] = [new JointOutcomes(), new Set<string>()];
    do {
      nodes.forEach(({ op, value }, k) => {
        if (op === "draw") values[k] = joint.draw(values[args[k][0]] as Distribution);
        else if (op !== "variable" && value === undefined)
          values[k] = apply(
            op as Operation,
            args[k].map((arg) => values[arg]),
          );
      });
      found.add(results.map((k) => values[k]).join());
      left -= nodes.length;
      if (left < 0) return undefined;
    } while (joint.advance());
    length += found.size / ROWS;
  }
  return length;
}

/** Keeps what it has found, since a search for auxiliaries meets most factors many times. */
export class RowLengths {
  private readonly known = new Map<string, number | undefined>();

  /** The mean over a sample; undefined where that would take too long. */
  of({ roots, outcomes }: Summation): number | undefined {
    const key = roots.map(({ id }) => id).join();
    if (!this.known.has(key)) {
      const nodes = reachable(roots, isExpectation);
      const isPlain = !nodes.some(
        (node) => isExpectation(node) || (node.op === "draw" && isIntegrated(node)),
      );
      this.known.set(
        key,
        isPlain && ROWS * outcomes * nodes.length <= BUDGET ? sampled(roots, nodes) : undefined,
      );
    }
    return this.known.get(key);
  }
}
