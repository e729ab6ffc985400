import { flag } from "../../base/diagnostics/spelling.js";
import { describeWitness } from "../../base/values/witness.js";
import { objectiveText } from "../../report/phrases/model.js";
import type { Plan, Result, Searched } from "../../tasks/search/search.js";
import type { Rows } from "../../tasks/search/tables.js";
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import type { Tuned } from "../../runtime/policies/found/found.js";
import {
  boundedText,
  boundsText,
  counted,
  estimateText,
  figure,
  percent,
  thinned,
  valueText,
} from "../../base/values/numbers.js";
import type { SearchOutcome } from "../../tasks/search/task.js";
import { tableText } from "./table.js";
import { valueUnit } from "../../base/values/units.js";

const MOST_ROWS = { schedule: 40, trace: 11 };

function witnessText(witness: Witness): string {
  return Object.entries(witness)
    .map(([name, value]) => `${name} = ${valueText(value)}`)
    .join(", ");
}

function shareText(share: number): string {
  return Number.isFinite(share) ? percent(share) : "-";
}

function comparison({ results, best, baseline, isDiscretised }: Searched, unit?: string): string {
  const columns: [string, (result: Result) => string | undefined][] = [
    ["method", ({ method }) => method],
    [`value (${unit ? `${unit}, ` : ""}95%)`, ({ value }) => estimateText(value)],
    ["runs", ({ value }) => roughCount(value.runs)],
    [baseline.solved ? "loss" : "gap to bound", ({ gap }) => gap && estimateText(gap)],
    ["share", ({ gap }) => gap && shareText(gap.share)],
    [
      `behind ${best.method}`,
      ({ behind, method }) => behind && (method === best.method ? "-" : estimateText(behind)),
    ],
    ["as written", ({ asWritten }) => (isDiscretised ? estimateText(asWritten!) : undefined)],
  ];
  const shown = columns.filter(([, cell]) => cell(best) !== undefined);
  return tableText([
    shown.map(([heading]) => heading),
    ...results.map((result) => shown.map(([, cell]) => cell(result)!)),
  ]);
}

function baselineText({ plan, searched, where, hasFreeUnknowns }: SearchOutcome): string[] {
  const { program } = plan.problem;
  const { baseline, isDiscretised } = searched;
  const { solved, bound, reason } = baseline;
  const model = isDiscretised ? " of the model as discretised" : "";
  const lines = isDiscretised
    ? [
        `Values are those${model}${hasFreeUnknowns ? ", with the unknowns drawn afresh in each step" : ""}, but for the last column.`,
      ]
    : [];
  if (solved?.solution)
    lines.push(
      `The optimum is ${boundedText(solved.optimum, where)}. A loss is against the optimal policy on the same draws, and is the true gap.`,
    );
  else if (solved)
    lines.push(
      `A loss is against the policy of \`mdpc solve\` under \`learning ${program.definition.learning.mode}\`, on the same draws.`,
    );
  if (bound !== undefined && !solved?.solution) {
    const [lower, upper] = boundsText(bound, bound).split(" to ");
    lines.push(
      `Proved${where && `, ${where}`}: no policy ${program.sign > 0 ? `earns more than ${upper}` : `costs less than ${lower}`}.${solved ? "" : " The optimum lies between, so the true gap is smaller."}`,
    );
  }
  if (reason) lines.push(`No bound could be found, since ${reason}.`);
  return lines;
}

function tunedText({ subject: { tuning } }: Plan, { policy, values }: Tuned): string[] {
  const rows = tuning!.genes.map(({ low, high }, k) => {
    const { name, members } = tuning!.tuning!.parameters[k];
    const tried = members ? counted(members.length, "value") : `${figure(low)}..${figure(high)}`;
    const isAtEnd = !members && low < high && (values[name] === low || values[name] === high);
    return [name, valueText(values[name]), `from ${tried}${isAtEnd ? ", and at its end" : ""}`];
  });
  return [`The best parameters for the policy ${policy}:`, tableText(rows, 3)];
}

function scheduleText({ problem: { program } }: Plan, rows: Witness[]): string[] {
  if (program.criterion !== "horizon")
    return [
      "Without a horizon, a schedule is one decision for all time. To tune a policy instead, write a `policy` with parameters.",
      ...rows.map((row) => `  ${witnessText(row)}`),
    ];
  const cells = thinned(rows, MOST_ROWS.schedule).map((row) => Object.values(row).map(valueText));
  return [
    "The best schedule, which takes no notice of the state:",
    tableText([Object.keys(rows[0]), ...cells], 0),
  ];
}

function details(
  plan: Plan,
  { policy, candidates, visits, differences }: Result,
  isBest: boolean,
  schedule?: Witness[],
): string[] {
  const lines =
    policy.form === "tuned"
      ? tunedText(plan, policy)
      : policy.form === "schedule"
        ? scheduleText(plan, schedule!)
        : [];
  if (policy.form === "rollout") {
    const { base, scenarios, steps } = policy;
    const then = base.form === "tuned" ? `the policy ${base.policy}` : "the best constant decision";
    lines.push(
      `It tries each candidate in ${counted(scenarios, "run")} of ${counted(steps, "step")}, followed by ${then}.`,
    );
  }
  if (candidates?.failed)
    lines.push(
      `${roughCount(candidates.failed)} of ${counted(candidates.tried, "candidate")} took a decision that is not allowed, and were passed over.`,
    );
  if (visits) {
    const rule = `${visits.enough} times for each decision`;
    lines.push(
      visits.seldomCount === 0
        ? `All ${counted(visits.stateCount, "state")} were visited at least ${rule}.`
        : `${roughCount(visits.seldomCount)} of ${counted(visits.stateCount, "state")} were visited less than ${rule}. Do not trust it there. The least visited:`,
      ...visits.seldom.map(
        ({ state, visits: count }) => `  ${witnessText(state)}: ${counted(count, "visit")}`,
      ),
    );
  }
  if (differences && isBest) {
    const rows = differences.states.map(({ state, found, optimal, share, loss }) => {
      const changed = (own: Witness): Witness =>
        Object.fromEntries(Object.entries(own).filter(([name]) => found[name] !== optimal[name]));
      return [
        ...[state, changed(found), changed(optimal)].map(witnessText),
        percent(share),
        loss === null ? "long run" : figure(loss, 2),
      ];
    });
    lines.push(
      ...(rows.length === 0
        ? ["It decided as well as the optimal policy in every state that a sample of its runs met."]
        : [
            `It differs from the optimal policy in ${percent(differences.share)} of its decisions. It loses most here:`,
            tableText([["state", "found", "optimal", "share", "loss each time"], ...rows], 3),
          ]),
    );
  }
  return lines;
}

function traceText([headings, ...rows]: Rows): string[] {
  const text = (cell: Rows[number][number]): string =>
    typeof cell === "number" ? figure(cell, 3) : String(cell ?? "");
  return [
    "One run, with the unknowns' true values and the weights before each decision:",
    tableText(
      [headings, ...thinned(rows, MOST_ROWS.trace)].map((row) => row.map(text)),
      0,
    ),
  ];
}

export function describeSearch(
  outcome: SearchOutcome,
  { save, seed = 1 }: { save?: string; seed?: number },
): string {
  const { plan, searched, trace } = outcome;
  const { program, from } = plan.problem;
  const { model } = plan.subject.compiled;
  const { results, best } = searched;
  const where = from ? `From ${describeWitness(program.show(from, program.states))}. ` : "";
  const sections = results.map((result, k) => {
    const lines = [
      ...details(plan, result, result === best, outcome.result.methods[k].schedule),
      ...(result.method === "posterior" ? traceText(trace!) : []),
    ];
    return lines.length > 0 && results.length > 1 ? [`${result.method}:`, ...lines] : lines;
  });
  return [
    [
      `${model.path}: ${objectiveText(model)}`,
      `${where}Each policy is measured on draws that it has not met; seed ${seed}.`,
    ],
    [comparison(searched, valueUnit(model))],
    baselineText(outcome),
    ...sections,
    [
      save === undefined
        ? `To keep the policy, add ${flag("save")} FILE.json.`
        : `Saved the policy of ${best.method}. Use it with ${flag("policy")} ${save}.`,
    ],
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
