import { model } from "./models.js";

/** A model that collects `quantity` once, as its reward `r`. Its one state `x` is 0. */
export function oneStep(declarations, quantity) {
  return `
    state x in {0}
    next x = x
    ${declarations}
    reward r = ${quantity}
    maximize total r, horizon 1
    start x = 0`;
}

/** The mean of `quantity`, as solving finds it. */
export async function meanOf(declarations, quantity) {
  return (await (await model(oneStep(declarations, quantity))).solve({ asDiscretised: true }))
    .value;
}
