// What the commands make of the cells that the readers hand them.
import { expect, test } from "vitest";
import { compileWith, folder } from "../model/support.js";

const HERD = `set Lactation = 1..2
param milk[Lactation] = 1
param price = 1
state lactation in Lactation
action wait in bool
next lactation = 2
reward income = price * milk[lactation]
maximize total income, horizon 2
start lactation = 1`;

const COUNTS = `unknown p ~ categorical {0.2: 0.5, 0.8: 0.5}
state seen in bool
next seen ~ bernoulli(p)
start seen = false`;

const run = (line, content, model = HERD) =>
  folder({ "m.mdp": model, "given.txt": content }).json(line, "given.txt");

test.concurrent.each([
  ["Lactation,milk\n1,10\n2,20\n", 30],
  ['{"price":[2],"milk":{"1":[3],"2":[4]}}', 14],
  ['name,value\nmilk,"[10, -2]"\nprice,50%\n', 4],
])("--params reads %j", async (content, value) => {
  expect((await run("solve m.mdp --params", content)).value).toBeCloseTo(value, 9);
});

test.concurrent.each([
  ["solve m.mdp --params", "name,value\nprice,(20)\n", 2],
  ["solve m.mdp --params", "name,value\nprice,2024-12-11\n", 2],
  ["solve m.mdp --params", 'name,value\nmilk,"[1/2, 3]"\n', 2],
  ["solve m.mdp --params", '{"price": "1-2"}', 1],
  ["sweep m.mdp --scenarios", "price\n1\n(20)\n", 3],
])("a cell is no formula: %s %j", async (line, content, row) => {
  expect(await run(line, content)).toMatchObject({
    status: 1,
    diagnostics: [{ line: row, message: expect.stringMatching("is not a number") }],
  });
});

test.concurrent.each([
  ["--time day", "day,seen\n20240131,0\n20240201,1\n", "holds dates"],
  ["--by site", "site,seen\na,0\nNA,1\n", "belongs to nothing"],
  ["", "seen\n0\n1\n\n1\n", "empty line above"],
  ["", "site,seen\na,1\na,1\na,0\nAll,2\n", "looks like a row of"],
])("records are not guessed at: %s %j", async (options, content, message) => {
  const { diagnostics } = await run(`update m.mdp ${options} --data`, content, COUNTS);
  expect(diagnostics[0].message).toMatch(message);
});

test.each([
  ["Patch,area\na,12.5\nb,3\nc,7\nEstate,22.5\n", "row of totals"],
  ["Patch,area\n,1\n", "has no members"],
  ["Patch\n1\nn/a\n", "a label or a missing value"],
  ["Patch\na\nNA\n", "a label or a missing value"],
])("a set is not read from %j", async (content, message) => {
  const source = `set Patch from "t.csv"\nstate s in Patch\nnext s = s`;
  const { diagnostics } = await compileWith(source, { files: { "t.csv": content } });
  expect(diagnostics[0].message).toMatch(message);
});
