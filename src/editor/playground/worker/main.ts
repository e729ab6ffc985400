// The worker: it does the newest job, and gives up any other.
import { spellAs } from "../../../base/diagnostics/spelling.js";
import { Interrupted, type Progress, ProgressMonitor } from "../../../runtime/context/progress.js";
import type { Job, News } from "../messages.js";
import { Workbench } from "./workbench.js";
import { PAGE } from "./wording.js";

spellAs(PAGE);

/** While a slider is dragged, a solve that is this quick is finished, so that the map keeps moving. */
const GRACE_MS = 300;
/** Paths wait for the sliders to rest this long. */
const REST_MS = 400;
const LISTEN_EVERY_MS = 20;

/** Hears of a new job sooner than a plain `ProgressMonitor` would. */
class Listening extends ProgressMonitor {
  private listened = Date.now();

  override async stopped(progress?: Progress): Promise<boolean> {
    if (Date.now() - this.listened >= LISTEN_EVERY_MS) {
      await new Promise((resume) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => resume(port1.close());
        port2.postMessage(0);
      });
      this.listened = Date.now();
    }
    return super.stopped(progress);
  }
}

let bench: Workbench | undefined;
let newest: Job;
let running = { began: 0, stopper: new AbortController(), isSimulating: false };
let wake = (): void => {};
let queue = Promise.resolve();

const textsOf = ({ project: { name, text, files } }: Job): string =>
  JSON.stringify([name, text, files]);

async function run(job: Job): Promise<void> {
  if (job !== newest) return;
  const tell = (news: News): void => postMessage({ ...news, id: job.id });
  running = { began: Date.now(), stopper: new AbortController(), isSimulating: false };
  const { signal } = running.stopper;
  const monitor = new Listening({
    signal,
    onProgress: (progress) => tell({ kind: "progress", ...progress }),
  });
  const finish = (news: News): void => void (signal.aborted || tell(news));
  if (!bench || textsOf(bench.job) !== textsOf(job)) bench = new Workbench(job);
  tell({ kind: "began" });
  try {
    if (job.kind === "check") return finish(await bench.check(monitor));
    finish(await bench.solve(job.project.settings, monitor));
    if (job === newest) await new Promise<void>((resume) => setTimeout((wake = resume), REST_MS));
    running.isSimulating = true;
    if (job === newest) finish(await bench.simulate(monitor));
  } catch (thrown) {
    if (!(thrown instanceof Interrupted))
      finish({ kind: "failed", message: bench.explain(thrown) });
  }
}

addEventListener("message", ({ data: job }: MessageEvent<Job>) => {
  newest = job;
  const { began, stopper, isSimulating } = running;
  const grace = job.kind === "solve" && !isSimulating ? began + GRACE_MS - Date.now() : 0;
  if (grace > 0) setTimeout(() => stopper.abort(), grace);
  else stopper.abort();
  wake();
  queue = queue.then(() => run(job));
});
