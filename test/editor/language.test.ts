import { describe, expect, test } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { edited } from "../../src/base/diagnostics/edits.js";
import { distributions, formulas } from "../../src/editor/language/builtins.js";
import { complete } from "../../src/editor/language/complete.js";
import { hover } from "../../src/editor/language/hover.js";
import { Names } from "../../src/editor/language/names.js";
import { rename } from "../../src/editor/language/rename.js";
import { files, standardNames } from "../../src/host/files.js";
import {
  AGGREGATES,
  DISTRIBUTIONS,
  FUNCTIONS,
  SPECIAL_FUNCTIONS,
} from "../../src/compiler/model/builtins.js";
import { sourceOf } from "../../src/compiler/model/load.js";

const table = new TextEncoder().encode("Site,area,age\nnorth,1,1\nsouth,2,2\n");
const withTable = {
  read: (name, from) =>
    name === "t.csv" ? { identity: name, path: name, bytes: table } : files.read(name, from),
};
/** `|` is the cursor. */
const at = (text) => [
  new Names({ path: "m", text: text.replace("|", "") }, withTable),
  text.indexOf("|"),
];

async function renamed(text, name = "Z") {
  const [names, offset] = at(text);
  const spans = await rename(names, offset, name, [], () => false);
  return edited(
    names.root.text,
    spans.get("m").map((span) => ({ span, text: name })),
  );
}

const staged = `stage a {
  state n in 0..1
  action go in bool
  reward r = n
  goto if go then b(n: n) else a(n: 0)
}
stage b {
  state n in 0..1
  action go in bool
  reward r = 2 * n
  goto a(n: n)
}
maximize average r
start a(n: 0)
policy p {
  a.go = n == 1
  b.go = n == 0
}`;

describe("rename", () => {
  // Each is the wanted result; the name is changed from `x`, and `X` stands for another `x`.
  test.each([
    "param |Z = 1\nlet f(X) = X + 1\nlet g = f(Z) + sum(X for X in 1..Z)",
    "param X = 1\nlet f(|Z) = Z + 1\nlet g = f(X)",
    "let a[|Z in 1..3, j in 1..Z] = Z + sum(X for X in 1..Z where X > 1)\nlet b[X in 1..2] = X",
    "random w ~ categorical {|Z: 0.5 * Z for Z in 1..2, X: 0.5 for X in 3..4}",
    "set S = {|Z, y}\nparam p[S] = {Z: 1, y: 2}\nstate s[S] in {Z, w}\nstart s[Z] = Z\nlet q = s[y] in {Z}",
    "unknown m ~ categorical {Z: 0.5, y: rest}\nlet k = match m {|Z: 1, else: 2} # X",
    "state |Z in 0..1\nnext Z = Z\nreward r = next Z\npolicy X {}\nstart Z = 0",
    "reward Z = 1\nreward Z at end = 2\nterminal Z = 3\nmaximize total |Z\nsubject to total Z >= 1",
    "set |Z = {north, south}\nparam area[Z] = 1\nlet n = count(true for s in Z)",
  ])("%j", async (wanted) => {
    const result = await renamed(wanted.replace(/[XZ]/g, "x"));
    expect(result).toBe(wanted.replace("|", "").replaceAll("X", "x"));
  });

  test("a distribution's argument is not the parameter of the same name", async () => {
    expect(
      await renamed("param |mean = 1\nrandom w ~ normal(mean: mean, sd: mean(k for k in 1..2))"),
    ).toBe("param Z = 1\nrandom w ~ normal(mean: Z, sd: mean(k for k in 1..2))");
  });

  test("stages keep their own names, and share rewards", async () => {
    const linesOf = async (from, to) =>
      (await renamed(staged.replace(from, to))).split("\n").filter((line) => line.includes("Z"));
    expect(await linesOf("b(n:", "b(|n:")).toEqual([
      "  goto if go then b(Z: n) else a(n: 0)",
      "  state Z in 0..1",
      "  reward r = 2 * Z",
      "  goto a(n: Z)",
      "  b.go = Z == 0",
    ]);
    expect(await linesOf("reward r", "reward |r")).toHaveLength(3);
    expect(await linesOf("stage a", "stage |a")).toHaveLength(5);
  });

  test.each([
    ["param |a = 1", "grid", /reserved/],
    ["param |a = 1", "a.b", /letters, digits/],
    ["param |a = 1", "", /letters, digits/],
    ["param |a = 1\nparam b = 2", "b", /already has a meaning on line 2/],
    ["param |a = 1\nset S = {on, off}", "on", /already has a meaning/],
    ["param |a = 1\nlet f(k) = a * k", "k", /already has a meaning/],
    ["param |a = 1\nlet b = time", "time", /already has a meaning/],
    ["let f(|a, b) = b", "b", /already has a meaning/],
    ["let |f(a) = a", "exp", /built-in/],
    ["let |f(a) = a\nlet b = f(c)", "choice", /word of the language/],
    ["param |a = 1\nlet b = (a", "c", /syntax errors/],
    ["let a = |exp(1)", "c", /not declared/],
    [staged.replace("reward r", "reward |r"), "go", /already has a meaning/],
    ['set |Site from "t.csv"', "Place", /t.csv/],
    ['set Site from "t.csv"\nparam |a = 1', "north", /label `north`/],
    ['set |Site = {north, south}\nparam area[Site] from "t.csv"', "Place", /t.csv/],
    ['set Site = {|north, south}\nparam area[Site] from "t.csv"', "up", /t.csv/],
    ['param |area[age in 1..2] from "t.csv"', "size", /t.csv/],
    ['param area[|age in 1..2] from "t.csv"', "year", /t.csv/],
  ])("%j to %j is refused", (text, name, reason) =>
    expect(renamed(text, name)).rejects.toThrow(reason),
  );

  test.each(["sow", "mallard-stocks", "fire-patches"])(
    "%s compiles to the same graph with every name changed",
    async (name) => {
      const names = new Names(sourceOf(files.read(`std:${name}`)), files);
      const ids = [...new Set(names.uses.map(({ entity }) => entity))];
      const textOf = (source) =>
        edited(
          source.text,
          names.uses
            .filter(({ span, entity }) => entity && span.source === source)
            .map(({ span, entity }) => ({ span, text: `n${ids.indexOf(entity)}` })),
        );
      const changed = {
        read(path, from) {
          const file = files.read(path, from);
          const source = [...names.sources.keys()].find(({ path }) => path === file.path);
          return { ...file, bytes: new TextEncoder().encode(textOf(source)) };
        },
      };
      const graphs = [];
      for (const from of [files, changed]) {
        const { model } = await compileSource(sourceOf(from.read(`std:${name}`)), from);
        graphs.push(model.steps.map(({ next }) => next.map(({ node }) => [node.id, node.op])));
      }
      expect(graphs[1]).toEqual(graphs[0]);
    },
  );
});

describe("completion", () => {
  const model =
    "set Way = {up, down}\nparam p = 1\nstate x in 0..3\naction a in Way\nreward r = x\n";
  const labels = (text) => complete(...at(text), standardNames()).items.map(({ label }) => label);

  test.each([
    ["next |", ["x"]],
    ["maximize |", ["total", "average"]],
    ["maximize total |", ["r"]],
    ["maximize total r, di|", ["discount", "horizon"]],
    ["random w ~ normal(mean: 1, |", ["sd: "]],
    ["policy q {\n  |", ["a"]],
    ["param |", []],
    ["let y = 1 # p|", []],
    ["let y = 1.5|", []],
  ])("%j offers just %j", (text, wanted) => expect(labels(model + text)).toEqual(wanted));

  test.each([
    ["rew|", "param"],
    ["let broken = (1 +\nparam q = 2\n|", "param"],
    ["require a == |", "up"],
    ["policy q { a = | }", "up"],
    ["state y in |", "Way"],
    ["random w ~ |", "bernoulli"],
    ["let f(size, n) = 2 *\n  |", "size"],
    ["let y = sum(| for k in 1..3)", "k"],
    ["param q = 1 wi|", "within"],
  ])("%j offers %j first", (text, wanted) => expect(labels(model + text)[0]).toBe(wanted));

  test("stages", () => {
    const inA = (line) => labels(staged.replace("reward r = n", `let own = 1\n  ${line}`));
    expect(inA("let y = 1 + |")).toContain("own");
    expect(inA("goto b(|")).toEqual(["n: "]);
    expect(
      labels(staged.replace("reward r = n", "let own = 1").replace("2 * n", "2 * |")),
    ).not.toContain("own");
  });

  test("standard models", () => expect(labels('import "std:f|"')).toContain("std:fire"));

  test("no prefix of a model makes it fail", () => {
    for (let end = 0; end <= staged.length; end++)
      expect(labels(`${staged.slice(0, end)}|`)).toBeInstanceOf(Array);
  });
});

describe("hover", () => {
  const model =
    "param n = 2 * 2\nset S = {a, b}\nstate x[S] in 0..n\nlet half = x[a] / 2\nrandom w ~ choice(S)\n";
  test.each([
    ["n", "Its value is 4."],
    ["S", "2 members: {a, b}."],
    ["x", "2 elements, with 5 values: 0..4."],
    ["half", "A number within 0..2."],
    ["w", "One of a and b."],
  ])("%s", async (name, wanted) => {
    const { paragraphs } = await hover(
      ...at(model.replace(new RegExp(`(?<= )${name}\\b`), `|${name}`)),
    );
    expect(paragraphs).toEqual([wanted]);
  });

  test("text with errors still gives the declaration", async () => {
    expect(await hover(...at("# Cost.\nparam |c = 1\nlet y = ("))).toMatchObject({
      code: "param c = 1",
      paragraphs: ["Cost."],
    });
  });

  test("every built-in is described", () => {
    const all = [
      ...FUNCTIONS.keys(),
      ...SPECIAL_FUNCTIONS.keys(),
      ...DISTRIBUTIONS.keys(),
      ...AGGREGATES,
    ];
    expect([...formulas, ...distributions].map(({ name }) => name)).toEqual(
      expect.arrayContaining(all),
    );
  });
});
