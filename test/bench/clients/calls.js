// Times one of the library's uses, and prints its seconds as JSON. The other two languages do the same.
import { readFileSync } from "node:fs";
import { compile, solve } from "../../../dist/lib/index.js";

const [use, count] = [process.argv[2], Number(process.argv[3])];
const USES = {
  async solves() {
    let value;
    for (let k = 1; k <= count; k++)
      ({ value } = await solve("std:fire", { params: { stay: (0.5 * k) / count } }));
    return value;
  },
  async policy() {
    const { value, table } = await solve("std:fire", {
      objective: `maximize total extant, discount 0.96, horizon ${count}`,
      table: true,
    });
    return table.value.length === 91 * count ? value : NaN;
  },
  async steps() {
    const text = readFileSync(new URL("../../../stdlib-models/fire.mdp", import.meta.url), "utf8");
    const fire = (await compile(text)).model.environment();
    let state = fire.reset({ seed: 1 });
    for (let k = 0; k < count; k++) {
      const step = fire.step({ treatment: state.years >= 8 ? "burn" : "wait" });
      state = step.ended ? fire.reset() : step.state;
    }
  },
};
const began = performance.now();
const value = await USES[use]();
console.log(JSON.stringify({ seconds: (performance.now() - began) / 1000, value }));
