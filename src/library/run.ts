// One call of a task by a program, in this process or through `mdpc serve`.
import type { WatchOptions } from "../runtime/context/progress.js";
import type { Context } from "../tasks/session/context.js";
import type { TaskOutcome } from "../tasks/session/task.js";
import { type Entry, type TaskName, TASKS } from "./catalogue.js";
import { sourceFrom, taskOptions } from "./options.js";

/** In the form that the task itself takes. */
export function optionsOf(name: TaskName, given: unknown): object {
  const { accepted, required } = TASKS[name];
  return taskOptions(name, given, [...accepted, "signal", "onProgress"], required);
}

export async function runTask(
  name: TaskName,
  source: unknown,
  given: unknown,
  context: Context,
): Promise<TaskOutcome> {
  const { load }: Entry = TASKS[name];
  const options = optionsOf(name, given);
  const { signal, onProgress } = options as WatchOptions;
  const task = await load();
  return task(sourceFrom(source) as never, options as never, { signal, onProgress, ...context });
}
