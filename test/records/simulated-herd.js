// A farm program's export, simulated without mdpc's models so that fitting them to it is a test.
// `node test/records/simulated-herd.js` writes the tutorial's examples/simulated-herd.csv.
import { writeFileSync } from "node:fs";
import { Streams } from "../../dist/runtime/context/random.js";

export const TRUTH = {
  theta1: 12.2,
  theta2: 13.4,
  theta3: 14,
  theta4: 14.2,
  theta5: 0.3,
  sigma: 1.8,
  tau: 2.5,
  alpha: 0.15,
  conception: 0.84,
  repeat_factor: 0.8,
  history_factor: 0.85,
  piglet_loss: 0.13,
  crowding: 0.07,
  sow_loss: 0.04,
  ageing: 0.18,
};

export const OPTIONS =
  "--by Sow --time Cycle --column parity=Cycle --column litter=Liveborn --column reared=Weaned";

const FARMS = ["North", "South", "Mill"];
const DAY = 86_400_000;
const TODAY = Date.UTC(2024, 5, 30) / DAY;
const logistic = (chance, shift) => 1 / (1 + ((1 - chance) / chance) * Math.exp(-shift));

/** The farmer culls after small litters, after returns and for age. Sows are bought until there are this many rows. */
export function herdText(count, seed = 1, years = 4) {
  const t = TRUTH;
  const uniform = new Streams(seed).stream(0);
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const rho = Math.exp(-t.alpha);
  const lines = [];
  for (let sow = 1001; lines.length < count; sow++) {
    // The first sow is the farmer's favourite, whom nothing befalls.
    const isFavourite = sow === 1001;
    let day = TODAY - (isFavourite ? 2130 : Math.floor(365 * years * uniform()));
    let [effect, returnedBefore] = [t.sigma * normal(), false];
    for (let parity = 1; day < TODAY; parity++) {
      const record = (status, returns, ...litter) => {
        const date = new Date(day * DAY).toISOString().slice(0, 10).split("-").reverse().join("/");
        lines.push(
          [sow, FARMS[sow % 3], date, parity, status, returns, litter[0], litter[1]].join(";"),
        );
      };
      const age = Math.min(parity, 12);
      const holds = (returns) =>
        t.conception * t.repeat_factor ** returns * (returnedBefore ? t.history_factor : 1);
      let [returns, isCulled] = [0, false];
      while (!isCulled && day + 21 < TODAY && uniform() > holds(returns) && !isFavourite) {
        day += 21;
        isCulled = ++returns >= (parity > 4 ? 1 : 3) && uniform() < 0.7;
      }
      // A mating is entered once it is known to have held.
      const isOpen = isCulled || day + 21 >= TODAY;
      if (isOpen && returns > 0) record("Returned", returns);
      if (!isOpen && day + 148 > TODAY) record("Mated", returns);
      if (isCulled || day + 148 > TODAY) break;
      if (uniform() < logistic(t.sow_loss, t.ageing * (age - 1)) && !isFavourite) {
        day += 75;
        record("Lost", returns);
        break;
      }
      day += 148;
      const mean = [t.theta1, t.theta2, t.theta3][age - 1] ?? t.theta4 - (age - 4) * t.theta5;
      const born = Math.max(0, Math.round(mean + effect + t.tau * normal()));
      const loss = logistic(t.piglet_loss, t.crowding * (born - 12));
      const weaned = Array.from({ length: born }).filter(() => uniform() > loss).length;
      record("Weaned", returns, born, weaned);
      if (!isFavourite && uniform() < (born < 10 ? 0.5 : 0) + (parity > 5 ? 0.3 : 0.02)) break;
      effect = rho * effect + t.sigma * Math.sqrt(1 - rho ** 2) * normal();
      returnedBefore = returns > 0;
    }
  }
  const header = "Sow;Farm;Event date;Cycle;Status;Returns;Liveborn;Weaned";
  return ["Sow cards to 30/06/2024 (simulated)", "", header, ...lines, ""].join("\n");
}

if (process.argv[1].endsWith("simulated-herd.js"))
  writeFileSync("examples/simulated-herd.csv", herdText(2000));
