import type { Progress } from "../runtime/context/progress.js";
import { stderr } from "./terminal.js";

export const QUIET_MS = 1000;
/** A log gets a line now and then; a terminal has one line rewritten. */
const LOG_EVERY_MS = 2000;

export function describeProgress({ task, done, sweeps, gap }: Progress): string {
  const parts = [
    done !== undefined && `${Math.floor(100 * done)}%`,
    sweeps !== undefined && `iteration ${sweeps}`,
    gap !== undefined &&
      Number.isFinite(gap) &&
      `the bounds are ${gap.toExponential(1)} of the value apart`,
  ].filter(Boolean);
  return parts.length > 0 ? `${task}: ${parts.join(", ")}` : task;
}

export class ProgressLine {
  private readonly began = Date.now();
  private due = this.began + QUIET_MS;
  private isShown = false;

  readonly show = (progress: Progress): void => {
    const now = Date.now();
    if (now < this.due) return;
    const line = `${describeProgress(progress)} (${Math.round((now - this.began) / 1000)} s)`;
    const { terminal } = stderr;
    this.isShown = terminal !== undefined;
    stderr.write(terminal ? `\r${line.slice(0, (terminal.columns || 80) - 1)}\x1b[K` : `${line}\n`);
    if (!this.isShown) this.due = now + Math.max(LOG_EVERY_MS, (now - this.began) / 10);
  };

  clear(): void {
    if (this.isShown) stderr.write("\r\x1b[K");
    this.isShown = false;
  }
}
