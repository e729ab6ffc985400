// All that a task needs from its caller, so that it runs alike in the command, a program and a browser.
import type { Files } from "../../compiler/model/load.js";
import type { Spec } from "../../report/theme.js";
import type { Host } from "../../runtime/context/host.js";
import type { WatchOptions } from "../../runtime/context/progress.js";

/** A file that appears whole when it is committed, or else not at all. */
export interface Draft {
  write(data: string | Uint8Array): void;
  commit(): void;
  /** Forgets what has been written and not committed. */
  discard(): void;
}

export interface SolutionFiles {
  readSolutionFile<Data>(path: string): Data;
  writeSolutionFile(path: string, data: object): void;
}

export interface Disk extends Files {
  /** The id is the same for all names of one file, which need not exist. */
  idOf(path: string): string;
  exists(path: string): boolean;
  /** Fails at once if the file cannot be written. */
  create(path: string): Draft;
  remove(path: string): void;
  /** Saved solutions are read in parts, since they can be larger than any other input. */
  solutions(): Promise<SolutionFiles>;
}

/** The charting code is large, so it is built apart and loaded only when something is drawn. */
export interface Charts {
  svgOf(specs: Spec[], columns: number, notes: string[]): Promise<string>;
  pngOf(svg: string): Promise<Uint8Array>;
  /** The script that draws a report's charts in its page. */
  pageScript(): string;
}

/** Breaks off work that goes on after it was told to stop. */
export interface Guard {
  /** Settles if the work had to be broken off. */
  halted: Promise<void>;
  /** Gives time to work that would lose results if it were broken off. */
  spare(): void;
}

export interface Context extends Pick<WatchOptions, "signal" | "onProgress"> {
  host: Host;
  disk: Disk;
  charts: Charts;
  /** What messages call the signal, as in "Stopped by Ctrl-C". */
  signalName: string;
  guard?: Guard;
}
