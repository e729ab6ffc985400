import * as math from "../../base/math/index.js";

const RESERVED = `
  abstract any arguments as async await boolean break case catch class const constructor continue
  debugger declare default delete do else enum eval export extends false finally for from function
  get if implements import in infer instanceof interface is keyof let module namespace never new null
  number object of package private protected public readonly require return satisfies set static
  string super switch symbol this throw true try type typeof undefined unique unknown using var void
  while with yield Infinity NaN Math Float64Array Point
  math parameter belief evidence x row draw truths out again mean upper key`;

/** All but the Latin, Greek and Cyrillic letters, which every version of JavaScript takes. */
const UNSAFE =
  /[^\w\xc0-\xd6\xd8-\xf6\xf8-\u017f\u0391-\u03a1\u03a3-\u03a9\u03b1-\u03c9\u0410-\u044f]+/g;

/** A word that is safe in code and in comments, whatever the model's own name holds. */
export function identifierFrom(name: string): string {
  const word = name
    .replace(UNSAFE, "_")
    .replace(/^_+|_+$/g, "")
    .slice(0, 60);
  return /^[^0-9]/.test(word) ? word : `v${word}`;
}

/** Gives each thing one identifier, and no two things the same. */
export class Names {
  private readonly taken = new Set([...RESERVED.trim().split(/\s+/), ...Object.keys(math)]);
  private readonly counts = new Map<string, number>();
  private readonly given = new Map<unknown, string>();

  of(thing: unknown, wish: string): string {
    if (this.given.has(thing)) return this.given.get(thing)!;
    const base = identifierFrom(wish);
    let name = base;
    for (let count = this.counts.get(base) ?? 1; this.taken.has(name); this.counts.set(base, count))
      name = `${base}_${++count}`;
    this.taken.add(name);
    this.given.set(thing, name);
    return name;
  }
}
