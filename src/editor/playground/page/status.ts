// What the page is doing, and its notices.
import type { Progress } from "../../../runtime/context/progress.js";
import { part, prose } from "./prose.js";

/** Work that is over sooner than this shows no clock. */
const QUIET_S = 2;

export function notify(text = "", ...more: (Node | string)[]): void {
  part("notice").replaceChildren(...(text ? prose(text) : []), ...more);
}

export class Status {
  private readonly bar = part<HTMLProgressElement>("bar");
  private began = 0;
  private progress?: Progress;
  private clock?: number;

  show(state: "busy" | "done" | "stopped" | "failed", text = ""): void {
    const hadFocus = document.activeElement?.matches("#stop, #resume");
    document.body.dataset.state = state;
    part("status").replaceChildren(...prose(text));
    // The button that was pressed has gone, and the keyboard must not lose its place.
    if (hadFocus) part({ busy: "stop", stopped: "resume" }[state as string] ?? "answer").focus();
    [this.began, this.progress] = [Date.now(), undefined];
    clearInterval(this.clock);
    // The clock is the page's, so it runs through work that tells nothing.
    if (state === "busy") this.clock = window.setInterval(() => this.tick(), 500);
    this.tick();
  }

  tell(progress: Progress): void {
    this.progress = progress;
  }

  private tick(): void {
    const seconds = Math.floor((Date.now() - this.began) / 1000);
    const { task, done, sweeps, gap = Infinity } = this.progress ?? {};
    const parts = [
      `${seconds} s`,
      task && !part("status").textContent.includes(task) && task.toLowerCase(),
      done !== undefined && `${Math.floor(100 * done)}% done`,
      gap < 1
        ? `the values are known to ${Number((100 * gap).toPrecision(1))}%`
        : sweeps && `round ${sweeps}`,
    ];
    part("progress").hidden = seconds < QUIET_S;
    part("detail").textContent = parts.filter(Boolean).join(", ");
    if (done === undefined) this.bar.removeAttribute("value");
    else this.bar.value = done;
  }
}
