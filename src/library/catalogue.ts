// Each task under its name in the library, with the options that it takes. It is loaded when it is first called.
import type { Context } from "../tasks/session/context.js";
import type { Keeping } from "../tasks/session/options.js";
import type { TaskOutcome } from "../tasks/session/task.js";

export interface Entry<Source = never, Options = never, Outcome = TaskOutcome> {
  load(): Promise<(source: Source, options: Options, context: Context) => Promise<Outcome>>;
  accepted: string[];
  required: string[];
}

function entry<Source, Options, Outcome extends TaskOutcome>(
  load: Entry<Source, Options, Outcome>["load"],
  accepted: NoInfer<keyof (Options & Keeping) & string>[],
  required: NoInfer<keyof Options & string>[] = [],
): Entry<Source, Options, Outcome> {
  return { load, accepted: [...accepted, ...required], required };
}

const MODEL = ["params", "objective", "learning", "points"] as const;
const SOLVER = [...MODEL, "tolerance", "accuracy", "timeLimit", "threads", "engine"] as const;
const DATA = ["data", "by", "time", "column", "where"] as const;
const SOLVING = [...SOLVER, ...DATA, "load"] as const;
const SAMPLING = ["runs", "seed"] as const;
const OUT = ["out", "table"] as const;
const PLOT = ["plot", "chart"] as const;
const TRIAL = [...SOLVING, "at", "policy", "truth", "steps", ...OUT] as const;

export const TASKS = {
  check: entry(async () => (await import("../tasks/check/task.js")).check, [...MODEL, "strict"]),
  solve: entry(
    async () => (await import("../tasks/solve/task.js")).solve,
    [...SOLVING, "at", "asDiscretised", "refine", ...OUT, ...PLOT, "save"],
  ),
  tradeOff: entry(
    async () => (await import("../tasks/solve/trade-off.js")).tradeOff,
    [...SOLVER, "wanted", "asDiscretised", ...OUT, ...PLOT],
    ["reward"],
  ),
  simulate: entry(
    async () => (await import("../tasks/trial/simulate.js")).simulate,
    [...TRIAL, ...SAMPLING, ...PLOT],
  ),
  evaluate: entry(
    async () => (await import("../tasks/trial/evaluate.js")).evaluate,
    [...TRIAL, "asDiscretised"],
  ),
  explain: entry(
    async () => (await import("../tasks/explain/task.js")).explain,
    [...SOLVING, ...SAMPLING, "at", "policy", "asDiscretised"],
  ),
  rules: entry(
    async () => (await import("../tasks/rules/task.js")).rules,
    [...SOLVING, "rules", "asDiscretised"],
  ),
  update: entry(
    async () => (await import("../tasks/records/task.js")).update,
    [...SOLVING, ...OUT],
    ["data"],
  ),
  voi: entry(
    async () => (await import("../tasks/voi/task.js")).voi,
    [...SOLVING, ...SAMPLING, "at", "steps"],
  ),
  fit: entry(
    async () => (await import("../tasks/fit/task.js")).fit,
    [...MODEL, ...DATA, "posterior", "prior", "seed", "threads", "timeLimit", ...OUT, ...PLOT],
    ["data", "estimate"],
  ),
  rank: entry(
    async () => (await import("../tasks/rank/task.js")).rank,
    [...SOLVING, "at", "cull", "last", "present", "asDiscretised", ...OUT],
    ["data"],
  ),
  search: entry(
    async () => (await import("../tasks/search/task.js")).search,
    [
      ...MODEL,
      ...SAMPLING,
      "at",
      "method",
      "policy",
      "vary",
      "schedule",
      "gap",
      "effort",
      "truth",
      "steps",
      "timeLimit",
      "threads",
      "load",
      "save",
      ...OUT,
    ],
  ),
  sweep: entry(
    async () => (await import("../tasks/sweep/task.js")).sweep,
    [...SOLVER, "at", "vary", "scenarios", "asDiscretised", ...OUT, ...PLOT],
  ),
  report: entry(
    async () => (await import("../tasks/report/task.js")).report,
    [...SOLVING, ...SAMPLING, "at", "policy", "steps", "extraTime", "asDiscretised"],
    ["output"],
  ),
  importModel: entry(
    async () => (await import("../tasks/exchange/import-task.js")).importModel,
    ["discount", "horizon", "transitions", "rewards", "axes"],
    ["output"],
  ),
  exportModel: entry(
    async () => (await import("../tasks/exchange/export-task.js")).exportModel,
    [...MODEL, "format", "sparse"],
    ["output"],
  ),
};

export type TaskName = keyof typeof TASKS;
