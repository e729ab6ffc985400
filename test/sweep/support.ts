import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { settingsFrom } from "../../src/runtime/library/model.js";

export function compiled(text, { params, path = "model.mdp", ...options } = {}) {
  return compileSource({ path, text }, files, { ...options, settings: settingsFrom(params) });
}

/** A flour store, whose owner does not know how brisk trade is. */
export const bakery = `param top = 8 within 2..200 by 1
param fee = 3 within 0..inf
param p = 0.5
unknown trade ~ categorical {slack: 0.5, brisk: 0.5}
state sacks in 0..top
action order in bool
random used ~ binomial(size: 3, prob: if trade == brisk then p + 0.2 else p - 0.2)
next sacks = min(top, max(0, sacks - used) + 5 * order)
reward profit = 4 * min(sacks, used) - (5 + fee) * order - 0.1 * sacks
learning passive
maximize total profit, discount 0.9
start sacks = 2`;

/** Too large to be solved to rounding error, or in no time. */
export const drift = (reach, clause) => `param cost = 0.1
state n in 0..999
action a in 0..3
random w ~ choice(-${reach}..${reach})
next n = clamp(n + w * (a + 1), 0, 999)
reward r = sin(n) - cost * a
start n = 0
maximize total r, ${clause}`;

export async function until(holds) {
  while (!(await holds())) await setTimeout(20);
}

/** The files in which the sweep that writes `out` has recorded something. */
export function journalsIn(out) {
  const work = `${out}.work`;
  const names = existsSync(work) ? readdirSync(work, { recursive: true }) : [];
  return names.filter((name) => name.includes("results-")).map((name) => join(work, name));
}
