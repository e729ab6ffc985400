import { expect, test } from "vitest";
import { meansOf } from "../../src/tasks/fit/means.js";
import { readRecords } from "../../src/tasks/records/records.js";
import { readTable } from "../../src/formats/table.js";
import { machine } from "../../src/host/machine.js";
import { policyCharts, policyFigures, valueChart } from "../../src/report/charts/maps.js";
import { coursesOf, varying } from "../../src/report/courses.js";
import { ABSENT, firstSelection } from "../../src/report/sheet.js";
import { orderedColours } from "../../src/report/theme.js";
import { simulate } from "../../src/runtime/simulation/simulate.js";
import { prepareTrial } from "../../src/runtime/simulation/trial.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { atlas, BANDIT, compiled, CULLED, FADING, read } from "./support.js";

const names = ({ dimensions }) => dimensions.map(({ name }) => name);
const firstMap = (sheet) => policyCharts(sheet, firstSelection(sheet))[0];

/** The best `pick` is the last digit of the sum, which is also the value. */
const digits = (a, b, c) => `
  state a in 0..${a}
  state b in 0..${b}
  state c in 0..${c}
  action pick in 0..9
  next a = a
  next b = b
  next c = c
  reward r = pick - 2 * abs(pick - mod(a + b + c, 10))
  maximize total r, horizon 1
  start a = 1, b = 1, c = 1`;

test("a sliced sheet keeps its first map whole, passes through the start, and is right in every cell", async () => {
  const [sheet] = await atlas(digits(19, 19, 3), { cells: 900 });
  const [a, b, c] = sheet.dimensions.map(({ labels }) => labels.map(Number));
  expect([a.length, b.length, c]).toEqual([20, 20, [1, 3]]);
  expect(sheet.dimensions[2]).toMatchObject({ size: 4, isAxis: false });
  for (const x of a)
    for (const y of b)
      for (const z of c) {
        const digit = (x + y + z) % 10;
        expect(read(sheet, x, y, z, 0)).toMatchObject({ action: String(digit), value: digit });
      }
  expect(firstMap(sheet).title.subtitle.join()).not.toContain("Thinned");
});

test("a thinned map says so itself", async () => {
  const [sheet] = await atlas(digits(6999, 1, 1), { cells: 0 });
  for (const { title } of [firstMap(sheet), valueChart(sheet, firstSelection(sheet))])
    expect(title.subtitle).toContain("Thinned: only 6,000 of the 7,000 values of a are drawn");
});

test("time is an axis beside one state; stops, ties and large numbers show as they are", async () => {
  const [sheet] = await atlas(`
    state n in {1000003, 1000001, 1000002}
    action go in bool
    next n = n
    stop when n == 1000003
    reward r = go * (n == 1000002)
    maximize total r, horizon 3`);
  expect(sheet.axes.map((k) => names(sheet)[k])).toEqual(["time", "n"]);
  expect(sheet.dimensions[0].labels).toEqual(["1000001", "1000002", "1000003"]);
  expect(read(sheet, 1000002, 1)).toMatchObject({ action: "true", value: 2 });
  const { params, datasets } = firstMap(sheet);
  const legend = params.find(({ name }) => name === "colourNames").value;
  const rows = datasets.cells.map(({ colour }) => legend[colour]);
  expect(rows).toEqual(["false", "true", "(the process has ended)"]);
  expect(datasets.ties).toMatchObject([{ y: -0.5, x: -0.5, x2: 2.5 }]);
});

test("fixed weights are solved again for other beliefs, if that is allowed", async () => {
  const [sheet] = await atlas(BANDIT, { solves: 5 });
  expect(names(sheet)).toEqual(["day", "chance that arm is good"]);
  const weights = sheet.dimensions[1].labels;
  expect(weights).toEqual(["0%", "25%", "30%", "50%", "75%", "100%"]);
  for (const weight of weights)
    expect(read(sheet, true, weight).value).toBeCloseTo(
      2 * Math.max(1.5, 0.6 + 0.018 * parseFloat(weight)),
      4,
    );
  expect(["30%", "75%"].map((weight) => read(sheet, true, weight).action)).toEqual([
    "safe",
    "risky",
  ]);
  expect((await atlas(BANDIT))[0].dimensions[1].labels).toEqual(["30%"]);
});

test("three hidden values make a triangle of beliefs", async () => {
  const [sheet] = await atlas(`
    hidden state prize in {left, middle, right}
    action open in {left, middle, right}
    next prize = prize
    reward r = open == prize
    maximize total r, horizon 1
    start prize = left`);
  expect(read(sheet, "20%", "70%", 0)).toMatchObject({ action: "right", value: 0.7 });
  expect(read(sheet, "20%", "20%", 0)).toMatchObject({ action: "left", value: 0.6 });
  expect(read(sheet, "60%", "60%", 0).code).toBe(ABSENT);
});

test("a count that follows from the others is no selector", async () => {
  const [sheet] = await atlas(`
    state n[1..3] in 0..4
    states where sum(n[i] for i in 1..3) == 4
    next n[i in 1..3] = n[i]
    reward r = 100 * n[1] + 10 * n[2] + n[3]
    maximize total r, horizon 1`);
  expect([names(sheet), sheet.implied]).toEqual([["n[1]", "n[2]", "time"], ["n[3]"]]);
  expect(read(sheet, 1, 1, 0).value).toBe(112);
  expect(read(sheet, 3, 2, 0).code).toBe(ABSENT);
});

test("ordered colours grow darker, so that they can be told apart in grey", () => {
  for (const ramp of ["decision", "value"])
    for (const count of [2, 3, 7, 14]) {
      const greys = orderedColours(count, ramp).map((colour) => {
        const [red, green, blue] = colour.match(/\d+/g);
        return 0.3 * red + 0.59 * green + 0.11 * blue;
      });
      for (let k = 1; k < count; k++) expect(greys[k - 1] - greys[k]).toBeGreaterThan(100 / count);
    }
});

test("fitted means are the whole herd's, while raw ones drift up with culling", async () => {
  const { program, model } = await compiled(FADING, { records: true });
  const table = await readTable(new TextEncoder().encode(CULLED), "culled.csv");
  const [only, another] = meansOf(
    program,
    readRecords(table, { program, model }, { by: "animal", time: "age" }),
  );
  expect([only.name, another]).toEqual(["yield", undefined]);
  expect(only.points.map(({ time, raw }) => [time, raw.mean])).toEqual([
    [1, 9],
    [2, 10],
    [3, 9],
  ]);
  for (const { time, fitted } of only.points)
    expect(Math.abs(fitted - (10 - time))).toBeLessThan(0.12);
});

async function courses(text, settings) {
  const { program } = await compiled(text);
  const monitor = new ProgressMonitor();
  const trial = await prepareTrial(
    { manager: program, world: program },
    ["optimal"],
    machine,
    {},
    monitor,
  );
  return coursesOf(program, await simulate(trial, machine, { threads: 1, ...settings }, monitor));
}

test("with durations, paths go by time and rewards add up", async () => {
  const {
    clock,
    times,
    courses: [state, reward],
  } = await courses(
    `state n in 0..1
     next n = 1 - n
     duration = if n == 0 then 1 else 3
     reward r = 1
     maximize average r
     start n = 0`,
    { runs: 3 },
  );
  expect([clock, times.at(-1)]).toEqual(["time", 120]);
  times.forEach((time, k) => {
    const isLong = time % 4 >= 1;
    expect(state.summaries[0][k].mean).toBe(Number(isLong));
    expect(reward.summaries[0][k].mean).toBe(2 * Math.floor(time / 4) + 1 + isLong);
  });
});

test("the bad case of a cost is its high quantile", async () => {
  const { courses: all } = await courses(
    `state n in bool
     next n ~ bernoulli(0.5)
     reward cost = n
     minimize total cost, horizon 2
     start n = true`,
    { runs: 10 },
  );
  expect(all).toMatchObject([{ labels: ["false", "true"] }, { name: "cost", badCase: 0.95 }]);
});

const split = (best) => `
  state a in 0..9
  state b in 0..59
  action pick in {keep, sell}
  next a = a
  next b = b
  reward r = (pick == sell) == (${best})
  maximize total r, discount 0.5`;

test("a map names each region once, inside it, and one of a single colour gives way to a sentence", async () => {
  const [sheet] = await atlas(split("b > 6 * a"));
  const { names } = firstMap(sheet).datasets;
  expect(names.map(({ x, y, text }) => [text, x > 6 * y]).sort()).toEqual([
    ["keep", false],
    ["sell", true],
  ]);
  const [plain] = await atlas(split("true"));
  expect(policyFigures(plain, firstSelection(plain))).toEqual([
    "The best choice of pick is sell, whatever the b and a.",
  ]);
});

test("days become years on a long axis, and a course that never moves gets no chart", async () => {
  const all = await courses(
    `time in "days"
     state n in 0..1
     state sold in bool
     next n = 1 - n
     next sold = false
     duration = if n == 0 then 100 else 265
     reward r "€" = 1
     maximize average r
     start n = 0, sold = false`,
    { runs: 3 },
  );
  const { timeName, times, courses: kept, constants } = varying(all);
  expect([timeName, times.at(-1), constants]).toEqual(["years", 30, ["sold is false"]]);
  expect(kept.map(({ title }) => title)).toEqual(["n", "r (€), added up"]);
});

test("a legend under a narrow map wraps, so that its text need not shrink", async () => {
  const [sheet] = await atlas(`
    state a in 0..30
    state b in 0..30
    action u in 0..0.3 by 0.05
    action v in 0..0.3 by 0.05
    next a = a
    next b = b
    reward r = -(u - a / 100) ^ 2 - (v - b / 100) ^ 2
    maximize total r, discount 0.5`);
  const [map] = policyFigures(sheet, firstSelection(sheet), 366);
  expect(JSON.stringify(map)).toContain('"orient":"bottom","columns":4');
});
