// Does jobs as Slurm job arrays, one array at a time. An array is noted, under a name of its own,
// before it is submitted, so a later run finds it with `squeue` whatever became of this one. Results
// come from the journals; Slurm is asked only whether a task still runs, and why it ended.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import type { Estimate } from "../../tasks/sweep/estimate.js";
import { anchorOf, type Job } from "../../tasks/sweep/jobs.js";
import { DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import { writeAtomically } from "../../host/atomic-file.js";
import { tied } from "../../host/leftovers.js";
import type { Runner } from "../../tasks/sweep/workplace.js";
import type { WorkFolder } from "./folder.js";
import { adviceOn, namesSeveralPartitions } from "./slurm-reasons.js";
import { STARTED, workerArguments } from "./worker.js";

const LAST_ARRAY = "last-array";
const MOST_TRIES = 4;
/** A task should have this much work, but there are as many as `leastTasks` anyway. */
const SHARING = { seconds: 60, leastTasks: 16 };
const TIME = { margin: 4, leastMinutes: 5 };
const GROWTH = { memory: 2, time: 3 };
const USUAL_THREADS = 4;
/** Asking gets rarer as the wait gets longer. */
const POLLING = { leastMs: 500, mostMs: 30_000, share: 0.1 };
/** How long `squeue` may fail, and a shared disk may take to show what a task wrote. */
const PATIENCE_MS = { controller: 600_000, disk: 60_000 };

const ENDED =
  /^(BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|TIMEOUT)/;
const WAITING = /^(?:PENDING|REQUEUE_HOLD|RESV_DEL_HOLD|SPECIAL_EXIT) (.+)/;
const CAUSES = {
  memory: /OUT_OF_MEMORY|oom.kill|exceeded .*memory limit|out of memory/i,
  time: /TIMEOUT|DUE TO TIME LIMIT/,
};
const OURS =
  /^(--(array|output|error|chdir|job-name|wrap|wait|clusters?|test-only)(=|$)|-[aoeDJWM])/;

export interface SlurmOptions {
  /** For `sbatch`, one each. */
  sbatch?: string[];
  tasks?: number;
  threads?: number;
}

interface Submitted {
  name: string;
  /** How many times the estimates it asked for. */
  memory: number;
  time: number;
}

/** Takes `--partition=short`, and `-p short` as one text too. */
export function sbatchArguments(text: string): string[] {
  const words = /^(-[\w-]+)\s+(.*)$/s.exec(text)?.slice(1) ?? [text];
  if (!/^--?\w/.test(words[0]))
    fail("usage", `--sbatch takes one option of sbatch, such as --partition=short, not "${text}".`);
  if (OURS.test(words[0])) fail("usage", `mdpc must be left to set ${words[0]} of sbatch.`);
  return words;
}

function call(program: string, args: string[]): Promise<string> {
  // These would filter the list, and hide our own tasks.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith("SQUEUE_")),
  );
  const child = tied(spawn(program, args, { env, stdio: ["ignore", "pipe", "pipe"] }));
  const output = ["", ""];
  [child.stdout, child.stderr].forEach((stream, k) =>
    stream.setEncoding("utf8").on("data", (text: string) => (output[k] += text)),
  );
  return new Promise<string | undefined>((resolve) => {
    child.on("error", () =>
      resolve(`\`${program}\` cannot be run here. Use --slurm on a machine of the cluster.`),
    );
    child.on("close", (status) =>
      resolve(status === 0 ? undefined : `\`${program}\` failed: ${output[1].trim()}`),
    );
  }).then((trouble) => (trouble ? fail("cluster", trouble) : output[0]));
}

async function arrayLimit(): Promise<number> {
  const config = await call("scontrol", ["show", "config"]);
  const limits = [/^MaxArraySize\s*=\s*(\d+)/m, /max_array_tasks=(\d+)/];
  const limit = Math.min(...limits.map((pattern) => Number(pattern.exec(config)?.[1] ?? Infinity)));
  return limit > 0
    ? limit
    : fail("cluster", "This cluster allows no job arrays: MaxArraySize is 0.");
}

export class Slurm implements Runner {
  /** The name of the array that is queued or running. */
  private name?: string;
  /** Slurm's reasons why tasks of it have not started. */
  private waits: string[] = [];
  private readonly tries = new Map<string, number>();
  /** The jobs that a task was at when it was killed. They go last, so that they hold up no others. */
  private readonly suspects = new Set<string>();
  private growth = { memory: 1, time: 1 };

  constructor(
    private readonly folder: WorkFolder,
    private readonly estimate: Estimate,
    private readonly options: SlurmOptions,
  ) {
    if (folder.path.includes("\\"))
      fail(
        "usage",
        "Slurm cannot write its logs under a path with a backslash. Give --out another.",
      );
  }

  get live(): { name: string; waiting: string } | undefined {
    const { name, waits } = this;
    if (name === undefined) return undefined;
    return { name, waiting: waits.length > 0 ? `waiting (${waits.join("; ")})` : "" };
  }

  async run(jobs: Job[], isStopped: (left: number) => Promise<boolean>): Promise<void> {
    const { folder } = this;
    const left = (): Job[] => jobs.filter(({ key }) => !folder.done.has(key));
    for (let array = folder.read<Submitted>(LAST_ARRAY); left().length > 0; array = undefined) {
      try {
        if (await isStopped(left().length)) return;
        array ??= await this.submit(left());
        this.name = array.name;
        this.growth = { memory: array.memory, time: array.time };
        if (!(await this.follow(array, () => isStopped(left().length)))) return;
      } catch (thrown) {
        // Ctrl-C ends Slurm's own programs too.
        if (await isStopped(left().length)) return;
        throw thrown;
      }
      [this.name, this.waits] = [undefined, []];
      rmSync(folder.pathOf(LAST_ARRAY), { force: true });
    }
  }

  close(): void {}

  /** Quick jobs go with their groups, unless a task of theirs was killed. Long ones wait for their anchors. */
  private async tasksOf(jobs: Job[]): Promise<Job[][]> {
    const { seconds } = this.estimate;
    const keys = new Set(jobs.map(({ key }) => key));
    const units = new Map<string, Job[]>();
    for (const job of jobs) {
      const anchor = anchorOf(job)?.key ?? "";
      const isLong = seconds > SHARING.seconds;
      if (isLong && keys.has(anchor)) continue;
      const unit = isLong || this.tries.has(job.key) ? job.key : anchor || job.key;
      if (!units.get(unit)?.push(job)) units.set(unit, [job]);
    }
    const wanted = Math.max(
      SHARING.leastTasks,
      Math.ceil((jobs.length * seconds) / SHARING.seconds),
    );
    const count = Math.min(units.size, this.options.tasks ?? wanted, await arrayLimit());
    const tasks = Array.from({ length: count }, (): Job[] => []);
    [...units.values()].forEach((unit, k) => tasks[k % count].push(...unit));
    const rank = ({ key }: Job): number => Number(this.suspects.has(key));
    return tasks.map((task) => task.sort((a, b) => rank(a) - rank(b)));
  }

  private async submit(jobs: Job[]): Promise<Submitted> {
    const { folder, estimate, growth } = this;
    const { sbatch = [], threads = estimate.isParallel ? USUAL_THREADS : 1 } = this.options;
    const tasks = await this.tasksOf(jobs);
    const array = { name: `mdpc-${randomUUID().slice(0, 13)}`, ...growth };
    const longest = tasks.reduce((most, { length }) => Math.max(most, length), 0);
    const solves = longest * ("sides" in jobs[0] ? 10 : 1);
    const minutes = Math.max(TIME.leastMinutes, (TIME.margin * solves * estimate.seconds) / 60);
    const hasMemory = sbatch.some((option) => /^--mem(=|$|-per)/.test(option));
    folder.write(array.name, tasks);
    folder.write(LAST_ARRAY, array);
    // Paths travel as arguments, so no text of the user's is ever read by a shell.
    writeAtomically(folder.pathOf("task.sh"), '#!/bin/sh\nexec "$@"\n');
    await call("sbatch", [
      `--cpus-per-task=${threads}`,
      `--time=${Math.ceil(minutes * growth.time)}`,
      ...(hasMemory ? [] : [`--mem=${Math.ceil((estimate.bytes * growth.memory) / 2 ** 20)}M`]),
      ...sbatch,
      `--job-name=${array.name}`,
      `--array=0-${tasks.length - 1}`,
      `--chdir=${folder.path}`,
      `--output=${folder.pathOf(array.name).replaceAll("%", "%%")}-%a.log`,
      folder.pathOf("task.sh"),
      process.execPath,
      ...workerArguments(folder, threads, array.name),
    ]);
    return array;
  }

  /** By task, its state and the reason for it, for as long as Slurm remembers them. */
  private async statesOf({ name }: Submitted): Promise<Map<number, string>> {
    const args = ["--noheader", "--all", "--array", "--states=all", `--name=${name}`];
    const lines = (await call("squeue", [...args, "--format=%K %T %r"]))
      .split("\n")
      .filter(Boolean);
    return new Map(lines.map((line) => [parseInt(line), line.slice(line.indexOf(" ") + 1)]));
  }

  /** Waits for an array to end, and judges what it left undone. False if told to stop. */
  private async follow(array: Submitted, isStopped: () => Promise<boolean>): Promise<boolean> {
    const { folder } = this;
    const tasks = folder.read<Job[][]>(array.name) ?? [];
    const states = new Map<number, string>();
    const began = Date.now();
    for (let heard = began, busy = began; ;) {
      const now = await this.statesOf(array).catch((thrown: unknown) => {
        const isPassing = thrown instanceof DiagnosticError && heard > began;
        if (!isPassing || Date.now() - heard > PATIENCE_MS.controller) throw thrown;
      });
      // After the states, so that all that an ended task did is seen.
      folder.refresh();
      const undone = tasks.map((task) => task.filter(({ key }) => !folder.done.has(key)));
      if (undone.every(({ length }) => length === 0)) return true;
      if (now) {
        heard = Date.now();
        now.forEach((state, task) => states.set(task, state));
        const active = [...now.values()].filter((state) => !ENDED.test(state));
        const reasons = active.flatMap((state) => WAITING.exec(state)?.[1] ?? []);
        this.waits = [...new Set(reasons)].filter((reason) => reason !== "None");
        await this.giveUpIfStuck(array);
        if (active.length > 0) busy = heard;
        const isUnseen = undone.some(
          ({ length }, k) => length > 0 && states.get(k)?.startsWith("COMPLETED"),
        );
        if (active.length === 0 && !(isUnseen && heard - busy < PATIENCE_MS.disk)) {
          this.judge(array, undone, states);
          return true;
        }
      }
      const wait = Math.min(POLLING.mostMs, POLLING.leastMs + POLLING.share * (Date.now() - began));
      for (const until = Date.now() + wait; Date.now() < until; await pause(100))
        if (await isStopped()) return false;
    }
  }

  private async giveUpIfStuck({ name }: Submitted): Promise<void> {
    const hasChoice = namesSeveralPartitions(
      this.options.sbatch ?? [],
      process.env.SBATCH_PARTITION,
    );
    for (const reason of this.waits) {
      const advice = adviceOn(reason, hasChoice);
      if (advice === undefined) continue;
      await call("scancel", [`--name=${name}`]);
      rmSync(this.folder.pathOf(LAST_ARRAY));
      fail(
        "cluster",
        `Slurm would never start the tasks (${reason}), so they were cancelled. ${advice}`,
      );
    }
  }

  private judge(array: Submitted, undone: Job[][], states: Map<number, string>): void {
    const { folder, growth, tries } = this;
    const paths = undone.map((_, task) => folder.pathOf(`${array.name}-${task}.log`));
    const logs = paths.map((path) => (existsSync(path) ? readFileSync(path, "utf8") : ""));
    const failed = [...states].find(([, state]) => state.startsWith("FAILED"))?.[0];
    const isHopeless = !logs.some((log) => log.includes(STARTED) || CAUSES.memory.test(log));
    if (failed !== undefined && isHopeless) {
      rmSync(folder.pathOf(LAST_ARRAY));
      fail(
        "cluster",
        `No task could start. The nodes must see ${process.execPath}, mdpc and ${folder.path} under the same paths.\n${logs[failed].slice(-500)}`.trim(),
      );
    }
    undone.forEach((jobs, task) => {
      if (jobs.length === 0) return;
      const state = states.get(task) ?? "";
      const cause = (["memory", "time"] as const).find((own) =>
        CAUSES[own].test(`${state} ${logs[task]}`),
      );
      if (cause) growth[cause] = array[cause] * GROWTH[cause];
      this.suspects.add(jobs[0].key);
      for (const { key } of jobs) {
        if (tries.set(key, (tries.get(key) ?? 0) + 1).get(key)! < MOST_TRIES) continue;
        const message = `Its task was killed ${MOST_TRIES} times${cause ? `, last for lack of ${cause}` : ""}.`;
        folder.record({ key, error: { code: "cluster", message } });
      }
    });
  }
}
