// Seeded one-token slips in the standard models, and where their first errors are.
import { positionOf } from "../../src/base/diagnostics/source.js";
import { compile } from "../../src/index.js";
import { tokenize } from "../../src/compiler/syntax/lexer.js";
import { dice, standardModels } from "./support.js";

const KINDS = ["delete", "double", "swap", "replace", "misspell"];

/** Drops, doubles, changes or exchanges a letter. */
function misspelt(word: string, below: (count: number) => number) {
  const at = below(word.length - 1);
  const [a, b] = word.slice(at, at + 2);
  const letters = [b, a + a + b, "aeiostn"[below(7)] + b, b + a][below(4)];
  return word.slice(0, at) + letters + word.slice(at + 2);
}

/** Each model and each kind of slip has the same share; a replacement is a token of the same model. */
function slipsOf(seed: number, count: number) {
  const below = dice(seed);
  return Array.from({ length: count }, (_, k) => {
    const model = standardModels[Math.floor(k / KINDS.length) % standardModels.length];
    const kind = KINDS[k % KINDS.length];
    const tokens = tokenize(model.text).tokens.slice(0, -1);
    const eligible = tokens.filter(({ image, index }) =>
      kind === "misspell"
        ? /^\p{L}\w/u.test(image)
        : kind !== "swap" || tokens[index + 1]?.startsLine === false,
    );
    const { image, index, startOffset, end } = eligible[below(eligible.length)];
    const next = tokens[index + 1];
    const written = {
      delete: () => "",
      double: () => `${image} ${image}`,
      swap: () => `${next.image} ${image}`,
      replace: () => tokens[below(tokens.length)].image,
      misspell: () => misspelt(image, below),
    }[kind]();
    const text = `${model.text.slice(0, startOffset)} ${written} ${model.text.slice(kind === "swap" ? next.end : end)}`;
    return { kind, text, path: `std:${model.path}`, line: positionOf(model, startOffset).line };
  });
}

/** The slips that are errors, each with its first. */
export async function faultySlips(seed: number, count: number) {
  const faulty = [];
  for (const slip of slipsOf(seed, count)) {
    const { diagnostics } = await compile(slip.text, { path: slip.path });
    const first = diagnostics.find(({ severity }) => severity === "error");
    const isNear = first?.file === slip.path && Math.abs(first.line - slip.line) <= 1;
    if (first) faulty.push({ ...slip, first, isNear });
  }
  return faulty;
}
