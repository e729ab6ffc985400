// The model as an environment, for a client that takes the decisions itself.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { Domain, type Value } from "../../base/values/domain.js";
import { visibleColumns } from "../../runtime/listing/columns.js";
import type { Program } from "../../runtime/mdp/program.js";
import { Episodes } from "../../runtime/simulation/environment.js";
import type { TrialOptions } from "../session/options.js";
import type { Session } from "../session/session.js";
import { taskOf, type TaskOutcome } from "../session/task.js";
import { trialFrom } from "./trial.js";

/** A mask has a byte for each decision, and a large set is given by its ends. */
const MOST = { decisions: 2 ** 20, members: 2 ** 16 };

export interface EnvironmentOptions extends Omit<TrialOptions, "policy"> {
  learns?: boolean;
}

/** Something that the manager sees: one of its `members`, or else a number between the ends that it has. */
export interface Reading {
  name: string;
  members?: Value[];
  low?: number;
  high?: number;
  /** Whether some steps have no value for it. */
  mayLack: boolean;
}

export interface Spaces {
  readings: Reading[];
  /** In the stage that has most. */
  decisions: number;
  minimizes: boolean;
}

export interface EnvironmentOutcome extends TaskOutcome<Spaces> {
  episodes: Episodes;
}

function rangeOf(domains: Domain[], isGrid: boolean): Omit<Reading, "name" | "mayLack"> {
  if (isGrid || domains.some(({ size }) => size > MOST.members))
    return {
      low: Math.min(...domains.map(({ low }) => low)),
      high: Math.max(...domains.map(({ high }) => high)),
    };
  return {
    members: [
      ...new Set(domains.flatMap((own) => Array.from(own.values, (code) => own.show(code)))),
    ],
  };
}

function readingsOf(program: Program): Reading[] {
  const { slots, stages, states, definition, criterion, horizon } = program;
  const seen = visibleColumns(program).flatMap(({ name, slots: all }): Reading[] => {
    const own = all.filter((slot) => states.includes(slot));
    if (own.length === 0) return [];
    const mayLack = stages.some((stage) => !own.some((slot) => stage.states.includes(slot)));
    return [
      {
        name,
        mayLack,
        ...rangeOf(
          own.map((slot) => slots[slot].domain),
          own.some((slot) => slots[slot].grid),
        ),
      },
    ];
  });
  if (criterion === "horizon" && !seen.some(({ name }) => name === "time")) {
    const times = new Domain({
      kind: "number",
      members: { low: 0, high: horizon, count: horizon + 1 },
    });
    seen.push({ name: "time", mayLack: false, ...rangeOf([times], false) });
  }
  const observed = definition.observations.map(({ name, domain }) => ({
    name,
    mayLack: true,
    ...(domain && rangeOf([new Domain(domain)], false)),
  }));
  const duration = program.plan.semiMarkov ? [{ name: "duration", mayLack: true, low: 0 }] : [];
  return [...seen, ...observed, ...duration];
}

async function open(session: Session, options: EnvironmentOptions): Promise<EnvironmentOutcome> {
  const { trial, truths, warnings } = await trialFrom(session, { ...options, policy: [] });
  const { world } = trial;
  if (world.decisionCount > MOST.decisions)
    fail(
      "too-large",
      `The model has ${roughCount(world.decisionCount)} decisions, and an environment numbers at most ${roughCount(MOST.decisions)}.`,
    );
  const told = (fault: unknown): unknown => session.placed(fault);
  return {
    result: {
      readings: readingsOf(world),
      decisions: world.decisionCount,
      minimizes: world.sign < 0,
    },
    episodes: new Episodes(trial, { truths, learns: options.learns, told }),
    diagnostics: warnings,
  };
}

export const environment = taskOf(open);
