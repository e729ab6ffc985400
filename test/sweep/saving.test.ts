import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { describe, expect, test } from "vitest";
import { addEvaluate } from "../../src/cli/commands/evaluate.js";
import { addSimulate } from "../../src/cli/commands/simulate.js";
import { addSolve } from "../../src/cli/commands/solve.js";
import { failure } from "../../src/cli/outcome.js";
import { machine } from "../../src/host/machine.js";
import { readSolutionFile, writeSolutionFile } from "../../src/host/solution-file.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { solveModel } from "../../src/runtime/planning/solved-model.js";
import { Store } from "../../src/runtime/solving/store.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { folder } from "../model/support.js";
import { bakery, compiled, drift } from "./support.js";

/** In this process, and so with whole paths: a word with a dot and a letter is a file in the folder. */
function commandsIn(files) {
  const home = folder(files);
  async function run(line) {
    let outcome;
    const mdpc = new Command().exitOverride();
    for (const add of [addSolve, addSimulate, addEvaluate]) add(mdpc, (own) => (outcome = own));
    const words = line
      .split(" ")
      .map((word) => (/^\w+\.[a-z]/.test(word) ? home.path(word) : word));
    await mdpc.parseAsync(words, { from: "user" }).catch((thrown) => (outcome = failure(thrown)));
    // That trial lasts a share of the solving time.
    return { ...outcome.fields, asWritten: undefined, diagnostics: outcome.diagnostics };
  }
  return { ...home, run };
}

const seen = bakery
  .replace(/unknown.*/, "param trade = slack within {slack, brisk}")
  .replace("learning passive", "");
const under = (objective) => seen.replace(/maximize.*/, objective);
const leak = `hidden state leaks in bool
action mend in bool
next leaks ~ bernoulli(if mend then 0 else if leaks then 1 else 0.2)
observe damp ~ bernoulli(if next leaks then 0.8 else 0.3)
reward cost = 3 * leaks + 4 * mend
minimize total cost, discount 0.8
start leaks ~ bernoulli(0.5)`;
const stages = `stage field {
  state age in 0..3
  action fell in bool
  random grows ~ bernoulli(0.7)
  duration = 1 + fell
  reward timber = fell * age ^ 2
  goto field(age: if fell then 0 else min(age + grows, 3))
}
start field(age: 0)
maximize average timber`;
const walk = `state n in 0..12
action hurry in bool
random w ~ bernoulli(if hurry then 0.7 else 0.55)
next n = clamp(n + 2 * w - 1, 0, 12)
stop when n == 12
reward cost = 1 + hurry * n / 3
minimize total cost
start n = 0`;

describe("--load gives what solving would", () => {
  test.each([
    ["a horizon", under("maximize total profit, horizon 6"), "--at sacks=1,time=4"],
    ["stages", stages, "--at stage=field,age=2"],
    [
      "a constraint",
      `${under("maximize average profit")}\nreward calls = order\nsubject to average calls <= 0.1`,
      "--at sacks=0",
    ],
    ["fixed weights", bakery, "--at sacks=1"],
    [
      "a grid of beliefs",
      bakery.replace("passive", "active, points 6"),
      "--at sacks=1,trade:brisk=0.3",
    ],
    ["hidden states", leak, "--at leaks:true=0.5"],
  ])("with %s", async (kind, model, at) => {
    const { run } = commandsIn({ "m.mdp": model });
    expect(await run("solve m.mdp --save m.solution")).toMatchObject({
      converged: true,
      resumed: false,
    });
    const lines = [`solve m.mdp ${at}`, "simulate m.mdp --runs 4 --steps 5 --threads 1"];
    if (model !== leak && model !== bakery) lines.push("evaluate m.mdp --steps 2");
    for (const line of lines) {
      const fresh = await run(line);
      expect(fresh.diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
      // Vectors look one step further at what they are asked, which moves them within the tolerance.
      const rough = (fields) =>
        JSON.stringify(fields, (_, x) =>
          typeof x === "number" && model === leak ? x.toFixed(4) : x,
        );
      expect(rough(await run(`${line} --load m.solution`))).toBe(rough(fresh));
    }
  });

  test("from the file, and says so where it must solve after all", async () => {
    const { run, path } = commandsIn({ "m.mdp": bakery });
    await run("solve m.mdp --save m.solution");
    const saved = readSolutionFile(path("m.solution"));
    for (const { solution } of saved.plans.values()) solution.frames.get(0).values.fill(123);
    writeSolutionFile(path("m.solution"), saved);
    expect((await run("solve m.mdp --load m.solution")).value).toBeCloseTo(123);
    const { diagnostics } = await run(
      "simulate m.mdp --at sacks=1,trade:brisk=0.9 --steps 1 --runs 2 --load m.solution",
    );
    expect(diagnostics.at(-1)).toMatchObject({
      code: "saved",
      message: expect.stringMatching(/solved again/),
    });
  });

  test.each([
    ["horizon", under("maximize total profit, horizon 3")],
    ["hidden", leak],
  ])("from a file of format 1 (%s)", async (name, model) => {
    const { run } = commandsIn({ "m.mdp": model });
    const file = fileURLToPath(new URL(`format-1-${name}.solution`, import.meta.url));
    const loaded = await run(`solve m.mdp --load ${file}`);
    expect(loaded).toMatchObject({ converged: true, diagnostics: [] });
    expect(loaded.value).toBeCloseTo((await run("solve m.mdp")).value, 4);
  });
});

describe("what cannot be trusted", async () => {
  const { run, path, write, read } = commandsIn({
    "m.mdp": bakery,
    "other.mdp": bakery.replace("4 *", "5 *"),
  });
  await run("solve m.mdp --save m.solution");
  const whole = readFileSync(path("m.solution"));
  const refusal = (message, code = "saved") => ({
    diagnostics: [{ severity: "error", code, message: expect.stringMatching(message) }],
  });

  test.each([
    ["solve m.mdp --set fee=2", /`param fee` was 3 and is now 2/],
    ["simulate other.mdp", /`reward profit` has changed/],
    ["evaluate m.mdp --learning none", /`learning` was passive and is now none/],
  ])("%s is refused", async (line, message) => {
    expect(await run(`${line} --load m.solution`)).toMatchObject(refusal(message));
  });

  test("a truth is of the world, and not of the solution", async () => {
    const line = "simulate m.mdp --truth fee=9 --runs 2 --steps 3";
    expect(await run(`${line} --load m.solution`)).toEqual(await run(line));
  });

  test.each([
    ["", /truncated/],
    [whole.subarray(0, 16), /truncated/],
    [whole.subarray(0, -1), /truncated/],
    [Buffer.concat([whole, whole]), /damaged/],
    [whole.with(whole.length - 40, 7), /damaged/],
    [whole.with(14, 50), /later version/],
    [bakery, /not a saved solution/],
  ])("a bad file is named as such (%#)", async (bytes, message) => {
    write("bad.solution", bytes);
    expect(await run("solve m.mdp --load bad.solution")).toMatchObject(refusal(message));
  });

  test("no input is written over", async () => {
    expect(await run("solve m.mdp --save m.mdp")).toMatchObject(refusal(/./, "usage"));
    expect(await run("solve m.mdp --load m.solution --out m.solution")).toMatchObject(
      refusal(/inputs/, "usage"),
    );
    writeFileSync(path("seen.txt"), "sacks,order\n2,false\n1,false\n");
    expect(await run("solve m.mdp --data seen.txt --save seen.txt")).toMatchObject(
      refusal(/inputs/, "usage"),
    );
    expect([read("m.mdp"), readFileSync(path("m.solution"))]).toEqual([bakery, whole]);
  });

  test("a damaged checkpoint is named, and done without", async () => {
    write("new.solution.checkpoint", whole.with(100, 0));
    const { converged, diagnostics } = await run("solve m.mdp --save new.solution");
    expect([converged, diagnostics[0].message]).toEqual([
      true,
      expect.stringMatching(/damaged.*did not resume/),
    ]);
    expect(existsSync(path("new.solution.checkpoint"))).toBe(false);
  });

  test.each([
    ["values", drift(30, "discount 0.7")],
    ["vectors", leak],
  ])("looser %s are not passed off as converged, and can be carried on", async (_, model) => {
    const { run } = commandsIn({ "m.mdp": model });
    const loose = await run("solve m.mdp --tolerance 0.2 --save m.solution");
    const taken = await run("solve m.mdp --load m.solution --tolerance 1e-6");
    expect(taken).toMatchObject({ converged: false, lower: loose.lower });
    expect(taken.diagnostics.map(({ code }) => code)).toEqual(["stopped-short", "saved"]);
    expect((await run("solve m.mdp --load m.solution --tolerance 0.2")).converged).toBe(true);
    expect(await run("solve m.mdp --save m.solution")).toMatchObject({
      converged: true,
      resumed: true,
    });
    expect(await run("solve m.mdp --load m.solution")).toMatchObject({
      converged: true,
      diagnostics: [],
    });
  });
});

describe("checkpoints", () => {
  test.each([
    ["horizon", under("maximize total profit, horizon 9")],
    ["iterate", seen],
    ["average policy", stages],
    ["total policy", walk],
    ["total values", walk, "factored"],
    ["vectors", leak],
    ["columns", `${seen}\nreward held = sacks\nsubject to total held <= 12, discount 0.9`],
  ])("%s resumes to the same answer", async (solver, model, engine) => {
    const file = folder().path("checkpoint");
    const { definition } = await compiled(model);
    const solved = async (contents, write = () => {}) => {
      const program = new Program(definition);
      const store = new Store(contents, { isDue: true, write });

      const { headline } = await solveModel(
        program,
        [],
        undefined,
        machine,
        { engine, store },
        new ProgressMonitor(),
      );
      return { headline, resumed: store.counts.resumed };
    };
    let count = 0;
    const whole = await solved({ plans: new Map(), progress: new Map() }, (contents) => {
      if (++count === 2) writeSolutionFile(file, contents);
    });
    const left = readSolutionFile(file);
    expect([...left.progress.keys()]).toContainEqual(expect.stringContaining(solver));
    const { headline, resumed } = await solved(left);
    expect(resumed).toBe(1);
    if (!/horizon|iterate/.test(solver))
      expect(headline.value / whole.headline.value).toBeCloseTo(1, 6);
    else expect(headline).toEqual(whole.headline);
  });

  test("after kill -9, the same command resumes to the same answer", async () => {
    const { mdpc, json, path, list } = folder({ "m.mdp": drift(30, "horizon 600") });
    const line = "solve m.mdp --engine sparse --save m.solution";
    const checkpoint = path("m.solution.checkpoint");
    const isUnderWay = () =>
      existsSync(checkpoint) && [...readSolutionFile(checkpoint).progress.values()][0].time < 595;
    const killed = mdpc(line);
    // A checkpoint falls due by the clock, so a process that is held still gets there on any machine.
    while (!isUnderWay() && killed.child.exitCode === null) {
      killed.child.kill("SIGSTOP");
      await setTimeout(80);
      killed.child.kill("SIGCONT");
      await setTimeout(10);
    }
    killed.child.kill("SIGKILL");
    await killed;
    expect(list()).not.toContain("m.solution");
    const [resumed, whole] = await Promise.all([json(line), json("solve m.mdp --engine sparse")]);
    expect(resumed).toEqual({ ...whole, saved: "m.solution", resumed: true });
    expect(list()).not.toContain("m.solution.checkpoint");
  });
});

test("a state whose value is far below the saved bounds' width is solved for again", async () => {
  const { run } = commandsIn({
    "m.mdp": `state x in 0..30
      next x ~ categorical {x + 1: 0.3, x - 1: 0.7}
      stop when x == 0 or x == 30
      reward r = 0
      terminal r = x == 30
      minimize total r
      start x = 29`,
  });
  await run("solve m.mdp --engine factored --save m.sol");
  expect((await run("solve m.mdp --load m.sol --at x=28")).diagnostics).toEqual([]);
  const [{ lower, upper }] = (await run("solve m.mdp --load m.sol --at x=1")).at;
  const truth = (7 / 3 - 1) / ((7 / 3) ** 30 - 1);
  for (const bound of [lower, upper]) expect(bound / truth).toBeCloseTo(1, 5);
});
