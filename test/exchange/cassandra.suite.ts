import { describe, expect, test } from "vitest";
import { faultOf, imported, read, valueOf } from "./support.js";

const SEEN = "discount: 0.5 values: reward states: a b c actions: go stay\n";
const HIDDEN = `${SEEN}observations: x y\n`;
const MOVES = "T: * identity O: * uniform\n";

const full = ({ index, chance }, length = 3) =>
  Array.from({ length }, (_, k) => chance[index.indexOf(k)] ?? 0);
const third = expect.closeTo(1 / 3, 12);

describe("transitions", () => {
  // prettier-ignore
  test.each([
    ["T: go 0 1 0 0 0 1 1 0 0", [[0, 1, 0], [0, 0, 1], [1, 0, 0]]],
    ["T: go : b\n.5 5e-1 0.", [[1, 0, 0], [0.5, 0.5, 0], [0, 0, 1]]],
    ["T:0:1 uniform", [[1, 0, 0], [third, third, third], [0, 0, 1]]],
    ["T: go : * reset", [[0, 0, 1], [0, 0, 1], [0, 0, 1]]],
    ["T: * : * : * 0 T: * : * : b 1", [[0, 1, 0], [0, 1, 0], [0, 1, 0]]],
    ["T: go : a : a 0.25 # less\nT: go : a : 2 0.75", [[0.25, 0, 0.75], [0, 1, 0], [0, 0, 1]]],
    ["T: go : a : b 0.7 T: go : a 0 0 1", [[0, 0, 1], [0, 1, 0], [0, 0, 1]]],
    ["T: go : c : * 0.333", [[1, 0, 0], [0, 1, 0], [third, third, third]]],
  ])("%j", async (lines, rows) => {
    const { choices } = await read(`${SEEN}start: c T: * identity ${lines}`);
    expect(choices.map(([go]) => full(go.next))).toEqual(rows);
  });
});

test.each([
  ["", [third, third, third]],
  ["start: uniform", [third, third, third]],
  ["start: 0.2 0 0.8", [0.2, 0, 0.8]],
  ["start: 0 1 0", [0, 1, 0]],
  ["start: b", [0, 1, 0]],
  ["start: 2", [0, 0, 1]],
  ["start: a c", [0.5, 0, 0.5]],
  ["start include: 0 c", [0.5, 0, 0.5]],
  ["start exclude : a", [0, 0.5, 0.5]],
])("the first belief of %j, anywhere in the header", async (line, weights) => {
  for (const header of [`${line} ${HIDDEN}`, `${HIDDEN}${line}`])
    expect(full((await read(`${header} ${MOVES}`)).start)).toEqual(weights);
});

describe("a reward is the mean over what follows", () => {
  const step = "T: go : a 0.5 0.5 0 O: go : b 0.2 0.8";
  test.each([
    ["R: * : * : * : * 2", 2],
    ["R: go : a : b : * - 4", -2],
    ["R: go : * : * : y 10", 6.5],
    ["R: go : a : b 10 20", 9],
    ["R: go : a 1 3 10 20 100 100", 10],
    ["R: go : a : b : y 5 R: * : a : * : * 1", 1],
    ["R: * : a : * : * 1 R: go : * : b : y 6", 3],
  ])("%j", async (lines, mean) => {
    const { choices } = await read(`${HIDDEN}${MOVES}${step} ${lines}`);
    expect(choices[0][0].rewards).toEqual([mean]);
  });

  test.each([
    ["R: go : a : b 4", 2],
    ["R: go : a 2 4 100", 3],
    ["R: go 2 6 0 9 9 9 9 9 9", 4],
    ["R: go : a : * : * 7", 7],
  ])("without observations, %j", async (lines, mean) => {
    const { choices } = await read(`${SEEN}T: * identity T: go : a 0.5 0.5 0 ${lines}`);
    expect(choices[0][0].rewards).toEqual([mean]);
  });
});

test("an observation is of the state of arrival", async () => {
  // The hidden coin is turned over in each step, and then shown. Calling it right earns 1.
  const text = `discount: 0.5 states: 2 actions: 2 observations: 2
    T: * 0 1 1 0  O: * identity  R: 0 : 0 : * : * 1  R: 1 : 1 : * : * 1`;
  expect(await valueOf(text)).toBeCloseTo(0.5 + 1, 8);
  expect(await valueOf(`values: cost ${text}`)).toBeCloseTo(0.5, 8);
  expect(await valueOf(text, { discount: 1, horizon: 3 })).toBeCloseTo(2.5, 8);
});

test("a file from Windows reads the same", async () => {
  const text = `# é\n${HIDDEN}${MOVES}R: go : a : * : * 3\n`;
  const { choices } = await read(text);
  expect((await read(`\ufeff${text.replaceAll("\n", "\r\n")}`)).choices).toEqual(choices);
  expect((await read(Buffer.from(`\ufeff${text}`, "utf16le"))).choices).toEqual(choices);
});

test.each([1, 60])("names that clash become labels, with %i more of them", async (more) => {
  const states = "if a-b a_b A_B state State State2 reward j T start NA 2nd rest exp Total".split(
    " ",
  );
  states.unshift(...Array.from({ length: more }, (_, k) => `s${k}`));
  const { solve } = await imported(`discount: 0.5 states: ${states.join(" ")}
    actions: R stop action transition start: a_b
    T: * identity  R: R : a_b : * 1  R: stop : if : * 2  R: action : T : * 3`);
  const solution = await solve();
  expect(solution.value).toBeCloseTo(2, 8);
  expect(solution.at({ state_3: "if_2" })).toMatchObject({ action: { action_2: "stop" } });
  expect(solution.at({ state_3: "T" }).value).toBeCloseTo(6, 8);
});

test("a thousand states with a few long rows give short tables", async () => {
  const ring = Array.from({ length: 1000 }, (_, k) => `T: 0 : ${k} : ${(k + 1) % 1000} 1`);
  const { files, solve } = await imported(`discount: 0.5 states: 1000 actions: 2 start: 998
    ${ring.join("\n")} T: 1 identity T: 1 : 700 uniform T: 1 : 800 uniform R: 0 : 999 : * 1`);
  const solution = await solve();
  expect(solution.value).toBeCloseTo(0.5, 8);
  expect(solution.at({ state: 700 }).value).toBeCloseTo(0.5 * (2 / 1000), 5);
  expect(files.get("long_transition.csv").split("\n")).toHaveLength(1002);
});

test("a missing discount is not made up", async () => {
  const text = "states: 1 actions: 1 start: 0 T: * identity R: * : * : * 1";
  const model = await imported(text);
  expect(model.notes.join()).toMatch(/no discount/);
  expect(await faultOf(model.solve())).toMatchObject({ code: "missing" });
  expect(await valueOf(text, { discount: 0.75 })).toBeCloseTo(4, 8);
});

test.each([
  [`${SEEN}T: goo identity`, 2, 4, /no action `goo`. Did you mean `go`/],
  [`${SEEN}T: go : 3 uniform`, 2, 9, /count from 0 to 2/],
  [`${SEEN}T: go : a 1 0\nT: stay identity`, 3, 1, /number 3 of 3, but found `T`/],
  [`${SEEN}T: go : a 1 0 0 0`, 2, 17, /after the last number/],
  [`${SEEN}T: * identity\nT: go : b : a 0.5`, 3, 1, /`T: go : b` add up to 1.5/],
  [`${SEEN}T: * identity\nT: go : b 2 -1 0`, 3, 1, /include -1/],
  [`${SEEN}T: * identity\nT: go : b 0,5 0,5 0`, 3, 11, /found `0,5`/],
  [`${SEEN}T: go identity`, undefined, undefined, /`T: stay : a` are all 0/],
  [`${SEEN}T: * : * reset`, 2, 10, /no `start`/],
  [`${SEEN}O: * uniform`, 2, 1, /needs `observations:`/],
  [`${SEEN}T: * identity\nstart: a`, 3, 1, /must come before/],
  [`${SEEN}states: 4`, 2, 1, /given twice/],
  [`${SEEN}observatons: 4`, 2, 12, /misspelt/],
  [`${HIDDEN}O: * identity`, 3, 6, /square/],
  [`${HIDDEN}R: go 1`, 3, 1, /an action and a state/],
  [`${HIDDEN}start: 0.5 0.2 0.2`, 3, 6, /add up to 0.9/],
  ["discount: 1.5 states: 1 actions: 1", 1, 11, /from 0 to 1/],
  ["states: a a actions: 1", 1, 9, /Two states/],
  ["states: 2\nT: * identity", 2, 1, /no `actions:`/],
  ["state x in 0..3", undefined, undefined, /needs no import/],
])("%j is refused at its place", async (text, line, column, message) => {
  const fault = await faultOf(read(text));
  expect([fault.code, fault.line, fault.column]).toEqual(["format", line, column]);
  expect(fault.message).toMatch(message);
});

test.each([
  "states: 99999999999 actions: 1",
  "states: 100000 actions: 100000",
  "states: 100000 actions: 1 T: * uniform",
])("%j is past a limit", async (text) => {
  expect(await faultOf(read(text))).toMatchObject({ code: "limit" });
});

test.each([
  ["0.167 0.167 0.167 0.167 0.167 0.167", true],
  ["0.33 0.33 0.33", true],
  ["0.417 0.417 0.0833 0.0417 0.0417", true],
  ["0.330 0.330 0.330", false],
  ["0.167 0.167 0.167 0.167 0.167 0.169", false],
  ["0.5 0.3 0.1", false],
  ["0.5 0.497", false],
])("rounding explains the sum of %s: %s", async (row, isTaken) => {
  const text = `states: ${row.split(" ").length} actions: 1\nT: 0 : *\n${row}`;
  if (!isTaken) return expect((await faultOf(read(text))).message).toMatch("add up to");
  const { chance } = (await read(text)).choices[0][0].next;
  expect(chance.reduce((a, b) => a + b)).toBeCloseTo(1, 12);
});

test.each([
  `${SEEN}start: a T: * : * : a : 1.0 R: * : * : * : 3`,
  `${SEEN}start: a T: * : * : a : 1 R: * : * : * : 0 3`,
  `${HIDDEN}T: * : * : a : 1 O: * : * : x : 1 R: * : * : * : * : 3`,
])("a colon may stand before an entry's number (%#)", async (text) => {
  expect(await valueOf(text)).toBeCloseTo(6, 4);
});
