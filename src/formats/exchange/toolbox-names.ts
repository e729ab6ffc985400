// Which of a file's arrays is which. Where two could be the one, the user must say.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { listed } from "../../base/diagnostics/wording.js";
import { shown } from "../failure.js";
import { lengthOf, type Variable, type Variables } from "./arrays.js";
import { refuse } from "./input.js";
import type { Named } from "./matrices.js";

export interface Role {
  /** Also the name of the option that chooses the array. */
  what: "transitions" | "rewards";
  /** The toolboxes' own names. */
  usual: string[];
  /** Names that count where none of those is there. */
  likely: RegExp;
}

export const TRANSITIONS: Role = {
  what: "transitions",
  usual: ["P", "Q", "transitions", "sparse"],
  likely: /^(p|t|pr|tr|prob.*|trans.*)$/i,
};
export const REWARDS: Role = {
  what: "rewards",
  usual: ["R", "reward", "rewards"],
  likely: /^(r|rew.*|util.*|payoffs?|costs?|loss(es)?)$/i,
};
export const COSTS = /(^|[._])(costs?|loss(es)?)($|_)/i;
const DISCOUNT = /^(discount([_.]?factor)?|beta|gamma)$/i;
/** Names that are never taken for the discount, but may be it as well as `beta` or `gamma` may. */
const MAYBE_DISCOUNT = /^(d|df|delta|rho|lambda|disc.*)$/i;
/** What `export` writes beside the two. */
const OTHERS =
  /^(start|terminal|allowed|[sa]_indices|(state|action)_values|data|indices|indptr|shape)$/;
const ABOUT = /^(horizon|sign|states|actions|(state|action)_variables)$/;

export function isLogical(array: Variable): boolean {
  return array.kind === "dense" && !!array.isLogical;
}

/** Whether an array holds matrices of numbers from 0 to 1 whose rows might add up to 1. */
export function mayBeChances(array: Variable): boolean {
  if (array.kind === "cells") return array.cells.length > 0 && array.cells.every(mayBeChances);
  if (array.kind !== "dense" && array.kind !== "sparse") return false;
  const { shape, values } = array;
  if (shape.filter((length) => length > 1).length < 2) return false;
  let sum = 0;
  for (let k = 0; k < values.length; k++) {
    if (!(values[k] > -1e-6 && values[k] < 1 + 1e-6)) return false;
    sum += values[k];
  }
  const [shortest, longest] = [Math.min(...shape), Math.max(...shape)];
  if (shape.length === 2) return Math.abs(sum / longest - 1) < 0.05;
  return [shortest, longest].some(
    (states) => Math.abs((sum * states) / lengthOf(shape) - 1) < 0.05,
  );
}

/** An array with the name that it has in its file or struct, which another may have too. */
type Entry = Named & { own: string };

export class Arrays {
  private readonly entries: Entry[];

  constructor(
    private readonly file: string,
    variables: Variables,
  ) {
    // A struct that holds a whole model, as in MDPSolve, is opened.
    this.entries = [...variables].flatMap(([name, array]): Entry[] => {
      const isModel =
        array.kind === "cells" &&
        !TRANSITIONS.usual.includes(name) &&
        array.names?.some(
          (field, k) =>
            TRANSITIONS.usual.includes(field) ||
            (TRANSITIONS.likely.test(field) && mayBeChances(array.cells[k])),
        );
      if (!isModel) return [{ file, name, own: name.slice(name.indexOf(":") + 1), array }];
      return array.names!.map((own, k) => ({
        file,
        name: `${name}.${own}`,
        own,
        array: array.cells[k],
      }));
    });
  }

  find(name: string): Named | undefined {
    const found = this.entries.filter(({ own }) => own === name);
    if (found.length > 1) refuse(this.file, `${namesOf(found)} both give \`${name}\`. Keep one.`);
    return found[0];
  }

  /** `fits` says whether an array's shape and values suit the role. */
  choose(role: Role, given: string | undefined, fits: (named: Named) => boolean): Named {
    const { what, usual, likely } = role;
    if (given !== undefined)
      return (
        this.entries.find(({ name }) => name === given) ??
        fail(
          "usage",
          `There is no ${shown(given)} for ${option(what)}: ${this.file} holds ${this.held}.`,
        )
      );
    const named = this.entries.filter(({ own }) => usual.includes(own));
    if (named.length === 1) return named[0];
    const rival = role === REWARDS ? TRANSITIONS : REWARDS;
    const free = this.entries.filter(
      ({ own, array }) =>
        !OTHERS.test(own) && !rival.usual.includes(own) && (likely.test(own) || !isLogical(array)),
    );
    const fitting = (named.length > 0 ? named : free).filter(fits);
    const alike = fitting.filter(({ own }) => named.length === 0 && likely.test(own));
    const found = alike.length > 0 ? alike : fitting;
    if (found.length > 1)
      fail(
        "usage",
        `In ${this.file}, ${namesOf(found)} could each be the ${what}. Say which, as with ${option(what, found[0].name)}.`,
      );
    // An array that is named for the role but does not fit it is taken, so that its fault is told.
    return (
      found[0] ??
      named[0] ??
      free.find(({ own, array }) => likely.test(own) && !isSingle(array)) ??
      refuse(
        this.file,
        `The ${what} must be named \`${usual[0]}\`, but the file holds ${this.held}. Give another name with ${option(what)}, or another file beside this one.`,
      )
    );
  }

  discount(): Named | undefined {
    const named = this.entries.filter(({ own }) => DISCOUNT.test(own));
    const valueOf = ({ array }: Named): number => (isSingle(array) ? array.values[0] : NaN);
    const isSure = named.length === 0 || named.some(({ own }) => /discount/i.test(own));
    const rivals = isSure ? [] : this.entries.filter(({ own }) => MAYBE_DISCOUNT.test(own));
    const fitting = [...named, ...rivals].filter((one) => valueOf(one) >= 0 && valueOf(one) <= 1);
    if (new Set(fitting.map(valueOf)).size > 1)
      fail(
        "usage",
        `In ${this.file}, ${listed(fitting.map((one) => `${shown(one.name)} = ${valueOf(one)}`))} could each be the discount. Give it with ${option("discount")}.`,
      );
    const fits = named.find((one) => fitting.includes(one));
    return named.find(({ own }) => own === "discount") ?? fits ?? named[0];
  }

  /** Names the arrays that have no role here, since one of them may have been meant to have one. */
  notesBeside(taken: Named[]): string[] {
    const spare = this.entries.filter(
      (entry) =>
        !taken.includes(entry) &&
        entry.array.kind !== "text" &&
        ![OTHERS, ABOUT, DISCOUNT].some((names) => names.test(entry.own)),
    );
    return spare.length > 0 ? [`The model leaves out ${namesOf(spare)}.`] : [];
  }

  private get held(): string {
    const names = this.entries.map(({ name, array }) =>
      "holds" in array ? `${shown(name)} (${array.holds})` : shown(name),
    );
    return listed(names) || "no arrays";
  }
}

function isSingle(array: Variable): array is Variable & { kind: "dense" } {
  return array.kind === "dense" && array.values.length === 1;
}

function namesOf(found: Named[]): string {
  return listed(found.map(({ name }) => shown(name)));
}

/** An array that has no name of its own takes its file's, and one whose name is taken gets that in front. */
export function merged(files: [path: string, Variables][]): Variables {
  if (files.length === 1) return files[0][1];
  const all: Variables = new Map();
  for (const [path, variables] of files) {
    const stem = path.replace(/^.*[/\\]|\.\w+$/g, "");
    for (const [own, array] of variables) {
      const isShared = files.some(([, other]) => other !== variables && other.has(own));
      const isNameless = /^(arr_0|sparse)$/.test(own) || (isShared && variables.size === 1);
      const name = isNameless ? stem : isShared ? `${stem}:${own}` : own;
      all.set(all.has(name) ? `${path}:${name}` : name, array);
    }
  }
  return all;
}
