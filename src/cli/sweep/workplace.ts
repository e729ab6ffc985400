// The command does a sweep in other processes, here or on a cluster, and keeps its work in a folder.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fingerprintOf, hashOf } from "../../compiler/fingerprint.js";
import { clearAtEnd } from "../../host/leftovers.js";
import { machine } from "../../host/machine.js";
import type { Prepared } from "../../tasks/sweep/prepare.js";
import type { Workplace } from "../../tasks/sweep/workplace.js";
import { WorkFolder } from "./folder.js";
import { Processes } from "./local.js";
import { Slurm, type SlurmOptions } from "./slurm.js";
import { STUDY } from "./worker.js";

/** A cluster's nodes may have room for what this machine has not. */
const LARGEST_NODE = 1e12;

export interface WorkplaceOptions extends SlurmOptions {
  out?: string;
  slurm?: boolean;
}

/** A folder for each model and way of solving it, so that no result can be taken for another's. */
async function folderFor(
  { compiled, study }: Prepared,
  out: string | undefined,
): Promise<WorkFolder> {
  if (out === undefined) {
    const path = mkdtempSync(join(tmpdir(), "mdpc-sweep-"));
    clearAtEnd(resolve(path));
    return WorkFolder.open(path);
  }
  const { overrides, open, at, accuracy, tolerance, engine, asDiscretised } = study;
  const { hash } = await fingerprintOf(compiled);
  // What is set no longer follows what is varied, even if it has the value that it would have had.
  const set = overrides.settings!.map(({ name }) => name);
  const { believed, learning } = overrides;
  const key = await hashOf(
    JSON.stringify([
      hash,
      set,
      believed,
      learning,
      open,
      at,
      tolerance,
      engine,
      asDiscretised,
      accuracy,
    ]),
  );
  return WorkFolder.within(resolve(`${out}.work`), key);
}

export async function workplaceFor(
  prepared: Prepared,
  options: WorkplaceOptions,
): Promise<Workplace> {
  const { study } = prepared;
  const { out, slurm } = options;
  const folder = await folderFor(prepared, out);
  const { done } = folder;
  const message = `The work in ${out}.work was done by another version of mdpc, so the sweep started afresh.`;
  let cluster: Slurm | undefined;
  return {
    done,
    room: slurm ? LARGEST_NODE : machine.memory,
    warnings: folder.isAfterUpgrade ? [{ severity: "warning", code: "saved", message }] : [],
    start(needs, threads) {
      const memory = needs.fits ? study.memory : Math.max(study.memory, needs.bytes);
      folder.write(STUDY, { ...study, memory });
      if (slurm) cluster = new Slurm(folder, needs, options);
      return cluster ?? new Processes(folder, needs, threads);
    },
    status: () => (slurm ? [" on Slurm", cluster?.live?.waiting].filter(Boolean).join(", ") : ""),
    afterStop() {
      const next =
        out === undefined
          ? "With --out, finished work is kept."
          : "The same command does the rest, and then writes the table.";
      const live = cluster?.live;
      if (!live) return next;
      return `${next} The tasks on Slurm go on${live.waiting && ` ${live.waiting}`}; \`scancel --name=${live.name}\` ends them.`;
    },
    tidy: () => folder.tidy([...done.values()].some(({ error }) => error?.code === "cluster")),
  };
}
