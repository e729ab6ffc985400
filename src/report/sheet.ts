// One stage's policy and value over a box of states, beliefs and times.
import { inUnit, labelled } from "../base/values/units.js";

/** The code of a cell that is no state. */
export const ABSENT = -2;

/** A state, a belief, the time or an action, with those of its values that a sheet has. */
export interface Scale {
  name: string;
  description?: string;
  unit?: string;
  /** Whether its numbers are chances, to be shown in percent. */
  isChance?: boolean;
  labels: string[];
  /** In increasing order, if they are numbers. */
  numbers?: number[];
}

export interface Dimension extends Scale {
  kind: "state" | "belief" | "time";
  /** How many values it has in the model. With fewer labels than this, it is thinned. */
  size: number;
  /** The position that is shown first. */
  first: number;
  /** Whether a map may run along it. */
  isAxis: boolean;
}

export interface Sheet {
  /** Empty without stages. */
  stage: string;
  dimensions: Dimension[];
  /** The states that need no dimension, since the others fix them. */
  implied: string[];
  /** The dimensions to show first, across and up. There may be only one, or none. */
  axes: number[];
  actions: Scale[];
  /** For each decision that is taken somewhere, the position of each action's value. */
  decisions: number[][];
  /**
   * By cell, the last dimension changing fastest: the code of the decision's number, which is tied if
   * another is as good or may be drawn instead; or `STOPPED` or `ABSENT`.
   */
  codes: number[];
  values: (number | null)[];
  valueUnit?: string;
  /** Whether the values are the relative ones of a long-run average. */
  isRelative: boolean;
  /** What the positions shown first are nearest to, if anything: "the start", say. */
  marked?: string;
  /** Whether some decisions are drawn by lot. The likeliest is given. */
  isRandomised: boolean;
  /** Whether solving stopped short of the tolerance. */
  unsolved: boolean;
}

/** Which map of a sheet is shown. */
export interface Selection {
  axes: number[];
  /** A position in each dimension. */
  at: number[];
}

export function firstSelection({ axes, dimensions }: Sheet): Selection {
  return { axes: [...axes], at: dimensions.map(({ first }) => first) };
}

export function cellAt({ dimensions }: Sheet, at: number[]): number {
  return dimensions.reduce((cell, { labels }, k) => cell * labels.length + at[k], 0);
}

export function isThinned({ labels, size }: Dimension): boolean {
  return labels.length < size;
}

/** As in "ponds = 4". */
export function settingsText({ dimensions }: Sheet, at: number[], among: number[]): string[] {
  return among.map((k) => settingText(dimensions[k], at[k]));
}

export function settingText({ name, labels, unit }: Scale, position: number): string {
  const isPlain = labelled(name, unit) === name;
  return `${name} = ${inUnit(labels[position], isPlain ? undefined : unit)}`;
}

export function heldBy({ dimensions }: Sheet, { axes }: Selection): number[] {
  return [...dimensions.keys()].filter((k) => !axes.includes(k));
}

/** What an odd code means. */
export function rivalText({ isRandomised }: Sheet): string {
  return isRandomised ? "lots are drawn, and this is the likeliest" : "another decision is as good";
}
