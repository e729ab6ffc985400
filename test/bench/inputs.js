// Inputs of the benchmark that are made afresh, the same every time.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const standard = (name) => fileURLToPath(new URL(`../../stdlib-models/${name}`, import.meta.url));

/** The sow model with ten times the points on its grid. */
export const finerSow = {
  name: "finer-sow.mdp",
  text: () =>
    readFileSync(standard("sow.mdp"), "utf8")
      .replace('"litter-profile.mdp"', '"std:litter-profile"')
      .replace("grid -4..4 by 0.4", "grid -4.18..4.18 by 0.04"),
};

/** Simulated litters, about four a sow. Poor sows are culled sooner, and 3% of litters go unrecorded. */
export const litters = (sows) => ({
  name: `litters-${sows}.csv`,
  text() {
    let seed = 1;
    const uniform = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
    const [sigma, tau, rho] = [2, 2.5, 0.8];
    const lines = ["sow,parity,litter"];
    for (let sow = 1; sow <= sows; sow++) {
      for (let parity = 1, effect = sigma * normal(); parity <= 12; parity++) {
        const mean = [12.4, 13.8, 14.5][parity - 1] ?? 14.3 - 0.45 * (parity - 4);
        const litter = Math.max(0, Math.round(mean + effect + tau * normal()));
        lines.push(`S${sow},${parity},${uniform() < 0.03 ? "" : litter}`);
        if (uniform() < (litter < 10 ? 0.5 : 0.13) + 0.02 * parity) break;
        effect = rho * effect + sigma * Math.sqrt(1 - rho ** 2) * normal();
      }
    }
    return `${lines.join("\n")}\n`;
  },
});
