import { expect, test } from "vitest";
import { differences, fingerprintOf } from "../../src/compiler/fingerprint.js";
import { readVary } from "../../src/compiler/vary.js";
import { folder } from "../model/support.js";
import { compiled } from "./support.js";

const model = `set Kind = {wet, dry}
param rain[Kind] = {wet: 0.5, dry: 0.25} within 0..1
param top = 3 within 1..9 by 1
param half = top / 2
unknown effect ~ categorical {weak: 0.5, strong: rest}
state n in 0..top
state depth in grid 0..1 points 3
action kind in Kind
require not (kind == dry and 1 < n <= 2) or n in {0, 1}
let twice(x) = 2 * x
random fell ~ bernoulli(rain[kind])
random w ~ normal(mean: 0, sd: 1) nodes 3
random u ~ choice(bool)
next n = if fell then min(n + 1, top) else 0
next depth = interpolate(w, [-1, 1], [0, 1])
observe y = fell
reward r = sum(k ^ 2 for k in 1..2 where k > 1) * twice(next n) - match effect {weak: half, else: u}
terminal r = n
stop when n == top and true
start n = 0, depth = 0
policy dull { kind = wet }
learning passive
maximize total r, discount 0.9, horizon 5`;

const print = async (text, options) => fingerprintOf(await compiled(text, options));

test("is what stored files hold, in every release", async () => {
  expect((await print(model)).hash).toMatchInlineSnapshot(`"d7f6f8d22c0097d5cf86a4f063feb1aa"`);
});

test("rests on meaning, not on layout, files or how a value was given", async () => {
  const { path } = folder({
    "part.mdp": 'set Kind from "rain.csv"\nparam rain[Kind] from "rain.csv" within 0..1',
    "rain.csv": "Kind;rain\nwet;0,5\ndry;0,25",
  });
  const { hash } = await print(model);
  const lines = model.split("\n");
  const alike = [
    print(`# A comment\n${model.replaceAll(" = ", "  =\n ").replace("0.9", "(.90)")}`),
    print([lines.at(-1), ...lines.slice(0, -1)].join("\n")),
    print(model.replace("top = 3", "top = 4"), { params: { top: "3" }, keepOpen: true }),
    print(model.replace("0.9", "0.8"), { objective: lines.at(-1), believed: true }),
    print(
      [lines[0], 'param rain[Kind] from "rain.csv" within 0..1', ...lines.slice(2)].join("\n"),
      {
        path: path("other.mdp"),
      },
    ),
  ];
  for (const other of await Promise.all(alike)) expect(other.hash).toBe(hash);
});

test.each([
  [model, { params: { "rain[dry]": 0.3 } }, "`param rain` was 0.5, 0.25 and is now 0.5, 0.3"],
  [model, { params: { effect: "weak" } }, "`unknown effect` was not set and is now weak"],
  [model, { learning: { mode: "none" } }, "`learning` was passive and is now none"],
  [model, { objective: "minimize total r, horizon 5" }, "the objective has changed"],
  [model.replace("top / 2", "1.5"), {}, "`param half` has changed"],
  [model.replace("else 0", "else 1"), {}, "`next n` has changed"],
  [model.replace("terminal r = n", "let z = 1"), {}, "`let z` is new and `terminal r` is gone"],
  [
    model.replace(/(state n.*)\n(state depth.*)/, "$2\n$1"),
    {},
    "the order of the declarations has changed",
  ],
])("says what differs (%#)", async (text, options, expected) => {
  expect(differences(await print(model), await print(text, options))).toBe(expected);
});

test.each([
  ["subject to total r <= 9\nsubject to total r >= 1", /(sub.*)\n(sub.*)/, "$2\n$1"],
  ["set S = 1..top\nparam size = count(true for i in S)", /count.*/, "3"],
])("is another when `%s` is rewritten", async (lines, pattern, other) => {
  const options = { params: { effect: "weak" } };
  const { hash } = await print(`${model}\n${lines}`, options);
  expect((await print(`${model}\n${lines.replace(pattern, other)}`, options)).hash).not.toBe(hash);
});

test.each([
  ["half=0..0.3 by 0.1", "half", [0, 0.1, 0.2, 0.3]],
  ["half = 0..top points 3", "half", [0, 1.5, 3]],
  ["half={1 / 4, 2}", "half", [0.25, 2]],
  ["half=1,2", "half", [1, 2]],
  ["half=0.5..2", "half", { low: 0.5, high: 2 }],
  ["rain[ WET ]", "rain[wet]", { low: 0, high: 1 }],
  ["top=7..20", "top", [7, 8, 9]],
  ["effect", "effect", ["weak", "strong"]],
  ["effect={strong}", "effect", ["strong"]],
  ["effect=strong", "effect", ["strong"]],
])("reads --vary %s", async (text, name, extent) => {
  expect(readVary(await compiled(model), [], text)).toMatchObject({ name, extent });
});

test.each([
  ["halt", /Did you mean `half`/],
  ["half=0..1 by 0.3", /do not land on 1/],
  ["half=2..1", /lower end first/],
  ["half=0..", /Write a set/],
  ["half=0..n", /must be a constant/],
  ["rain=0..2 by 1", /2 is outside 0..1/],
  ["rain[damp]", /not in {wet, dry}/],
  ["effect={wek}", /Did you mean `weak`/],
])("refuses --vary %s", async (text, message) => {
  const of = await compiled(model);
  expect(() => readVary(of, [], text)).toThrow(message);
});
