// The entry point of the process that clears a command's leftovers. Each line of its input lists them
// all, and the input ends when the command does.
import { clear, type Leftover } from "./leftovers.js";

// A batch system signals every process of a job.
process.on("SIGTERM", () => {}).on("SIGHUP", () => {});

let [last, unfinished] = ["[]", ""];
process.stdin
  .setEncoding("utf8")
  .on("data", (text: string) => {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop()!;
    last = lines.at(-1) ?? last;
  })
  .on("error", () => {})
  .on("close", () => clear(JSON.parse(last) as Leftover[]));
