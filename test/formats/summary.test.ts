import { expect, test } from "vitest";
import { fault, select } from "./support.js";

/** Rows are parted by `/`, below a header as wide as the first of them. */
async function check(rows, separator = ",") {
  const headings = rows
    .split("/")[0]
    .split(separator)
    .map((_, k) => `c${k}`);
  const cells = await select(`${headings.join(separator)}\n${rows.replaceAll("/", "\n")}`, ["c0"]);
  cells.refuseSummaryRow();
  return cells.rowCount;
}

test.each([
  ["n,0.65,1250.5,wet/s,0.4,300,dry/e,0.125,2400,old/Average,0.39,1316.8,", 5, "means"],
  ["n,0.65,1250.5/s,0.4,300/e,0.125,2400/Keskiarvo,0.39,1316.8", 5, "means"],
  ["n,0.65,1250.5/s,0.4,300/e,0.125,2400/Whole estate,0.31,3950.5", 5, "totals"],
  ["a,10/b,20/c,30/Everything,60", 5, "totals"],
  ["a,12/b,19/c,40/Typical,23.67", 5, "means"],
  ["a,0.15/b,0.9/c,0.31/Typical,0.45", 5, "means"],
  ["p1,2/p2,9/p3,4/usual,5", 5, "means"],
  ["a,1/b,3/mean,2", 4, "means"],
  ["a,1/b,2/I alt,3", 4, "totals"],
  ["1,14,3/2,9,5/3,12,2/,35,10", 5, "totals"],
  ["a,12.5/b,19.1/c,40.3/Mean,23.97/SD,14.53", 5, "means"],
  ["a,112.5/b,19.1/c,40.3/合計,171.9/平均,57.3", 5, "totals"],
  ["north,12/south,7/both,19", 4, "totals"],
  ["north,10,1/south,20,3/east,40,6/herd,31,10", 5, "totals"],
  ["n1,12/n2,7/North total,19/s1,3/s2,8/South total,11", 4, "totals"],
  ["Total,22/north,12/south,7/east,3", 2, "totals"],
])("%s has a summary", async (rows, line, kind) => {
  expect(await fault(check(rows))).toMatch(new RegExp(`^table ${line}: .*row of ${kind}`));
});

test("a summary may have decimal commas", async () => {
  expect(await fault(check("a;1,25/b;2,5/c;0,125/Alt;3,875", ";"))).toMatch("row of totals");
});

test.each([
  "a,1/b,2/c,3",
  "a,10,100/b,20,200/c,30,300",
  "a,5,0/b,5,0/c,5,0/d,5,0",
  "low,100/high,300/medium,200",
  "a,0.1/b,0.15/c,0.25/d,0.5",
  "a,0/b,7/c,7",
  "poor,1/good,9/average,4",
  "2001,40/2002,60/2003,80/2004,60",
  "1,3/2,4/3,5/4,12",
  "A,1/B,2/C,4/D,7",
  "plot 1,2/plot 2,7/plot 3,4/plot 4,13",
  "none,0/partial,3/total closure,8/seasonal,2",
  "Average,2/poor,1/good,3",
])("%s holds only records", async (rows) => {
  expect(await check(rows)).toBe(rows.split("/").length);
});

test("a table must have rows", async () => {
  expect(await fault(select("Title\nx,w\n,\n", ["w"]))).toMatch(/^table 2: The table has no rows/);
});
