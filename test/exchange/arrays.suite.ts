import { strToU8, unzipSync, unzlibSync, zipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { writeMat } from "../../src/formats/exchange/mat.js";
import { writeNpz } from "../../src/formats/exchange/npz.js";
import { LIMITS } from "../../src/formats/exchange/process.js";
import { importProcess } from "../../src/tasks/exchange/import.js";
import { dense, faultOf, FOREST, imported, read } from "./support.js";

const variables = (arrays) =>
  new Map(Object.entries(arrays).map(([name, own]) => [name, dense(own)]));
const npz = (arrays) => writeNpz(variables(arrays));
const { P, R, discount } = FOREST;

/** An array over action, state and next state, with its axes in another order. */
function arranged(byAction, layout) {
  const axes = layout.split(",");
  const sizes = { action: byAction.length, state: byAction[0].length, next: byAction[0].length };
  const build = (at, [axis, ...rest]) =>
    axis
      ? Array.from({ length: sizes[axis] }, (_, k) => build({ ...at, [axis]: k }, rest))
      : byAction[at.action][at.state][at.next];
  return build({}, axes);
}

const choicesOf = async (arrays, axes) => (await read(npz(arrays), { axes })).choices;
const LAYOUTS = [
  "action,state,next",
  "state,next,action",
  "state,action,next",
  "next,state,action",
];

test("the forest has the values that MDPtoolbox documents", async () => {
  const solution = await (await imported(npz({ P, R, discount }))).solve();
  FOREST.values.forEach((value, state) =>
    expect(solution.at({ state }).value).toBeCloseTo(value, 6),
  );
});

test.each(LAYOUTS.slice(0, 3))(
  "the shape tells %s where states and actions differ in number",
  async (layout) => {
    expect(await choicesOf({ P: arranged(P, layout), R })).toEqual(await choicesOf({ P, R }));
  },
);

test.each(LAYOUTS)("%s is never guessed where the shape does not tell", async (layout) => {
  const cube = [...P, P[1]];
  const rewards = R.map((row) => [...row, -1]);
  const given = { P: arranged(cube, layout), R: rewards };
  expect(await faultOf(choicesOf(given))).toMatchObject({
    code: "usage",
    message: expect.stringContaining(`axes: "${layout}"`),
  });
  const expected = await choicesOf({ P, R });
  expect((await choicesOf(given, layout)).map((own) => own.slice(0, 2))).toEqual(expected);
});

test("nor is the order in which matrices are stacked", async () => {
  const byState = arranged(P, "state,action,next");
  const stacks = {
    "action,state,next": P.flat(),
    "state,action,next": byState.flat(),
    "state,next,action": byState.map((own) => own.flat()),
    "next,state,action": [0, 1, 2].map((next) => P.flat().map((row) => row[next])),
  };
  for (const [layout, stack] of Object.entries(stacks)) {
    expect((await faultOf(choicesOf({ P: stack, R }))).code).toBe("usage");
    expect(await choicesOf({ P: stack, R }, layout)).toEqual(await choicesOf({ P, R }));
  }
});

test("rewards may be by state, by action and state, or by transition", async () => {
  const rewardsOf = async (given) =>
    (await choicesOf({ P, R: given })).map((own) => own.map(({ rewards }) => rewards[0]));
  expect(await rewardsOf([1, 2, 3])).toEqual([1, 2, 3].map((own) => [own, own]));
  expect(await rewardsOf([0, 1].map((action) => R.map((row) => row[action])))).toEqual(R);
  const onArrival = P.map((rows) => rows.map(() => [10, 20, 30]));
  expect(await rewardsOf(onArrival)).toEqual([19, 28, 28].map((own) => [own, 10]));
});

test("a reward of minus infinity forbids an action, which then needs no row", async () => {
  const choices = await choicesOf({
    Q: [P[0], [[0, 0, 0], ...P[1].slice(1)]],
    R: [[0, -Infinity], ...R.slice(1)],
  });
  expect(choices.map(({ length }) => length)).toEqual([1, 2, 2]);
});

const pairs = { Q: P[0], R: [1, 2, 3], s_indices: [0, 1, 2], a_indices: [0, 0, 1] };

test.each([
  [{ R }, /must be named `P`, but the file holds `R`/],
  [{ P, R: [1, 2] }, /`R`, which is 2, must be 3 × 2/],
  [{ P, R: [[0, NaN], ...R.slice(1)] }, /state 0 and action 1 .* is NA or NaN/],
  [
    { P: arranged(P, "next,state,action"), R },
    /add up to 0.3, not 1. It was read as state,next,action/,
  ],
  [{ P, R, discount: 95 }, /from 0 to 1/],
  [{ P, R, start: [1, 1, 1] }, /add up to 3/],
  [{ ...pairs, s_indices: [1, 2, 3] }, /from 0 to 2/],
  [{ ...pairs, s_indices: [0, 0, 2] }, /a pair twice/],
  [{ ...pairs, s_indices: [0, 2, 2] }, /State 1 allows no action/],
])("wrong arrays are named (%#)", async (arrays, message) => {
  expect(await faultOf(read(npz(arrays)))).toMatchObject({
    code: "format",
    file: "given",
    message: expect.stringMatching(message),
  });
});

const costs = R.map((row) => row.map((reward) => -reward));

test.each([
  [{ T: P, rew: R, Gamma: 0.9, p: 0.1, r: 4 }, {}, 1],
  [{ arr_0: P, arr_1: R }, { discount }, 1],
  [{ P, Q: costs, R, discount, beta: 0.9, gamma: 3 }, {}, 1],
  [{ P, R, beta: 0.3, gamma: 0.9 }, { discount }, 1],
  [{ P, a: R, b: costs, discount }, { rewards: "a" }, 1],
  [{ P, cost: costs, discount }, {}, -1],
])("arrays may have other names (%#)", async (arrays, options, sign) => {
  expect((await (await imported(npz(arrays), options)).solve()).at({ state: 0 }).value).toBeCloseTo(
    sign * FOREST.values[0],
    6,
  );
});

test.each([
  [{ P, R, delta: 0.9, gamma: 0.5 }, /`gamma` = 0.5 and `delta` = 0.9 .*`discount`/],
  [{ P, R, beta: 0.3, gamma: 0.9 }, /`beta` = 0.3 and `gamma` = 0.9 .*`discount`/],
  [{ P, R, discount, beta: 0.3 }, /`discount`/],
  [{ P, Q: P, R }, /`P` and `Q` .*`transitions: /],
  [{ P, R, reward: costs }, /`R` and `reward` .*`rewards: /],
  [{ P, a: R, b: costs }, /`a` and `b` .*`rewards: /],
])("a choice between two arrays is left to the user (%#)", async (arrays, message) => {
  expect((await faultOf(read(npz(arrays)))).message).toMatch(message);
});

test("the transitions and the rewards may come in files of their own", async () => {
  const bare = (array) => unzipSync(npz({ array }))["array.npy"];
  const { choices } = await read(npz({ P, R }));
  for (const contents of [
    [bare(R), bare(P)],
    [npz({ x: R }), npz({ x: P })],
    [npz({ R, discount }), npz({ P, discount })],
  ]) {
    const files = contents.map((bytes, k) => ({ path: `part${k}`, identity: `${k}`, bytes }));
    expect((await importProcess(files, {})).choices).toEqual(choices);
  }
});

test("R's integer NA is no reward", async () => {
  const given = variables({ P, R });
  given.get("R").values = Int32Array.of(0, -(2 ** 31), 0, 1, 4, 2);
  expect((await faultOf(read(writeNpz(given)))).message).toMatch(/action 1 .* is NA/);
});

test("a last chance that falls just below 0 is 0", async () => {
  const row = [0.8, 0.2, 1 - 0.8 - 0.2];
  const { choices } = await read(npz({ P: [[row, row, row]], R: [1, 1, 1] }));
  expect(choices[0][0].next).toEqual({ index: [0, 1], chance: [0.8, 0.2] });
});

const element = (type, ...parts) => {
  const body = Buffer.concat(
    parts.map((part) => Buffer.from(part.buffer ?? part, part.byteOffset, part.byteLength)),
  );
  const tag = Buffer.from(Uint32Array.of(type, body.length).buffer);
  return Buffer.concat([tag, body, Buffer.alloc(-body.length & 7)]);
};
const integers = (...values) => element(5, Int32Array.from(values));
const matrix = (name, flags, shape, ...parts) =>
  element(14, integers(flags, 0), integers(...shape), element(1, strToU8(name)), ...parts);
const doubles = (name, rows) =>
  matrix(
    name,
    6,
    [rows.length, rows[0].length],
    element(9, Float64Array.from(rows[0].flatMap((_, k) => rows.map((row) => row[k])))),
  );
const struct = (name, fields) =>
  matrix(
    name,
    2,
    [1, 1],
    integers(16),
    element(
      1,
      strToU8(
        Object.keys(fields)
          .map((key) => key.padEnd(16, "\0"))
          .join(""),
      ),
    ),
    ...Object.values(fields),
  );
const mat = (...parts) => Buffer.concat([writeMat(new Map()), ...parts]);

test("named lists and data frames are matched by their names, also inside a struct", async () => {
  const moves = (name) => struct(name, { wait: doubles("", P[0]), cut: doubles("", P[1]) });
  const column = (action) =>
    doubles(
      "",
      R.map((row) => [row[action]]),
    );
  const frame = (name) => struct(name, { age: column(0), cut: column(1), wait: column(0) });
  const logical = matrix(
    "near",
    0x205,
    [2, 2],
    integers(1, 0),
    integers(0, 1, 2),
    element(9, Uint8Array.of(1, 1)),
  );
  for (const content of [
    mat(moves("P"), frame("R"), logical),
    mat(struct("model", { P: moves(""), R: frame("") })),
  ]) {
    const solution = await (await imported(content, { discount })).solve();
    expect(solution.at({ state: 1 })).toMatchObject({
      action: { action: "wait" },
      value: expect.closeTo(FOREST.values[0], 6),
    });
  }
});

test("a header may claim neither pickles nor more than the file holds", async () => {
  const withHeader = (from, to) => {
    const parts = unzipSync(npz({ P, R }));
    const text = Buffer.from(parts["P.npy"]).toString("latin1");
    const changed = text
      .replace(from, to)
      .replace(" ".repeat(to.length - from.length) + "\n", "\n");
    return read(zipSync({ ...parts, "P.npy": strToU8(changed, true) }));
  };
  expect((await faultOf(withHeader("'<f8'", "'|O' "))).message).toMatch(/pickled/);
  expect((await faultOf(withHeader("(2,", "(2000000000000,"))).message).toMatch(/damaged/);
});

test.each([writeNpz, writeMat])(
  "a changed byte is found, and so is a lost end (%#)",
  async (write) => {
    const sparse = {
      kind: "sparse",
      shape: [1, 1],
      start: Int32Array.of(0, 1),
      index: Int32Array.of(0),
    };
    const cell = { ...sparse, values: Float64Array.of(1) };
    const bytes = Buffer.from(
      write(
        new Map([
          ["R", dense([[5]])],
          ["P", cell],
        ]),
      ),
    );
    expect((await read(bytes)).choices[0][0].rewards).toEqual([5]);
    expect((await faultOf(read(bytes.subarray(0, -150)))).code).toBe("format");
    bytes[bytes.indexOf(Buffer.from(cell.values.buffer))] ^= 1;
    expect((await faultOf(read(bytes))).message).toMatch(/damaged/);
  },
);

test.each([writeNpz, writeMat])("unpacking stops at the limit (%#)", async (write) => {
  const { bytes } = LIMITS;
  onTestFinished(() => void (LIMITS.bytes = bytes));
  LIMITS.bytes = 1e6;
  const zeros = { kind: "dense", shape: [500, 500], values: new Float64Array(250_000) };
  expect((await faultOf(read(write(new Map([["P", zeros]]))))).code).toBe("limit");
});

test("the MAT-files that mdpc does not read are told what to save", async () => {
  for (const opening of ["MATLAB 7.3 MAT-file".padEnd(124) + "\0\x02IM", "# Created by Octave 7"])
    expect((await faultOf(read(opening))).message).toMatch(/save -v7/);
});

test("R's lists and vectors are read", async () => {
  // R.matlab::writeMat(file, P = list(diag(2), diag(2)), R = matrix(1L, 2, 2), n = "abc", discount = 0.9)
  const packed =
    "eNrzdQzxcXRSMNUzUPB1DNFNy8xJ1VEIyEksScsvyrVSKM3LrNBRCM5PKylPLEq1UghSKDPRM9Iz0lFwLkpNLElN" +
    "UcjPs1JwK8pU8ErMU1AwVDAwsDIwtTK1VDAyMDJXwA8YGD19+RgYGF4AMRsQcwAxEwMEsEL5jHDMyBAAFmdhUICK" +
    "gQBIfwCSfjY0/UxQDFPPCcQKDDDwwZ4BK/hgT0tzHZDM5cFpLiNDEFRcACUcIBhkjgWSOSxYwo0Zak4eVB6kNpEh" +
    "iSEZqt8Bh/9YkPzFCJVPySxOzi/NK+GE8s+eAYE39gBmwTN4";
  const solution = await (await imported(unzlibSync(Buffer.from(packed, "base64")))).solve();
  expect(solution.at({ state: 2 }).value).toBeCloseTo(10, 8);
});

test("marks of the last states are never rewards, and spare arrays are named", async () => {
  const terminal = [0, 0, 1];
  expect((await faultOf(read(npz({ P, R, terminal })))).message).toMatch(/state 2 .* goes on/);
  expect((await read(npz({ P, R, terminal }), { horizon: 3 })).terminal).toEqual(terminal);
  const ending = {
    P: P.map(([young, grown]) => [young, grown, [0, 0, 1]]),
    R: [R[0], R[1], [0, 0]],
  };
  expect(await read(npz({ ...ending, terminal, done: terminal }))).toMatchObject({
    terminal: undefined,
    notes: ["The model leaves out `done`."],
  });
});
