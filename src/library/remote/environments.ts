// The environments that a client has open.
import { fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import type { Step } from "../../runtime/library/api.js";
import type { Episodes } from "../../runtime/simulation/environment.js";
import type { Context } from "../../tasks/session/context.js";
import { environment, type EnvironmentOutcome } from "../../tasks/trial/environment.js";
import { sourceFrom, taskOptions } from "../options.js";
import { argumentsOf, type Call } from "./calls.js";

const ACCEPTED = [
  "params",
  "objective",
  "learning",
  "points",
  "data",
  "by",
  "time",
  "column",
  "at",
  "truth",
  "learns",
];

/** With the numbers of the decisions that are allowed next, and the beliefs if they are followed. */
type Moved = Partial<Step> & { allowed: number[]; beliefs?: object; instead?: number };

export interface Move {
  id: number;
  /** By name, or by its number in the present stage. */
  action?: Witness | number;
  /** Whether a number that is forbidden gives way to the nearest that is allowed. */
  nearest?: boolean;
}

export class Environments {
  private readonly all = new Map<
    number,
    { episodes: Episodes; learns: boolean; allowed: number[] }
  >();
  private count = 0;

  async open(
    call: Omit<Call, "task">,
    context: Context,
  ): Promise<EnvironmentOutcome & { id: number }> {
    const [model, given] = argumentsOf(call);
    const outcome = await environment(
      sourceFrom(model) as never,
      taskOptions("env", given, ACCEPTED, []),
      context,
    );
    this.all.set(++this.count, { episodes: outcome.episodes, learns: !!given.learns, allowed: [] });
    return { ...outcome, id: this.count };
  }

  private get(id: number): { episodes: Episodes; learns: boolean; allowed: number[] } {
    return this.all.get(id) ?? fail("usage", "The environment is closed.");
  }

  private moved(id: number, step: Partial<Step>): Moved {
    const own = this.get(id);
    own.allowed = own.episodes.allowedNumbers();
    return {
      ...step,
      allowed: own.allowed,
      beliefs: own.learns ? own.episodes.beliefs() : undefined,
    };
  }

  reset({ id, seed }: { id: number; seed?: number | null }): Moved {
    return this.moved(id, { state: this.get(id).episodes.reset({ seed: seed ?? undefined }) });
  }

  step({ id, action, nearest }: Move): Moved {
    const { episodes, allowed } = this.get(id);
    if (typeof action !== "number") return this.moved(id, episodes.step(action ?? undefined));
    if (allowed.length === 0) return this.moved(id, episodes.step());
    if (allowed.includes(action)) return this.moved(id, episodes.step(episodes.actionOf(action)));
    if (!nearest)
      fail("forbidden-decision", `The decision of number ${action} is not allowed in this state.`);
    const instead = allowed.reduce((a, b) => (Math.abs(b - action) < Math.abs(a - action) ? b : a));
    return { ...this.moved(id, episodes.step(episodes.actionOf(instead))), instead };
  }

  allowed({ id }: { id: number }): { number: number; action: Witness }[] {
    const { episodes, allowed } = this.get(id);
    return allowed.map((number) => ({ number, action: episodes.actionOf(number) }));
  }

  close({ id }: { id: number }): null {
    this.all.delete(id);
    return null;
  }
}
