// Each task's result as tidy tables: a row for each thing, and a column for each of its properties.
import type { Marginals } from "../../runtime/beliefs/marginals.js";
import type { EvaluatedPolicy } from "../../runtime/evaluation/evaluate.js";
import type { SimulatedPolicy } from "../../runtime/simulation/statistics.js";
import type { Summary } from "../../runtime/simulation/summary.js";
import type { TaskName, TASKS } from "../catalogue.js";
import type { Units } from "../../base/values/units.js";

type ResultOf<Name extends TaskName> = Awaited<
  ReturnType<Awaited<ReturnType<(typeof TASKS)[Name]["load"]>>>
>["result"];

/** Records by the table's name. `summary` is the one row of single values, if that is not the whole result. */
export type Tidied = Record<string, object[] | undefined>;

function each<Item>(named: Record<string, Item> | undefined, key: string): (Item & object)[] {
  return Object.entries(named ?? {}).map(([name, item]) => ({ [key]: name, ...item }));
}

function weightsOf(beliefs: Marginals | undefined, keys: object = {}): object[] {
  return Object.entries(beliefs ?? {}).flatMap(([variable, weights]) =>
    Object.entries(weights).map(([value, weight]) => ({ ...keys, variable, value, weight })),
  );
}

/** The states that were asked about are numbered from 1, which ties their tables together. */
function answersOf(answers: { state: object; choices: object[]; beliefs?: Marginals }[]): Tidied {
  return {
    at: answers.map((answer, k) => ({ at: k + 1, ...answer })),
    choices: answers.flatMap(({ state, choices }, k) =>
      choices.map((choice) => ({ at: k + 1, state, ...choice, outcomes: undefined })),
    ),
    at_beliefs: answers.flatMap(({ beliefs }, k) => weightsOf(beliefs, { at: k + 1 })),
  };
}

type Summaries = Record<string, Summary | { mean: number }> | undefined;

/** The means and quantiles of numbers, and apart from them the shares of labels. */
function summarised(groups: [keys: object, summaries: Summaries][]): [object[], object[]] {
  const all = groups.flatMap(([keys, summaries]) =>
    Object.entries(summaries ?? {}).map(([name, summary]) => ({ own: { ...keys, name }, summary })),
  );
  return [
    all.flatMap(({ own, summary }) =>
      "mean" in summary ? { ...own, ...summary, shares: undefined } : [],
    ),
    all.flatMap(({ own, summary }) =>
      Object.entries(("shares" in summary && summary.shares) || {}).map(([value, share]) => ({
        ...own,
        value,
        share,
      })),
    ),
  ];
}

function trialOf({ policies }: { policies: (SimulatedPolicy | EvaluatedPolicy)[] }): Tidied {
  const all = policies as (SimulatedPolicy & EvaluatedPolicy)[];
  const by = (records: (policy: (typeof all)[number]) => object[] | undefined): object[] =>
    all.flatMap((own) => (records(own) ?? []).map((record) => ({ policy: own.name, ...record })));
  const [byStep, shares] = summarised(
    all.flatMap(({ name: policy, byStep }) =>
      (byStep as SimulatedPolicy["byStep"]).flatMap(({ step, running, ...kinds }) =>
        Object.entries(kinds).map(([kind, summaries]): [object, Summaries] => [
          { policy, step, running, kind: kind.slice(0, -1) },
          summaries,
        ]),
      ),
    ),
  );
  const [longRun, longRunShares] = summarised(
    all.map(({ name, longRun }) => [{ policy: name }, longRun]),
  );
  const [lasting, lastingShares] = summarised(
    all.map(({ name, quasiStationary }) => [{ policy: name }, quasiStationary?.states]),
  );
  return {
    rewards: by(({ rewards, perTime }) =>
      Object.entries(rewards).map(([reward, own]) => ({
        reward,
        ...own,
        perTime: perTime?.[reward],
      })),
    ),
    limits: by(({ limits }) => limits),
    stops: by(({ stops }) => stops?.map((share, k) => ({ stop: k + 1, share }))),
    held: by(({ held }) => each(held, "name")),
    by_step: byStep,
    shares,
    long_run: longRun,
    long_run_shares: longRunShares,
    viability: by(({ timeToStop, quasiStationary }) =>
      timeToStop === undefined ? [] : [{ timeToStop, hazard: quasiStationary?.hazard }],
    ),
    quasi_stationary: lasting,
    quasi_stationary_shares: lastingShares,
  };
}

function filesOf(result: { files: string[]; notes?: string[] }): Tidied {
  return {
    summary: [{ ...result, files: undefined, notes: undefined }],
    files: result.files.map((file) => ({ file })),
    notes: result.notes?.map((note) => ({ note })),
  };
}

/** The first table is the main one, unless the task has one for `out`. */
const TIDY: { [Name in TaskName]: (result: ResultOf<Name>) => Tidied } = {
  check: ({ tables }) => ({ tables }),
  solve: ({ at, beliefs, constraints, randomised, thresholds, graph, refinement, ...rest }) => ({
    summary: [{ ...rest, mattersMost: refinement?.mattersMost }],
    ...answersOf(at),
    beliefs: weightsOf(beliefs),
    constraints,
    randomised: randomised?.flatMap(({ state, choices }) =>
      choices.map((own) => ({ state, ...own })),
    ),
    thresholds: thresholds?.states.flatMap(({ state, stretches }) =>
      stretches.map((own) => ({ state, weight: thresholds.weight, ...own })),
    ),
    graph: graph?.flatMap(({ next, ...node }, k) =>
      (next.length > 0 ? next : [undefined]).map((edge) => ({
        node: k + 1,
        ...node,
        seen: edge?.seen,
        nextNode: edge && edge.node + 1,
      })),
    ),
    refinement: refinement?.trials,
  }),
  tradeOff: ({ tradeOff, ...rest }) => ({ summary: [{ ...rest, ...tradeOff }] }),
  simulate: trialOf,
  evaluate: trialOf,
  explain({ at }) {
    const answers = at.map((own) => ({ ...own, lets: undefined }));
    const { choices, ...tables } = answersOf(answers);
    const outlooks = at.flatMap((own, k) =>
      own.choices.flatMap(({ action, outcomes }) =>
        outcomes ? { keys: { at: k + 1, action }, ...outcomes } : [],
      ),
    );
    const [next, nextShares] = summarised(outlooks.map(({ keys, summaries }) => [keys, summaries]));
    return {
      choices,
      ...tables,
      lets: at.map(({ lets }, k) => ({ at: k + 1, set: lets })),
      forbidden: at.flatMap(({ forbidden }, k) => forbidden.map((own) => ({ at: k + 1, ...own }))),
      outcomes: outlooks.flatMap(({ keys, likeliest }) =>
        likeliest.map(({ state, ends = false, ...own }) => ({ ...keys, to: state, ...own, ends })),
      ),
      outlook: next,
      outlook_shares: nextShares,
    };
  },
  rules: ({ chosen, bySize, ...rest }) => ({
    rules: chosen.lists.flatMap(({ stage, rules, otherwise }) =>
      [...rules, { when: null, then: otherwise }].map((own, k) => ({ stage, rule: k + 1, ...own })),
    ),
    summary: [{ ...rest, ...chosen }],
    by_size: bySize.map((own) => ({ ...own, policy: undefined })),
  }),
  update({ units, setAside, ...only }) {
    const all = units ?? [only];
    const decided = all.flatMap(({ name: unit, now }) => (now ? { unit, ...now } : []));
    return {
      summary: [{}],
      beliefs: all.flatMap(({ name: unit, beliefs }) => weightsOf(beliefs, { unit })),
      now: decided,
      set_aside: setAside?.map(({ name: unit, line, reason }) => ({ unit, line, why: reason })),
      choices: decided.flatMap(({ unit, choices }) => choices.map((own) => ({ unit, ...own }))),
    };
  },
  voi: ({ partial, se, ...rest }) => ({
    partial: Object.entries(partial).map(([name, value]) => ({
      name,
      value,
      se: se?.partial[name],
    })),
    summary: [{ ...rest, se: se && { ...se, partial: undefined } }],
  }),
  fit({ estimates, ...rest }) {
    const names = Object.keys(estimates);
    const priors = "priors" in rest ? rest.priors : {};
    return {
      estimates: Object.entries(estimates).map(([name, own]) => ({
        name,
        ...own,
        prior: priors[name],
      })),
      summary: [{ ...rest, priors: undefined, draws: undefined }],
      ...("covariance" in rest && {
        covariance: rest.covariance.flatMap((row, k) =>
          row.map((covariance, j) => ({ name: names[k], other: names[j], covariance })),
        ),
        confounded: rest.confounded.flatMap((group, k) =>
          group.map((name) => ({ group: k + 1, name })),
        ),
      }),
    };
  },
  rank: () => ({}),
  search({ methods, trace, ...best }) {
    const single = ({ value, policy, ...rest }: (typeof methods)[number]): object => ({
      ...rest,
      value: value.mean,
      se: value.se,
      runs: value.runs,
      tuned: policy,
      parameters: undefined,
    });
    const by = (records: (own: (typeof methods)[number]) => object[] | undefined): object[] =>
      methods.flatMap((own) =>
        (records(own) ?? []).map((record) => ({ method: own.method, ...record })),
      );
    return {
      summary: [single(best)],
      methods: methods.map(single),
      parameters: by(({ parameters }) =>
        Object.entries(parameters ?? {}).map(([name, value]) => ({ name, value })),
      ),
      schedule: by(({ schedule }) => schedule?.map((set) => ({ set }))),
      seldom: by(({ visits }) => visits?.least),
      trace: trace?.map((set) => ({ set })),
    };
  },
  sweep: ({ switches }) => ({ switches }),
  report: (result) => ({ ...filesOf(result), left_out: result.leftOut }),
  importModel: filesOf,
  exportModel: filesOf,
};

export function tidied(task: TaskName, whole: object & { units?: Units }): Tidied {
  // A list of `units` is the animals or sites of `update`.
  const units = Array.isArray(whole.units) ? undefined : whole.units;
  const result = units ? { ...whole, units: undefined } : whole;
  const tables = TIDY[task](result as never);
  const named = units && Object.entries(units).map(([name, unit]) => ({ name, unit }));
  return { ...tables, ...(named && { units: named }), summary: tables.summary ?? [result] };
}

/** What each calls the table of `out`. One that may be large is sent only when it is asked for. */
export const OUT_TABLES: Partial<
  Record<TaskName, { name: string; isLarge?: boolean; isMain?: false }>
> = {
  solve: { name: "policy", isLarge: true },
  simulate: { name: "paths", isLarge: true },
  evaluate: { name: "distribution", isLarge: true },
  search: { name: "policy", isLarge: true },
  tradeOff: { name: "points" },
  update: { name: "records" },
  rank: { name: "ranking" },
  sweep: { name: "scenarios" },
  fit: { name: "draws", isMain: false },
};
