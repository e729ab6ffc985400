import { describe, expect, test } from "vitest";
import { workbook } from "../formats/support.js";
import { folder, rowsOf } from "../model/support.js";
import { csv, expectRefused, near } from "./support.js";

const heading = ["sow", "parity", "litter"];
// With a gap, an empty cell, and a sow first seen at parity 4.
const litters = [
  ["poor", 1, 8],
  ["poor", 2, 7],
  ["poor", 4, 8],
  ["good", 1, 16],
  ["good", 2, null],
  ["good", 3, 19],
  ["=late", 4, 15],
  ["=late", 5, 14],
];
const clean = csv([heading, ...litters]);
const messy = `\ufeffHerd 7;;\r\n;;\r\nSOW;Parity ;Born Alive\r\n${csv(litters.toReversed(), ";")
  .replace(";7", ";7,0")
  .replace("\n", "\n;;\n\n")
  .replaceAll("\n", "\r\n")}\r\n`;
const KEYS = "--by sow --time parity";

async function cullList(name, content, params, ...mapping) {
  const { mdpc, read } = folder({ [name]: content });
  const results = [
    await mdpc(
      `fit std:litter-size --data ${name} ${KEYS} --estimate theta1 --out ${params}`,
      ...mapping,
    ),
    await mdpc(
      `update std:litter-size --data ${name} ${KEYS} --params ${params} --out sows.csv`,
      ...mapping,
    ),
    await mdpc(
      `rank std:sow --params ${params} --data sows.csv ${KEYS} --column potential=effect --out list.csv`,
      "--at",
      "stage=suckling,method=insemination,diseased=false",
    ),
  ];
  for (const { status, stderr } of results) expect(status, stderr).toBe(0);
  return { list: rowsOf(read("list.csv")), sows: rowsOf(read("sows.csv")) };
}

describe.concurrent("litter records", () => {
  test("three commands give the cull list, the same from a messy file", async () => {
    const [{ list, sows }, other] = await Promise.all([
      cullList("f.csv", clean, "herd.csv"),
      cullList("f.csv", messy, "herd.json", "--column", "litter=Born Alive"),
    ]);
    expect(list).toMatchObject([
      { sow: "poor", parity: "4", litter: "8", fate: "cull", potential: sows[2].effect },
      { sow: "'=late", parity: "5", fate: "keep" },
      { sow: "good", parity: "3", fate: "keep" },
    ]);
    expect(other.list.map(({ sow, retention }) => [sow, +retention])).toEqual(
      list.map(({ sow, retention }) => [sow, near(+retention, 3)]),
    );
  });

  const updated = (name, content) =>
    folder({ [name]: content }).json(`update std:litter-size --data ${name} ${KEYS}`);

  test("a workbook gives what its CSV does", async () => {
    const book = workbook({ Litters: [["Herd 7"], [], heading, ...litters] });
    const [text, sheet] = await Promise.all([updated("f.csv", clean), updated("f.xlsx", book)]);
    expect(text.units).toHaveLength(3);
    expect(sheet).toEqual(text);
  });

  test.each([
    ["poor,2,9", "duplicate", /second row of poor with parity 2, on line 3/],
    ["poor,5,many", "table", /many.*litter/],
    ["poor,,9", "table", /parity is empty/],
  ])("the row %s sets that sow aside, by its line", async (row, code, message) => {
    const { status, units, diagnostics } = await updated("f.csv", `${clean}\n${row}`);
    expect([status, units.length]).toEqual([0, 2]);
    expect(diagnostics).toMatchObject([
      { code, line: 10, message: expect.stringMatching(message) },
    ]);
  });

  test.each([
    [",5,9", "table", /sow is empty/],
    ["Poor,5,9", "table", /letter case/],
  ])("the row %s is refused by its line", async (row, code, message) => {
    expectRefused(await updated("f.csv", `${clean}\n${row}`), code, 10, message);
  });

  test("a litter that the model cannot give sets only that sow aside", async () => {
    const { units, diagnostics } = await updated("f.csv", `${clean}\npoor,5,900`);
    expect(units.map(({ name }) => name)).not.toContain("poor");
    expect(diagnostics).toMatchObject([
      { severity: "warning", line: 10, message: expect.stringContaining("poor is set aside") },
    ]);
  });

  test.each(["update", "fit --estimate tau"])(
    "%s sees that --by or --time is forgotten",
    async (command) => {
      const result = await folder({ "f.csv": clean }).json(
        `${command} std:litter-size --data f.csv`,
      );
      expectRefused(result, "ruled-out", 4, /parity = 3, but this row has 4.*--by.*--time/);
    },
  );

  test("a column without values is warned of", async () => {
    const { diagnostics } = await updated("f.csv", "sow,parity,litter\na,1,\na,2,");
    expect(diagnostics).toMatchObject([{ message: expect.stringContaining("`litter` is empty") }]);
  });

  test("a heading that is not known says how to map it", async () => {
    expectRefused(await updated("f.csv", messy), "table", 0, /--column "litter=/);
  });
});
