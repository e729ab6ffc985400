// Drafts, temporary folders and child processes that must not outlive the command. Signals that end
// it are left to the system, since a handler cannot run while work is under way. So a second process,
// the janitor, is told of each leftover, and clears what remains when this one is gone.
import { type ChildProcess, spawn } from "node:child_process";
import { rmSync } from "node:fs";
import type { Socket } from "node:net";
import { fileURLToPath } from "node:url";

/** An absolute path, or the id of a process. */
export type Leftover = string | number;

/** A command that is done sooner is spared the janitor's start, unless it has lasting leftovers. */
const QUICK_SECONDS = 0.5;

const leftovers = new Set<Leftover>();
let janitor: ChildProcess | undefined;

/** Processes go first, or they could write into a folder that is being removed. */
export function clear(all: Leftover[]): void {
  const ids = all.filter((one) => typeof one === "number");
  for (const one of [...ids, ...all.filter((own) => typeof own === "string")]) {
    try {
      if (typeof one === "number") process.kill(one, "SIGKILL");
      else rmSync(one, { recursive: true, force: true, maxRetries: 3 });
    } catch {
      // It is gone already, or cannot be reached; the others must still be cleared.
    }
  }
}

function startJanitor(): ChildProcess {
  const script = fileURLToPath(new URL("../../dist/bin/janitor.cjs", import.meta.url));
  const child = spawn(process.execPath, [script], {
    // It holds the standard error open, so whoever reads that to its end finds all cleared.
    stdio: ["pipe", "ignore", "inherit"],
    detached: true,
    windowsHide: true,
    env: { ...process.env, NODE_OPTIONS: "" },
  });
  child.on("error", () => {}).unref();
  (child.stdin as Socket | null)?.on("error", () => {}).unref();
  return child;
}

function tellJanitor(): void {
  janitor?.stdin?.write(`${JSON.stringify([...leftovers])}\n`);
}

function clearAtExit(): void {
  clear([...leftovers]);
  janitor?.kill("SIGKILL");
}

/** Has `leftover` cleared however the command ends. The function returned calls that off. */
export function clearAtEnd(leftover: Leftover, isBrief = false): () => void {
  if (!process.listeners("exit").includes(clearAtExit)) process.on("exit", clearAtExit);
  leftovers.add(leftover);
  // A sweep's workers write only in its folder, which their parent looks after.
  const isWorker = process.send !== undefined;
  if (!isBrief || (!isWorker && process.uptime() > QUICK_SECONDS)) janitor ??= startJanitor();
  tellJanitor();
  return () => {
    leftovers.delete(leftover);
    tellJanitor();
  };
}

/** Has a child process killed if the command ends first. */
export function tied<Child extends ChildProcess>(child: Child): Child {
  if (child.pid !== undefined) child.once("exit", clearAtEnd(child.pid));
  return child;
}
