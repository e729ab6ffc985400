// Where the best decision changes along an axis. Between two scenarios that differ in one number and
// decide differently, the advantage of one decision over the other changes sign. Its root is
// bracketed by false position, in which an end that stays counts for half (the Illinois method, Dowell
// and Jarratt 1971), with a bisection whenever three steps have not halved the bracket. A third
// decision met on the way splits the bracket in two.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import type { Scenarios } from "./scenarios.js";
import { isSame, type Verdict, without } from "./solver.js";

/** The width of the last bracket, as a share of the step between the scenarios or, if less, of its own ends. */
const PRECISION = 1e-3;
/** Ends smaller than this share of the step are as good as 0. */
const NEGLIGIBLE = 1e-7;
/** Near-ties can flicker, so one step gets no more solves than this. */
const MOST_PROBES = 60;

/** Two scenarios, by position, that are next to each other along an axis. */
export interface Step {
  axis: number;
  below: number;
  above: number;
}

export interface Side {
  x: number;
  verdict: Verdict;
}

export interface Switch {
  /** `from` is best at `low`, and `to` at `high`. */
  low: number;
  high: number;
  from: Witness | null;
  to: Witness | null;
  /** Where the two are equally good; or `high`, where no value in between could be solved for. */
  value: number;
  located: boolean;
}

/** Among the scenarios that count: along each axis of numbers, with all else the same. */
export function stepsIn({ axes, list }: Scenarios, counts: (position: number) => boolean): Step[] {
  return axes.flatMap(({ kind }, axis) => {
    const lines = new Map<string, number[]>();
    list.forEach((scenario, position) => {
      if (kind === "remark" || typeof scenario[axis] !== "number" || !counts(position)) return;
      const key = JSON.stringify(
        scenario.filter((_, k) => k !== axis && axes[k].kind !== "remark"),
      );
      if (!lines.get(key)?.push(position)) lines.set(key, [position]);
    });
    return [...lines.values()].flatMap((line) => {
      line.sort((a, b) => Number(list[a][axis]) - Number(list[b][axis]));
      return line.slice(1).map((above, k) => ({ axis, below: line[k], above }));
    });
  });
}

/** The verdict on those actions alone that can switch. */
export function switching(verdict: Verdict, moving: string[]): Verdict {
  const { action, second } = verdict;
  return {
    ...verdict,
    action: action && without(moving, action),
    second: second && without(moving, second),
  };
}

export function differ(a: Verdict, b: Verdict): boolean {
  return a.action !== undefined && b.action !== undefined && !isSame(a.action, b.action);
}

/** Where the advantage would be 0 if it were straight; the middle if it is not known at both ends. */
function crossing({ x: low, verdict: a }: Side, { x: high, verdict: b }: Side, lean = 1): number {
  const isKnown = isSame(a.second, b.action) && isSame(b.second, a.action);
  const share = isKnown ? a.margin! / (a.margin! + lean * b.margin!) : NaN;
  return low + (high - low) * (share >= 0 ? share : 0.5);
}

export function unlocated(low: Side, high: Side): Switch {
  const [from, to] = [low.verdict.action!, high.verdict.action!];
  return { low: low.x, high: high.x, from, to, value: high.x, located: false };
}

/** `probe` gives nothing where the model cannot be solved, as between whole numbers. */
export async function locate(
  first: Side,
  last: Side,
  probe: (x: number) => Promise<Verdict | undefined>,
): Promise<Switch[]> {
  const step = last.x - first.x;
  let probes = 0;
  /** `moves` counts the steps in a row that have moved the low end or, below 0, the high one. */
  const narrow = async (
    low: Side,
    high: Side,
    widths: number[],
    moves: number,
  ): Promise<Switch[]> => {
    if (!differ(low.verdict, high.verdict)) return [];
    const width = high.x - low.x;
    const precision = PRECISION * Math.min(step, Math.max(-low.x, high.x, NEGLIGIBLE * step));
    if (width <= precision || ++probes > MOST_PROBES)
      return [
        {
          ...unlocated(low, high),
          value: Number(crossing(low, high).toPrecision(10)),
          located: true,
        },
      ];
    const lean = 2 ** (Math.sign(moves) - moves);
    const guess = width > widths.at(-3)! / 2 ? low.x + width / 2 : crossing(low, high, lean);
    // A step just past an end that is nearly right closes the bracket from the other side.
    const x = Math.min(Math.max(guess, low.x + precision / 2), high.x - precision / 2);
    const verdict = await probe(x);
    if (verdict?.action === undefined) return [unlocated(low, high)];
    const [middle, sofar] = [{ x, verdict }, [...widths, width]];
    return [
      ...(await narrow(low, middle, sofar, Math.min(moves, 0) - 1)),
      ...(await narrow(middle, high, sofar, Math.max(moves, 0) + 1)),
    ];
  };
  return narrow(first, last, [], 0);
}
