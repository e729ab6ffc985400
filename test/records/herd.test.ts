// Records as farms keep them, from the raw file to the present herd's list.
import { readFileSync } from "node:fs";
import readExcelFile from "read-excel-file/node";
import { describe, expect, test } from "vitest";
import { fit, rank, update } from "../../src/index.js";
import { folder } from "../model/support.js";
import { herdText, OPTIONS, TRUTH } from "./simulated-herd.js";

/** A cow's `form` follows her yields. She may die, which like culling brings a heifer. */
const COW = `
  state lactation in 1..4
  state form in grid -10..10 by 0.5
  state lame in bool
  action fate in {keep, cull}
  random dies ~ bernoulli(0.1)
  observe yield ~ normal(mean: 20 + form, sd: 3)
  let renewed = fate == cull or dies
  next lactation = if renewed then 1 else min(lactation + 1, 4)
  next form = if renewed then 0 else 0.5 * form + 0.25 * (yield - 20)
  next lame ~ bernoulli(0.1 * lactation)
  reward profit = 20 + form - 2 * lactation - 5 * lame - 8 * renewed
  maximize total profit, discount 0.8
  start lactation = 1, form = 0, lame = false`;

const HERD = `Cow;Farm;Calving date;Lactation No;Yield;Lame
Ada;North;30/01/2021;1;28;no
Ada;North;02/03/2022;2;12;no
Ada;North;11/04/2023;3;;no
Bea;South;05/06/2019;1;20;no
Cat;South;01/05/2022;3;24;no
Cat;South;03/05/2023;4;24;no
Cat;South;04/06/2024;5;;yes
`;

async function ranked(options = {}, text = HERD, model = COW) {
  const { path } = folder({ "herd.csv": text, "here.csv": "Stock list\n\ncow\nbea\nDot\n" });
  const files = Object.fromEntries(
    ["present", "out"].flatMap((key) => (options[key] ? [[key, path(options[key])]] : [])),
  );
  const given = {
    data: path("herd.csv"),
    by: "Cow",
    time: "Lactation No",
    threads: 1,
    asDiscretised: true,
  };
  const result = await rank({ text: model }, { ...given, ...options, ...files });
  return {
    ...result,
    ...files,
    of: Object.fromEntries(result.ranking.map((one) => [one.name, one])),
  };
}
const namesIn = async (...args) => (await ranked(...args)).ranking.map(({ name }) => name).sort();

describe("what the equations determine", () => {
  test("comes from her own records, and from usual values where they have gaps", async () => {
    const { of } = await ranked();
    expect(of.Ada).toMatchObject({ state: { lactation: 3, form: 0.5 * 2 - 2 }, note: undefined });
    expect(of.Bea.state.form).toBe(0);
    expect(of.Cat.state.form).toBeCloseTo(0.5 * 1 + 1, 9);
    expect(of.Cat.note).toBe(
      "lactation 5 counts as 4; `form` from usual values, where her records have gaps",
    );
  });

  test("leaves out what is a matter of chance", async () => {
    const withoutLame = HERD.replace(/;(Lame|yes|no)$/gm, "");
    await expect(ranked({}, withoutLame)).rejects.toThrow("There is no column for `lame`");
  });

  test("serves `fit` too, as does the decision to keep a cow who has a later record", async () => {
    const text = COW.replace(/normal.*/, "poisson(level * (1 + form / 20))").replace(
      "state lactation",
      "param level = 20\nparam memory = 0.5\n$&",
    );
    const data = { cow: [1, 1, 1], lactation: [1, 2, 3], yield: [28, 12, NaN], lame: [0, 0, 1] };
    const fitted = (model, estimate) =>
      fit({ text: model }, { data, by: "cow", time: "lactation", estimate, threads: 1 });
    const { estimates, diagnostics } = await fitted(text, "level");
    // Her form is 0 and then 2.
    expect(estimates.level.value).toBeCloseTo((28 + 12) / (1 + 1.1), 3);
    expect(diagnostics).toEqual([]);
    await expect(fitted(text.replace("0.5 * form", "memory * form"), "memory")).rejects.toThrow(
      "it has no `form`",
    );
  });

  test("is the Kalman estimate in the sow model, through its stages", async () => {
    const data = [16, 9, 14].map((litter, k) => ({ sow: "a", parity: k + 1, litter }));
    const given = { data, by: "sow", time: "parity", threads: 1, asDiscretised: true };
    const at = { stage: "suckling", method: "insemination", diseased: false };
    const [{ state }] = (await rank("std:sow", { ...given, at })).ranking;
    const { beliefs } = await update("std:litter-size", {
      ...given,
      data: data.slice(0, 2),
      asDiscretised: undefined,
    });
    const mean = Object.entries(beliefs.effect).reduce(
      (sum, [value, weight]) => sum + value * weight,
      0,
    );
    expect(state.potential).toBeCloseTo(mean, 2);
  });
});

describe("an unusual animal", () => {
  test("that the model cannot hold is listed last, with the reason", async () => {
    const { ranking, diagnostics } = await ranked(
      {},
      HERD,
      COW.replace("min(lactation + 1, 4)", "lactation + 1").replace(
        "action fate in {keep, cull}",
        "$&\nrequire lactation < 4 or fate == cull",
      ),
    );
    expect(ranking.at(-1)).toMatchObject({
      name: "Cat",
      action: null,
      note: expect.stringMatching(/line 8.*Lactation No.*5/),
    });
    expect(diagnostics.at(-1).message).toContain("Cat is set aside");
  });

  test("has her whole reason, though its heading has a full stop", async () => {
    const text = HERD.replace("Lactation No", "No. Lactation").replace(";1;20;", ";0;20;");
    const { of } = await ranked({ time: "No. Lactation" }, text);
    expect(of.Bea.note).toBe("line 5: In column No. Lactation, `0` is not in 1..4.");
  });

  test("is set aside by `fit`, unless there are many", async () => {
    const text =
      "param p = 0.5 within 0..1\nobserve born ~ choice(1..9)\nobserve reared ~ binomial(size: born, prob: p)";
    const litters = (...reared) => reared.map((count, sow) => ({ sow, born: 4, reared: count }));
    const fitted = (data) => fit({ text }, { data, by: "sow", estimate: "p", threads: 1 });
    const { estimates, diagnostics } = await fitted(litters(3, 3, 7, 2, 4, 3));
    expect(estimates.p.value).toBeCloseTo(0.75, 4);
    expect(diagnostics.map(({ message }) => message)).toEqual([
      expect.stringContaining("2 is set aside"),
    ]);
    await expect(fitted(litters(3, 8, 7, 9, 4, 3))).rejects.toThrow(/give this row/);
  });
});

describe("choosing", () => {
  test.each([
    [{ where: "farm == south" }, ["Bea", "Cat"]],
    [{ where: "Farm in {North, East} or Yield > 22" }, ["Ada", "Cat"]],
    [{ last: "Calving date >= 2023-04-11" }, ["Ada", "Cat"]],
    [{ last: '"Calving date" < "12 Apr 2023" and Yield != NA' }, ["Bea"]],
    [{ last: "calving_date > 20230411" }, ["Cat"]],
    [{ present: "here.csv" }, ["Bea", "Dot"]],
  ])("by %j", async (options, names) => expect(await namesIn(options)).toEqual(names));

  test("warns of a word that its column never has", async () => {
    const { diagnostics } = await ranked({ last: "Farm in {north, Suoth}" });
    expect(diagnostics.at(-1).message).toBe(
      "No row has `Suoth` in column Farm. Did you mean `South`?",
    );
  });

  test.each(["$3-$2-$1", "$2/$1/$3", "$1.$2.$3 08:30", "$3$2$1"])(
    "dates may be written %s",
    async (form) => {
      const text = HERD.replace(/(\d\d)\/(\d\d)\/(\d{4})/g, form);
      expect(await namesIn({ last: "Calving date > 2023-04-30" }, text)).toEqual(["Cat"]);
    },
  );

  test.each([
    [{ last: "Calving date > 01/02/2023" }, HERD, "could mean 2023-02-01 or 2023-01-02"],
    [
      { last: "Calving date > 2023-01-01" },
      HERD.replace("30/01", "03/01"),
      "no other date settles it",
    ],
    [
      { last: "Calving date > 2023-01-01" },
      HERD.replace("05/06", "05/26"),
      "cannot have the day first",
    ],
    [{ last: "Calving date > 2023" }, HERD, "holds dates"],
    [{ where: "Farm > North" }, HERD, "numbers or dates"],
    [{ where: "Farm" }, HERD, "compares headings with values"],
    [{ where: "Barn == 3" }, HERD, "Barn"],
    [{ where: "Farm == West" }, HERD, "No row"],
  ])("%j is refused", (options, text, message) =>
    expect(ranked(options, text)).rejects.toThrow(message),
  );
});

test("unused columns reach every output, as text", async () => {
  const text = HERD.replaceAll("North", "=1+1<b>");
  const { of, out: csv } = await ranked({ out: "list.csv" }, text);
  expect(of.Ada.columns).toEqual({ Farm: "=1+1<b>", "Calving date": "11/04/2023" });
  expect(readFileSync(csv, "utf8")).toContain(",'=1+1<b>,11/04/2023\n");
  const page = readFileSync((await ranked({ out: "list.html" }, text)).out, "utf8");
  expect(page).toContain(">=1+1&#60;b&#62;</td>");
  const [{ data }] = await readExcelFile(
    (await ranked({ out: "list.xlsx" }, text.replace("04/06", "24/06"))).out,
  );
  expect(data.find(([, name]) => name === "Ada").slice(-2)).toEqual([
    "=1+1<b>",
    new Date("2023-04-11"),
  ]);
});

test("all four traits of a herd are recovered, in spite of voluntary culling", async () => {
  const { json } = folder({ "herd.csv": herdText(6000, 3) });
  const { estimates } = await json(
    `fit std:herd-records --data herd.csv ${OPTIONS} --estimate ${Object.keys(TRUTH)}`,
  );
  const scores = Object.entries(TRUTH).map(
    ([name, truth]) => (estimates[name].value - truth) / estimates[name].se,
  );
  expect(Math.max(...scores.map(Math.abs))).toBeLessThan(3);
  // This is the 99% point of chi-square with 15 degrees of freedom.
  expect(scores.reduce((sum, score) => sum + score ** 2, 0)).toBeLessThan(30.6);
});

test.each([
  ["Dot;South;01/05/2022;1;?;no\n", "is not a number"],
  ["Dot;South;01/05/2022;;20;no\n", "no place in time"],
  ["Dot;South;01/05/2022;1;20;no\nDot;South;01/05/2022;1;21;no\n", "a second row"],
])("the slip in %j leaves only that cow unranked", async (rows, reason) => {
  const { ranking, of } = await ranked({}, HERD + rows);
  expect(ranking.slice(0, -1)).toEqual((await ranked()).ranking);
  expect(of.Dot).toMatchObject({ action: null, note: expect.stringContaining(reason) });
});
