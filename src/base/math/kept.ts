import type { Distribution } from "./distribution.js";
import { hashed } from "./tally.js";

/** For each family, which comes to a few megabytes at most. */
export const KEPT = { distributions: 1024, values: 256 };

type Family = (a: number, b: number) => Distribution;

/** Keeps the latest distributions that `make` gave, since sums over draws ask for the same few again and again. */
export function kept(make: Family, isSmall: (made: Distribution) => boolean = () => true): Family {
  const known = new Array<{ a: number; b: number; made: Distribution } | undefined>(
    KEPT.distributions,
  );
  return (a, b) => {
    const place = hashed(hashed(0, a), b) & (KEPT.distributions - 1);
    const old = known[place];
    if (old?.a === a && old.b === b) return old.made;
    const made = make(a, b);
    if (isSmall(made)) known[place] = { a, b, made };
    return made;
  };
}
