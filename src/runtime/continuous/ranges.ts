// A state is held at the ends of its range. Where the policy keeps running into one, the range is part
// of the answer, so that is reported with a range that would do.
import { type Diagnostic, DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { splitName } from "../../base/values/domain.js";
import { figure, percent } from "../../base/values/numbers.js";
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { visitsOf } from "./paths.js";

/** The share of steps from which an end is worth a word. */
const OFTEN = 0.01;
const WALK = { runs: 12, steps: 200 };
/** The range that would do reaches this share of its width beyond all that the runs met. */
const MARGIN = 0.2;
/** A state that gets this many widths away is taken to grow without limit. */
const ENDLESS = 1e4;

type Held = Record<string, { low: number; high: number }>;

function roundedOutwards(end: number, width: number, round: (x: number) => number): number {
  const unit = 10 ** Math.floor(Math.log10(width / 2));
  return Number((round(end / unit) * unit).toPrecision(12));
}

/** The least and the greatest of each slot, in runs that do not hold it. */
function reachOf(
  program: Program,
  decide: (x: Point) => number,
  from: Point[],
  unheld: number[],
): [number, number][] {
  const reach = unheld.map((slot): [number, number] => {
    const { low, high } = program.slots[slot].domain;
    return [low, high];
  });
  try {
    for (const { x } of visitsOf(program, decide, { ...WALK, from, unheld }))
      unheld.forEach((slot, k) => {
        if (program.has(x, slot))
          reach[k] = [Math.min(reach[k][0], x[slot]), Math.max(reach[k][1], x[slot])];
      });
  } catch (thrown) {
    // Outside its ranges a model need not make sense.
    if (!(thrown instanceof DiagnosticError)) throw thrown;
  }
  return reach;
}

/** `held` has the shares of steps that ended at each end, by state. Each warning comes with its state's name. */
export function rangeWarnings(
  program: Program,
  decide: (x: Point) => number,
  from: Point[],
  held: Held,
): { name: string; warning: Diagnostic }[] {
  const sharesOf = (slot: number): Held[string] =>
    held[program.qualifiedName(slot)] ?? { low: 0, high: 0 };
  const unheld = program.states.filter((slot) => {
    const { low, high } = sharesOf(slot);
    return program.definition.states[slot].within && low + high >= OFTEN;
  });
  if (unheld.length === 0) return [];
  return reachOf(program, decide, from, unheld).map(([least, most], k) => {
    const { name, domain } = program.slots[unheld[k]];
    const shares = sharesOf(unheld[k]);
    const isLow = shares.low >= shares.high;
    const [end, way, limit] = isLow ? [domain.low, "below", "max"] : [domain.high, "above", "min"];
    const width = most - least;
    // A range that begins above 0 is for something positive.
    const lower = least > 0 ? Number((least / 2).toPrecision(1)) : least - MARGIN * width;
    const wider = [
      shares.low === 0 ? domain.low : least > 0 ? lower : roundedOutwards(lower, width, Math.floor),
      shares.high === 0 ? domain.high : roundedOutwards(most + MARGIN * width, width, Math.ceil),
    ];
    const advice =
      width > ENDLESS * (domain.high - domain.low)
        ? "Left free, it moves away without limit, so no range would do."
        : `In runs that leave it free, \`within ${wider.map((own) => figure(own)).join("..")}\` would do.`;
    const message = `The best policy takes \`${name}\` ${way} ${figure(end)} in ${percent(isLow ? shares.low : shares.high)} of steps, and it is held there. ${advice} If ${figure(end)} is a real limit, say so with \`next ${name} = ${limit}(${figure(end)}, ...)\`.`;
    return {
      name: splitName(name).name,
      warning: { severity: "warning", code: "narrow-range", message },
    };
  });
}
