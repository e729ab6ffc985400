import { listed, quoted } from "../base/diagnostics/wording.js";
import type { Part } from "../compiler/model/model.js";
import { type Node, reachable } from "../compiler/model/node.js";
import { type Domain, shortNumber, splitName } from "../base/values/domain.js";

export function roughPercent(share: number): string {
  return `${Number((100 * share).toPrecision(share < 0.1 ? 1 : 2))}%`;
}

/** "`a` or `b`", or with runs of neighbours, "3 to 7 or 9". */
export function describeMembers(domain: Domain, positions: number[]): string {
  const shown = (k: number): string =>
    domain.kind === "number"
      ? shortNumber(domain.at(k))
      : quoted(String(domain.show(domain.at(k))));
  const runs: number[][] = [];
  for (const k of positions) {
    if (domain.step !== 0 && runs.at(-1)?.at(-1) === k - 1) runs.at(-1)!.push(k);
    else runs.push([k]);
  }
  return listed(
    runs.flatMap((run) =>
      run.length > 2 ? `${shown(run[0])} to ${shown(run.at(-1)!)}` : run.map(shown),
    ),
    "or",
  );
}

/** " `n` is in 0..6.", for the states and actions that a condition reads, if they are few. */
export function describeSets(condition: Node): string {
  const sets = reachable([condition]).flatMap(({ variable }) => {
    if (variable?.role !== "state" && variable?.role !== "action") return [];
    const { name, domain, grid } = variable as Part;
    const set = grid
      ? `between ${shortNumber(domain.low)} and ${shortNumber(domain.high)}`
      : `in ${domain.describe()}`;
    return domain.kind === "number" ? [`\`${splitName(name).name}\` is ${set}`] : [];
  });
  const distinct = [...new Set(sets)];
  return distinct.length > 0 && distinct.length <= 3 ? ` ${listed(distinct)}.` : "";
}

/** The first of each declaration among the parts `found`, under the declaration's name if all its elements are. */
export function byDeclaration(found: Part[], all: Part[]): { part: Part; name: string }[] {
  const chosen = new Set(found);
  const partial = new Set(all.filter((part) => !chosen.has(part)).map(({ span }) => span));
  return found
    .filter(({ span }, k) => span !== found[k - 1]?.span)
    .map((part) => ({
      part,
      name: quoted(partial.has(part.span) ? part.name : splitName(part.name).name),
    }));
}
