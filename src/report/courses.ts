// How each quantity goes in a simulation, as plain data.
import type { Program } from "../runtime/mdp/program.js";
import { type Design, pathColumns, type Records } from "../runtime/simulation/records.js";
import type { Simulation } from "../runtime/simulation/simulate.js";
import { statisticsOf, type StepSummary } from "../runtime/simulation/statistics.js";
import type { Summary } from "../runtime/simulation/summary.js";
import { headingOf, labelled, periodOf, totalUnit, unitOf } from "../base/values/units.js";
import { DAYS_IN_YEAR, daysIn } from "../base/values/dimensions.js";
import { figure } from "../base/values/numbers.js";
import { listed } from "../base/diagnostics/wording.js";
import { chanceText, claimText, spoken, type Terms } from "./phrases/terms.js";

const MOST_TIMES = 100;
/** How far a course is followed without a horizon. */
const USUAL_STEPS = { plain: 60, forEachStage: 20 };
const MOST_SHARES = 8;
const MANY_YEARS = 3;

export interface Simulated {
  simulation: Simulation;
  design: Design;
  records: Records[];
}

export interface Course {
  part: "states" | "actions" | "rewards" | "beliefs";
  name: string;
  /** What a reader is told that it is, with its unit. */
  title: string;
  /** Of labels and booleans, the values that have a share. */
  labels?: string[];
  /** The quantile that is the bad case, for the objective's reward. */
  badCase?: number;
  /** By policy and time; null where no run has the quantity. */
  summaries: (Summary | null)[][];
}

export interface Courses {
  /** With durations the clock is time, and rewards add up as it goes. */
  clock: "step" | "time";
  /** The heading of the times, which may be in a longer unit than the model's. */
  timeName: string;
  times: number[];
  policies: string[];
  courses: Course[];
}

/** How long the first `steps` of a run last. */
function timeTaken(
  world: Program,
  design: Design,
  records: Records,
  run: number,
  steps: number,
): number {
  const { duration, width } = pathColumns(world, design.beliefSummaries);
  const count = Math.min(steps, design.pathSteps, records.lengths[run]);
  let time = 0;
  for (let step = 0; step < count; step++)
    time += records.paths[(run * (design.pathSteps + 1) + step) * width + duration];
  return time;
}

/** The paths with a row for each of `times` instead of each step, and with rewards added up. */
function atTimes(
  world: Program,
  design: Design,
  records: Records,
  runs: number,
  times: number[],
): Records {
  const { rewards, duration, width } = pathColumns(world, design.beliefSummaries);
  const paths = new Float64Array(runs * times.length * width);
  for (let run = 0; run < runs; run++) {
    const rowAt = (step: number): Float64Array =>
      records.paths.subarray((run * (design.pathSteps + 1) + step) * width).subarray(0, width);
    const last = Math.min(design.pathSteps, records.lengths[run]);
    const sums = new Float64Array(duration - rewards);
    const collect = (step: number): void =>
      sums.forEach((sum, k) => (sums[k] = sum + (rowAt(step)[rewards + k] || 0)));
    let [step, clock] = [0, 0];
    collect(step);
    times.forEach((time, k) => {
      while (step < last && clock + rowAt(step)[duration] <= time) {
        clock += rowAt(step)[duration];
        collect(++step);
      }
      paths.set(rowAt(step), (run * times.length + k) * width);
      paths.set(sums, (run * times.length + k) * width + rewards);
    });
  }
  return { ...records, paths, lengths: records.lengths.map(() => times.length - 1) };
}

/** Steps of unequal length put runs out of phase, so they are summarised at equal times instead. */
function byTime(
  world: Program,
  { simulation: { pathRuns: runs }, design, records }: Simulated,
  steps: number,
): [times: number[], summaries: StepSummary[][]] {
  const spans = records.flatMap((own) =>
    Array.from({ length: runs }, (_, run) => ({
      shown: timeTaken(world, design, own, run, steps),
      known:
        own.endings[run] >= 0 && own.lengths[run] <= design.pathSteps
          ? Infinity
          : timeTaken(world, design, own, run, Infinity),
    })),
  );
  const usual = spans.map(({ shown }) => shown).sort((a, b) => a - b)[
    Math.floor(0.9 * spans.length)
  ];
  const span = spans.reduce((least, { known }) => Math.min(least, known), usual);
  const times = Array.from({ length: MOST_TIMES + 1 }, (_, k) => (k * span) / MOST_TIMES);
  const timed = records.map((own) => atTimes(world, design, own, runs, times));
  const policies = statisticsOf(world, { ...design, pathSteps: MOST_TIMES }, timed, runs);
  return [times, policies.map(({ byStep }) => byStep)];
}

function bySteps(
  { simulation, design }: Simulated,
  world: Program,
  steps: number,
): [number[], StepSummary[][]] {
  const all = simulation.policies.map(({ byStep }) => byStep);
  const last = Math.min(steps, Math.max(...all.map(({ length }) => length)) - 1);
  const stride = Math.ceil(last / MOST_TIMES) || 1;
  const shown = Array.from({ length: Math.floor(last / stride) + 1 }, (_, k) => k * stride);
  const begins = design.from?.[world.timeSlot] ?? 0;
  return [
    shown.map((step) => begins + step),
    all.map((byStep) => shown.map((step) => byStep[step])),
  ];
}

/** "mortality:additive" in its parts. An index or a label may have a colon of its own. */
export function splitSummary(name: string): [aspect: string, value: string] {
  const [, aspect, value] = /^((?:\[[^\]]*\]|[^:])*):(.*)$/s.exec(name) ?? [];
  return [aspect ?? name, value ?? ""];
}

/** All of them, or else the commonest. */
function labelsOf(summaries: (Summary | null)[]): string[] | undefined {
  const totals = new Map<string, number>();
  for (const summary of summaries)
    for (const [label, share] of Object.entries(summary?.shares ?? {}))
      totals.set(label, (totals.get(label) ?? 0) + share);
  const commonest = [...totals].sort(([, a], [, b]) => b - a).slice(0, MOST_SHARES);
  const kept = [...totals.keys()].filter((label) => commonest.some(([own]) => own === label));
  return kept.length > 0 ? kept : undefined;
}

function titleOf(terms: Terms, part: Course["part"], name: string, isSemiMarkov: boolean): string {
  const { units } = terms;
  if (part === "beliefs") {
    const [aspect, value] = splitSummary(name);
    return value === "mean"
      ? `The estimate of ${headingOf(units, aspect)}`
      : `The chance that ${claimText(terms, aspect, value)}`;
  }
  if (part === "rewards")
    return `${labelled(spoken(name), totalUnit(units, name))}, ${isSemiMarkov ? "added up" : `in each ${periodOf(units)}`}`;
  const [, stage, own = name] = /^([^.[]+)\.(.*)$/s.exec(name) ?? [];
  return `${headingOf(units, own)}${stage ? ` in ${stage}` : ""}`;
}

/** Thousands of days are read as years, and steps of "5 years" as years too. */
function timeScale(
  { units }: Terms,
  times: number[],
  clock: string,
): Pick<Courses, "timeName" | "times"> {
  const unit = unitOf(units, "time");
  const days = daysIn(unit) ?? 0;
  const isLong = days !== DAYS_IN_YEAR && days * times.at(-1)! >= MANY_YEARS * DAYS_IN_YEAR;
  return isLong
    ? { timeName: "years", times: times.map((time) => (time * days) / DAYS_IN_YEAR) }
    : { timeName: unit ?? clock, times };
}

/** The value that a course always has, if it has only one. */
function constantOf({ summaries }: Course): string | undefined {
  const values = summaries.flat().flatMap((own) => {
    if (!own) return [];
    if ("mean" in own)
      return [own.mean, ...Object.values(own.quantiles)].map((value) => figure(value));
    return Object.keys(own.shares).filter((label) => own.shares[label] > 0);
  });
  return new Set(values).size === 1 ? values[0] : undefined;
}

/** Without the courses whose charts would be flat. A clause tells of each of those instead. */
export function varying(all: Courses): Courses & { constants: string[] } {
  const constants = all.courses.flatMap((course) => {
    const value = constantOf(course);
    const { title, part } = course;
    if (value === undefined) return [];
    if (part !== "beliefs") return `${title.replace(",", "")} is ${value}`;
    const isChance = splitSummary(course.name)[1] !== "mean";
    return `${title.replace("The", "the")} is ${isChance ? chanceText(Number(value)) : value}`;
  });
  return { ...all, courses: all.courses.filter((own) => constantOf(own) === undefined), constants };
}

export function constantsText(constants: string[]): string {
  return `These need no chart, since they are the same at every time that is drawn: ${listed(constants)}.`;
}

/** `steps` is how far to follow them: by default to the horizon, or for a few dozen. */
export function coursesOf(
  world: Program,
  simulated: Simulated,
  steps?: number,
  terms: Terms = { units: world.definition.units, meanings: new Map(), indexSets: new Map() },
): Courses {
  const { plan, horizon, stages, definition, sign } = world;
  const most =
    steps ??
    (Number.isFinite(horizon)
      ? horizon
      : Math.max(USUAL_STEPS.plain, USUAL_STEPS.forEachStage * stages.length));
  const [times, all] = plan.semiMarkov
    ? byTime(world, simulated, most)
    : bySteps(simulated, world, most);
  const namesIn = (part: Course["part"]): string[] => [
    ...new Set(all.flat().flatMap((summary) => Object.keys(summary?.[part] ?? {}))),
  ];
  const [states, beliefs] = [namesIn("states"), namesIn("beliefs")];
  const names = {
    states,
    // With stages, a decision goes on as a state of the same name.
    actions: namesIn("actions").filter((name) => !states.includes(name)),
    rewards: namesIn("rewards"),
    // Of two weights that add up to 1, the second says all.
    beliefs: beliefs.filter((name) => {
      const rivals = beliefs.filter((other) => splitSummary(other)[0] === splitSummary(name)[0]);
      return rivals.length !== 2 || name === rivals[1];
    }),
  };
  const goal = definition.objective && definition.rewards[definition.objective.reward];
  const courses = (["states", "actions", "rewards", "beliefs"] as const).flatMap((part) =>
    names[part].map((name): Course => {
      const summaries = all.map((own) =>
        own.map((summary) =>
          Object.hasOwn(summary?.[part] ?? {}, name) ? summary[part]![name] : null,
        ),
      );
      const badCase = part === "rewards" && name === goal ? (sign > 0 ? 0.05 : 0.95) : undefined;
      return {
        part,
        name,
        title: titleOf(terms, part, name, !!plan.semiMarkov),
        labels: labelsOf(summaries.flat()),
        badCase,
        summaries,
      };
    }),
  );
  const policies = simulated.simulation.policies.map(({ name }) => name);
  const clock = plan.semiMarkov ? "time" : "step";
  return { clock, ...timeScale(terms, times, clock), policies, courses };
}
