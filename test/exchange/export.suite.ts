import { describe, expect, test } from "vitest";
import { standardModels } from "../model/support.js";
import { planned } from "../support/models.js";
import { exported, faultOf, valueOf } from "./support.js";

const STOCK = `state n in 0..4
action take in 0..2
require take <= n
random born ~ bernoulli(0.2 * n)
next n = min(4, n - take + born)
reward r = take - 0.3 * n
`;
const TOTAL = "maximize total r, discount 0.9\n";
const START = "start n = 3\n";
const STAGES = `stage life {
  action breed in {small, large}
  reward r = -2 - (breed == large)
  goto year(age: 1, ill: false)
  stage year {
    state age in 1..3
    state ill in bool
    action fate in {keep, sell}
    require fate == sell or age < 3
    random falls ~ bernoulli(0.3)
    duration = if fate == keep then 2 else 0.5
    reward r = (2 + (breed == large)) * (not ill) + (fate == sell)
    goto if fate == keep then year(age: age + 1, ill: falls) else life
  }
}
start life
`;

const SEEN = {
  "forbidden decisions": STOCK + START + TOTAL,
  costs: `${STOCK}${START}minimize total r, discount 0.8`,
  "only losses": `${STOCK}${START}reward loss = -n - take\nmaximize total loss, discount 0.8`,
  "a drawn start": `${STOCK}start n ~ choice(2..4)\nmaximize total r, discount 0.9, horizon 4`,
  "stops that pay": `${STOCK}${START}${TOTAL}stop when n == 0 or n == 4\nterminal r = n - 1`,
  "no discount": `${STOCK}${START}stop when n <= 1\nreward gain =  (next n <= 1) * n\nmaximize total gain`,
  "a least total": `state n in 0..2\naction try in bool\nnext n ~ categorical {min(n + 1, 2): 0.2 + 0.6 * try, n: rest}
reward r = 1 + try\nstop when n == 2\nstart n = 0\nminimize total r`,
  "a least total that rests without a stop": `state n in 0..2\naction go in bool\nnext n = min(n + go, 2)
reward r = (n == 0) + go\nstop when n == 2\nstart n = 0\nminimize total r`,
  "a horizon and a terminal reward": `${STOCK}${START}terminal r = n\nmaximize total r, horizon 5`,
  "a horizon and stops": `${STOCK}${START}stop when n == 4\nterminal r = n\nmaximize total r, discount 0.9, horizon 5`,
  time: `${STOCK}${START}reward timed = r * time\nterminal timed = n\nminimize total timed, horizon 4`,
  "a terminal reward that reads time": `${STOCK}${START}stop when n == 4\nterminal r = time\nmaximize total r, horizon 4`,
  durations: `${STOCK}${START}${TOTAL}duration = 0.5 + take + born\nreward r at end = 1`,
  stages: STAGES + TOTAL,
  "an average": `${STOCK}${START}maximize average r`,
  "an average over durations": `${STOCK}${START}duration = 2 + take\nreward s = r + 2\nmaximize average s`,
  "a ratio": `${STOCK}${START}reward q = 1 + n\nmaximize average r per q`,
  "a start between grid points": `state x in grid 0..4\naction a in bool\nnext x ~ normal(mean: x / 2 + a, sd: 1)
reward r = x * x - 3 * a\n${TOTAL}start x ~ categorical {1.4: 0.5, 3: 0.5}`,
  "fixed weights": `${STOCK}${START}unknown u ~ categorical {1: 0.3, 4: 0.7}\nreward s = u * take - n\nlearning none\nmaximize total s, discount 0.9`,
  "no actions": `state on[1..2] in bool\nstates where on[1] or on[2]\nnext on[i in 1..2] = i == 1 or not on[2]
reward r = on[2]\n${TOTAL}start on[1..2] = true`,
};

const PEST = `state high in bool
action treat in bool
require high or not treat
reward r = -3 * high - treat
start high = true
`;
const BELIEVED = {
  "active learning": `${PEST}unknown works ~ categorical {0.1: 0.5, 0.9: 0.5}
next high ~ bernoulli(if treat then 1 - works else 0.8)\nmaximize total r, discount 0.4`,
  "learning up to a horizon or a stop": `${PEST}unknown works ~ categorical {0.1: 0.5, 0.9: 0.5}
next high ~ bernoulli(if treat then 1 - works else 0.8)\nstop when not high\nterminal r = works\nminimize total r, discount 0.9, horizon 3`,
  "an observation of the state before": `hidden state on in bool\naction guess in bool\nnext on ~ bernoulli(0.2 + 0.6 * on)
observe was = on\nreward r = guess == on\nstart on ~ bernoulli(0.5)\n${TOTAL}`,
};

const solved = async (source) =>
  (await (await planned(source)).solve({ threads: 1, tolerance: 1e-9 })).value;

/** What PRISM's property comes to on the files, by value iteration. */
function prismValue({ content, trew, lab, property }) {
  const rowsIn = (text) =>
    text
      .trim()
      .split("\n")
      .map((line) => line.split(" ").slice(0, 4).map(Number));
  const [[states, choices, count], ...moves] = rowsIn(content);
  const [[, , paid], ...rewards] = rowsIn(trew);
  expect([count, paid]).toEqual([moves.length, rewards.length]);
  expect(new Set(moves.map(([i, k]) => `${i} ${k}`)).size).toBe(choices);
  expect(rewards.every((row) => row[3] > 0)).toBe(true);
  const pays = new Map(rewards.map(([i, k, j, reward]) => [`${i} ${k} ${j}`, reward]));
  const terms = moves.map(([i, k, j, chance]) => [
    i,
    k,
    j,
    chance,
    pays.get(`${i} ${k} ${j}`) ?? 0,
  ]);
  const start = /^(\d+): 0/m.exec(lab)[1];
  const ask = (pick, path) => {
    // These are the forms that PRISM's model checkers take for an MDP.
    expect(`${pick} ${path}`).toMatch(/^(max C|(max|min) (C<=\d+|F "end"))$/);
    const end = path.startsWith("F") && /(\d+)="end"/.exec(lab)[1];
    const marks = [...lab.matchAll(/^(\d+): (.*)/gm)];
    const targets = marks.filter((mark) => mark[2].split(" ").includes(end)).map((mark) => mark[1]);
    // A path that never reaches the target has an infinite reward, so the values fall from above.
    let values = new Array(states).fill(end ? 1e6 : 0);
    for (let step = Number(path.split("<=")[1] ?? 1000); step > 0; step--) {
      const worths = values.map(() => []);
      for (const [i, k, j, chance, reward] of terms)
        worths[i][k] = (worths[i][k] ?? 0) + chance * (reward + values[j]);
      values = worths.map((own) => Math[pick](...own));
      for (const target of targets) values[target] = 0;
    }
    return values[start];
  };
  const sum = property.replace(/R(max|min)=\? \[ (.*?) \]/g, (_, pick, path) => ask(pick, path));
  return new Function(`return ${sum}`)();
}

describe("every format keeps the value", () => {
  let turn = 0;
  test.each(Object.entries(SEEN))("with %s", async (_, source) => {
    const value = await solved(source);
    // The arrays are dense and sparse by turns.
    const formats = ["npz", "mat", "quantecon"].map((format) => [format, turn++ % 2 === 1]);
    if (!source.includes("average")) formats.push(["cassandra"]);
    for (const [format, sparse] of formats) {
      const { content } = await exported(source, format, { sparse });
      expect(await valueOf(content), format).toBeCloseTo(value, 7);
    }
    if (!source.includes("stage"))
      expect(prismValue(await exported(source, "prism"))).toBeCloseTo(value, 6);
  });

  test.each(Object.entries(BELIEVED))("a POMDP does with %s", async (_, source) => {
    const { content } = await exported(source, "cassandra");
    expect(await valueOf(content)).toBeCloseTo(await solved(source), 6);
  });

  test.each([
    ["fire", "npz"],
    ["fire", "mat"],
    ["fire", "quantecon"],
    ["fire", "cassandra"],
    ["anderson", "mat"],
    ["sumatran-tiger", "cassandra"],
  ])("of std:%s, as %s", async (name, format) => {
    const { content } = await exported(standardModels[name], format);
    expect(await valueOf(content)).toBeCloseTo(await solved(standardModels[name]), 6);
  });
});

test("rows add up to 1 in any order, and rare outcomes stay", async () => {
  const source = `state n in 0..300\nnext n ~ binomial(size: 300, prob: 0.3 + n / 1000)`;
  for (const [{ next }] of (await exported(source, "quantecon", { sparse: true })).process
    .choices) {
    for (const order of [next.chance, next.chance.toReversed()])
      expect(order.reduce((a, b) => a + b)).toBe(1);
    expect(Math.min(...next.chance)).toBeGreaterThan(0);
  }
});

test("Cassandra's file has no exponents, keywords for names, or text outside its comments", async () => {
  const { content } = await exported(
    `# One line.\n# T: * uniform\nstate n in {reset, T, é}\nnext n ~ categorical {T: 1.5e-9, reset: rest}\nreward r = 2e21\n${TOTAL}`,
    "cassandra",
  );
  expect(content).toMatch(/^# One line. T: \* uniform\n/);
  expect(content).toContain("states: reset_2 T_2 s\n");
  expect(content).toContain(" 0.0000000015\n");
  expect(content).toContain(" 2000000000000000000000.0\n");
});

test("PRISM's stops are labelled", async () => {
  const { lab, property } = await exported(SEEN["a least total"], "prism");
  expect(lab).toBe('0="init" 1="deadlock" 2="end" 3="stop"\n0: 0\n2: 2 3\n');
  expect(property).toBe('Rmin=? [ F "end" ]');
});

test("PRISM's states have whole values", async () => {
  const { sta } = await exported(
    `state x in grid 0..1 by 0.5\nstate max in 5..6\nnext x = x\nnext max = max`,
    "prism",
  );
  expect(sta).toMatch(/^\(s,x_x,x_max\)\n0:\(0,0,5\)\n1:\(1,0,6\)\n2:\(2,1,5\)\n/);
});

test.each([
  [BELIEVED["active learning"], "npz", /learning: "none"/],
  [standardModels["sumatran-tiger"], "prism", /hidden states/],
  [
    BELIEVED["active learning"].replace("high = true", "high ~ bernoulli(0.5)"),
    "cassandra",
    /one first belief/,
  ],
  [
    `${BELIEVED["active learning"]}\nrequire expected(works) > 0.2 or not treat`,
    "cassandra",
    /`expected`/,
  ],
  [SEEN["an average"], "cassandra", /only a total/],
  [`${STAGES}maximize average r`, "mat", /equal steps/],
  [STAGES + TOTAL, "prism", /negative rewards/],
  [`${STOCK}${START}${TOTAL}subject to total r <= 1, discount 0.9`, "npz", /subject to/],
])("what a format cannot say is refused (%#)", async (source, format, reason) => {
  expect(await faultOf(exported(source, format))).toMatchObject({
    code: "not-exportable",
    message: expect.stringMatching(reason),
  });
});

test.each([
  ["state n in 1..20000\nnext n = n", /3.2 GB.*`sparse`/],
  ["state n[1..9] in 1..10\nnext n[i in 1..9] = n[i]", /1,000,000,000 states.*12 GB/],
])("a matrix too large to write is refused with its size (%#)", async (source, size) => {
  expect(await faultOf(exported(source, "npz"))).toMatchObject({
    code: "too-large",
    message: expect.stringMatching(size),
  });
});
