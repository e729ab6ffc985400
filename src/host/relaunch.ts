// Runs the command in a second Node, which this one stands in for.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { tied } from "./leftovers.js";

/** A terminal sends Ctrl-C to both processes. The copy comes late enough to be known for an echo. */
const ECHO_MS = 100;

export function relaunch(options: string[]): void {
  const args = [...process.execArgv, ...options, ...process.argv.slice(1)];
  // The C library would otherwise reserve 64 MB of addresses for each thread.
  const env = { MALLOC_ARENA_MAX: "2", ...process.env };
  const child = tied(spawn(process.execPath, args, { stdio: "inherit", env }));
  process.on("SIGINT", () => setTimeout(() => child.kill("SIGINT"), ECHO_MS));
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  child.on("exit", (status, signal) => process.exit(status ?? 128 + constants.signals[signal!]));
  child.on("error", ({ message }) => {
    console.error(`mdpc could not start a second process: ${message}`);
    process.exit(1);
  });
}
