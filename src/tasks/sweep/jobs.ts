// A sweep as jobs, whose results depend on nothing but their keys. Scenarios of one shape form groups
// in the order of the list. A group's first, its anchor, is solved from nothing and the others from
// it, so no digit depends on who does which job, or when.
import { hashOf } from "../../compiler/fingerprint.js";
import type { Scenario, Scenarios } from "./scenarios.js";
import { isOpen, type Result, type Study } from "./solver.js";
import { differ, type Side, type Step, stepsIn, switching, type Switch } from "./switches.js";

const GROUP = 8;

export interface ScenarioJob {
  key: string;
  scenario: Scenario;
  anchor?: ScenarioJob;
  /** Whether others start from it. */
  isAnchor?: boolean;
}

/** Locates what switches between two scenarios, at one place. `scenario` is either of them. */
export interface SwitchJob extends Step {
  key: string;
  scenario: Scenario;
  place: number;
  sides: [Side, Side];
  /** The actions that its sides leave out. */
  moving: string[];
}

export type Job = ScenarioJob | SwitchJob;

export interface Failure {
  code: string;
  message: string;
}

/** What a job came to. */
export interface Done {
  key: string;
  result?: Result;
  switches?: Switch[];
  error?: Failure;
}

export function anchorOf(job: Job): ScenarioJob | undefined {
  return "sides" in job ? undefined : job.anchor;
}

export async function scenarioJobs(
  study: Study,
  list: Scenario[],
  hasHorizon: boolean,
): Promise<ScenarioJob[]> {
  const { axes } = study;
  const groups = new Map<string, ScenarioJob[]>();
  const jobs: ScenarioJob[] = [];
  for (const scenario of list) {
    const shape = JSON.stringify(
      scenario.filter((_, k) => !isOpen(study, axes[k]) && !/belief|remark/.test(axes[k].kind)),
    );
    const isOwn = axes.some(({ kind }, k) => kind === "objective" && scenario[k] !== null);
    // Backward induction has no use for a start.
    if ((hasHorizon && !isOwn) || (groups.get(shape)?.length ?? GROUP) === GROUP)
      groups.set(shape, []);
    const group = groups.get(shape)!;
    const anchor: ScenarioJob | undefined = group[0];
    const meaning = axes.flatMap(({ name, kind }, k) =>
      kind === "remark" ? [] : [name, scenario[k]],
    );
    const job = { key: await hashOf(JSON.stringify([meaning, anchor?.key])), scenario, anchor };
    if (anchor) anchor.isAnchor = true;
    group.push(job);
    jobs.push(job);
  }
  return jobs;
}

export async function switchJobs(
  scenarios: Scenarios,
  jobs: ScenarioJob[],
  done: Map<string, Done>,
  moving: string[],
): Promise<SwitchJob[]> {
  const resultOf = (position: number): Result | undefined => done.get(jobs[position].key)?.result;
  const found: SwitchJob[] = [];
  for (const step of stepsIn(scenarios, (position) => !!resultOf(position))) {
    const ends = [step.below, step.above];
    for (const place of resultOf(step.below)!.verdicts.keys()) {
      const [low, high] = ends.map((position) => ({
        x: scenarios.list[position][step.axis] as number,
        verdict: switching(resultOf(position)!.verdicts[place], moving),
      }));
      if (low.x === high.x || !differ(low.verdict, high.verdict)) continue;
      const key = await hashOf(JSON.stringify([ends.map((end) => jobs[end].key), place]));
      found.push({
        ...step,
        key,
        scenario: jobs[step.below].scenario,
        place,
        sides: [low, high],
        moving,
      });
    }
  }
  return found;
}
