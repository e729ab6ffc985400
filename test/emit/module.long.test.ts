import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { folder, root, standardModels } from "../model/support.js";

const names = `class constructor __proto__ x Math θ math parameter row draw model equations State
  undefined NaN Infinity arguments eval this await Object Number Array 鹿 a_ a__`.split(/\s+/);

const labels = [
  'say "hi"',
  "`${process.exit(9)}`",
  "*/ process.exit(9) /*",
  "two\nlines",
  "=cmd|calc",
  "back\\slash'",
  "__proto__",
  "line\u2028break",
];

const comment = "*/ process.exit(9) /* `${process.exit(9)}` @ts-nocheck \\ (x: Point)";

const awkward = {
  names: `${names.map((name, k) => `param ${name} = ${k + 1}`).join("\n")}
    state new in 0..1
    action delete in {null, void}
    random var ~ bernoulli(0.5)
    let function = new + var
    next new = var
    reward return = function * 0 + (delete == void) + ${names.join(" + ")}
    policy default { delete = null }
    start new = 0
    maximize total return, horizon 1`,
  lets: `state s in 1..2
    ${names.map((name, k) => `let ${name} = sqrt(s + ${k})`).join("\n")}
    next s = s
    reward r = ${names.map((name) => `${name} * ${name}`).join(" + ")}
    start s = 1
    maximize total r, horizon 1`,
  labels: `# ${comment}

    set L from "labels.csv"
    # ${comment}
    param gain[L] from "labels.csv"
    # ${comment}
    state seen in L
    action pick in L
    random luck[L] ~ bernoulli(0.5)
    let worth[l in L] = gain[l] * luck[l]
    next seen = pick
    reward r = worth[pick] + count(seen == l for l in L)
    start seen ~ choice(L)
    maximize total r, horizon 2`,
  counts: `param size = 3
    state n[1..6] in 0..9
    states where sum(n[i] for i in 1..6) == size and mod(n[1], 3) != 2
    next n[i in 1..6] = n[i]
    reward r = n[1]
    start n[1] = size, n[2..6] = 0
    maximize total r, horizon 2`,
  faulty:
    "param k = 1\nstate s in 0..1\nnext s = s\nreward r = 1 / (s + k)\nmaximize total r, horizon 1",
  chain: "state n in 0..1\nnext n = 1 - n",
};

const cells = labels.map((label, k) => `"${label.replaceAll('"', '""')}",${k}`);
const here = folder({
  ...Object.fromEntries(Object.entries(awkward).map(([name, text]) => [`${name}.mdp`, text])),
  "labels.csv": ["L,gain", ...cells].join("\n"),
  "package.json": '{"type": "module"}',
});

const standard = Object.keys(standardModels).filter((name) => /^state/m.test(standardModels[name]));
const modules = [...standard, "sow", ...Object.keys(awkward)];
const sourceOf = (name) => (name in awkward ? `${name}.mdp` : `std:${name}`);

const usage = `import fire from "./plain.mjs";
import typed from "./fire.js";
import sow from "./sow.js";

for (const model of [fire, typed]) {
  const solution = await model.solve({ params: { stay: 0.4 } });
  const treatment: "wait" | "burn" = solution.at({ abundance: 6, years: 7 }).action.treatment;
  const mean: number = (await model.simulate({ policy: "rotation" })).policies[0]!.rewards.extant.mean;
  const { rowStart, probability }: { rowStart: Int32Array; probability: Float64Array } = model.transitions();
  void [treatment, mean, rowStart, probability];
  // @ts-expect-error no such parameter
  await model.solve({ params: { sty: 0.4 } });
  // @ts-expect-error a state is left out
  solution.at({ abundance: 6 });
  // @ts-expect-error no such policy
  await model.simulate({ policy: "never" });
  await model.evaluate({ policy: ({ years }) => ({ treatment: years > 7 ? "burn" : "wait" }) });
  // @ts-expect-error no such label
  model.environment().step({ treatment: "mow" });
}

const sows = await sow.solve({ params: { conception: { natural: 0.9 }, "mating_cost[natural]": 9 } });
const method: "natural" | "insemination" | undefined = sows.at({ stage: "cycle", parity: 1, potential: 0 }).action.method;
void method;
// @ts-expect-error no such label
await sow.solve({ params: { conception: { naturel: 0.9 } } });
// @ts-expect-error no such element
await sow.solve({ params: { "conception[naturel]": 0.9 } });
// @ts-expect-error not a state of that stage
sows.at({ stage: "cycle", parity: 1, potential: 0, litter: 3 });
// @ts-expect-error a state of that stage is left out
sows.at({ stage: "cycle", parity: 1 });`;

let compiler;

beforeAll(async () => {
  mkdirSync(here.path("node_modules"));
  symlinkSync(root, here.path("node_modules/mdpc"), "junction");
  const lines = [
    ...modules.map((name) => `compile ${sourceOf(name)} -o ${name}.ts`),
    "compile std:fire -o plain.mjs",
    "compile labels.mdp -o plain-labels.mjs",
  ];
  const work = async () => {
    while (lines.length > 0) expect((await here.mdpc(lines.pop())).stderr).not.toContain("error");
  };
  await Promise.all([work(), work()]);
  here.write("usage.ts", usage);
  compiler = await here.node(
    join(root, "node_modules/typescript/bin/tsc"),
    ..."--noUnusedLocals --noUnusedParameters --noUncheckedIndexedAccess --exactOptionalPropertyTypes".split(
      " ",
    ),
    ..."--strict --target es2022 --module nodenext usage.ts".split(" "),
    ...modules.map((name) => `${name}.ts`),
  );
}, 120_000);

/** What the expression gives in a program that has imported the module as `model`. */
async function answer(file, expression) {
  const program = `import model from "./${file}"; console.log(JSON.stringify(${expression}));`;
  const { stdout, stderr } = await here.node("--input-type=module", "-e", program);
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

test("the modules, and a program that uses their types, pass strict tsc", () => {
  expect(compiler.stdout).toBe("");
  expect(compiler.status).toBe(0);
});

test("a module imports only mdpc/runtime", () => {
  for (const file of [...modules.map((name) => `${name}.ts`), "plain.mjs", "plain.d.mts"])
    expect(here.read(file).match(/\b(from|import|require) ?\(?"[^"]*"/g), file).toEqual([
      'from "mdpc/runtime"',
    ]);
});

test.concurrent.each([
  ["fire", "plain.mjs", { stay: 0.4 }],
  ["mallard", "mallard.js", {}],
  ["names", "names.js", { class: 50, θ: 70, ["__proto__"]: 90 }],
  ["lets", "lets.js", {}],
  ["counts", "counts.js", { size: 4 }],
  ["labels", "labels.js", { gain: 2 }],
])("%s gives the command's value", async (name, file, params) => {
  const settings = Object.entries(params).flatMap((pair) => ["--set", pair.join("=")]);
  const { value } = await here.json(`solve ${sourceOf(name)}`, ...settings);
  const options = `{ params: JSON.parse('${JSON.stringify(params)}') }`;
  expect(await answer(file, `(await model.solve(${options})).value`)).toBeCloseTo(value, 5);
});

test("a module's fault has its place", async () => {
  const fault = await answer(
    "faulty.js",
    "await model.solve({ params: { k: 0 } }).catch((e) => e.message)",
  );
  expect(fault).toMatch(/^faulty.mdp:4:12: The reward `r` is infinite. This happens at s = 0/);
});

test("a module has the model's names and equations", () => {
  const code = here.read("fire.ts").split("const source")[0];
  expect(code).toContain("// next years: if treatment == burn then 0 else min(years + 1, 12)");
  expect(code).toContain("const treatment_is_burn =");
  expect(code).not.toMatch(/_value\b|_\d\b/);
  expect(here.read("mallard.ts")).toContain("? 0.7166 + 0.1083 * ponds - 0.0373 * ducks");
});

test("a module simulates as the command does", async () => {
  const { policies } = await here.json("simulate std:fire --runs 50 --seed 3");
  const simulated = await answer("plain.mjs", "await model.simulate({ runs: 50, seed: 3 })");
  expect(simulated.policies[0].rewards).toEqual(policies[0].rewards);
});

test.each(["labels.js", "plain-labels.mjs"])(
  "labels and comments stay text in %s",
  async (file) => {
    const choices = '(await model.solve()).at({ seen: "__proto__" }).choices';
    expect(await answer(file, `[model.description, ${choices}.map((c) => c.action.pick)]`)).toEqual(
      [comment, labels],
    );
  },
);

test("backward induction on transitions() gives the model's value", async () => {
  const { rowStart, next, probability, reward, state, action } = await answer(
    "plain.mjs",
    "Object.fromEntries(Object.entries(model.transitions()).map(([k, v]) => [k, Array.from(v)]))",
  );
  expect([state.slice(0, 3), action.slice(0, 3), rowStart.length]).toEqual([
    [0, 0, 1],
    [0, 1, 0],
    183,
  ]);
  let values = Array(91).fill(0);
  for (let step = 0; step < 50; step++) {
    const earlier = Array(91).fill(-Infinity);
    reward.forEach((worth, row) => {
      for (let k = rowStart[row]; k < rowStart[row + 1]; k++)
        worth += 0.96 * probability[k] * values[next[k]];
      earlier[state[row]] = Math.max(earlier[state[row]], worth);
    });
    values = earlier;
  }
  expect(values[6 * 13]).toBeCloseTo(20.82385, 5);
});
