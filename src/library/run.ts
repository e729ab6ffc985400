// One call of a task by a program, in this process or through `mdpc serve`.
import type { WatchOptions } from "../runtime/context/watch.js";
import type { Context } from "../tasks/session/context.js";
import type { TaskOutcome } from "../tasks/session/task.js";
import { type Entry, type TaskName, TASKS } from "./catalogue.js";
import { sourceFrom, taskOptions } from "./options.js";

export async function runTask(
  name: TaskName,
  source: unknown,
  given: unknown,
  context: Context,
): Promise<TaskOutcome> {
  const { load, accepted, required }: Entry = TASKS[name];
  const options = taskOptions(name, given, [...accepted, "signal", "onProgress"], required);
  const { signal, onProgress } = options as WatchOptions;
  const task = await load();
  return task(sourceFrom(source) as never, options as never, { signal, onProgress, ...context });
}
