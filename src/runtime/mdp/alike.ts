// What the compiler hands over about the members of an index that it has proved exchangeable.
import type { Filling, Point, Sink } from "./definition.js";

/** One member of the index. */
export interface AlikePart {
  states: number[];
  actions: number[];
  /** By pointer, the value that names it. */
  codes: number[];
}

export interface Alike {
  /** Within a group, any two parts can be swapped. */
  groups: AlikePart[][];
  /** The slots of the actions whose values name parts. */
  pointers: number[];
  /** Estimates: the outcomes of `AlikeLaw.shared`, and of one part's law. */
  branches: number;
  outcomes: number;
  /** Whether counts are used whatever they cost, so that tests reach them. */
  isForced?: boolean;
}

/** The distribution of the next or the first states. Given the draws that they share, parts are independent. */
export interface AlikeLaw {
  /** Its outcomes are the states of no part, then the `given` shared draws, and last any duration. */
  shared: Filling;
  given: number;
  /** For the first part of each group. */
  parts: ((x: Point, row: Sink, given: number[]) => void)[];
}
