import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { expect, test } from "vitest";
import { column, fault, select, workbook } from "./support.js";

test("finds the sheet and the header", async () => {
  const bytes = workbook({
    Notes: [["About"]],
    Empty: [],
    Sows: [["Herd 7"], [], ["Sow", "w", "kept"], [17, 1.234, true, "thin"], [], ["B", "2,5", 0]],
  });
  const table = await select(bytes, ["sow", "w", "kept"]);
  const rows = [0, 1].map((row) => [
    table.line(row),
    table.text(row, "sow"),
    table.number(row, "w"),
    table.boolean(row, "kept"),
  ]);
  expect(rows).toEqual([
    [4, "17", 1.234, true],
    [6, "B", 2.5, false],
  ]);
});

test("several sheets with the columns are an error", async () => {
  const bytes = workbook({
    Old: [["w"], [1]],
    New: [
      ["w", "x"],
      [2, 3],
    ],
  });
  expect(await fault(column(bytes, "w"))).toMatch("The sheets `Old` and `New`");
  expect(await column(bytes, "x")).toEqual([3]);
});

test.each([
  [' t="e"><f>1/0</f><v>#DIV/0!</v></c>', "`#DIV/0!` in column `w` is a spreadsheet error"],
  [' s="1"><v>45323</v></c>', "`2024-02-01` in column `w` is a date"],
  ["><f>1+1</f></c>", "The cell in column `w` is a formula that was never calculated"],
  ["><f>1+1</f><v/></c>", "The cell in column `w` is a formula that was never calculated"],
  [' t="str"><f>1+1</f></c>', "The cell in column `w` is a formula that was never calculated"],
])("does not take %s for a missing value", async (xml, message) => {
  const bytes = workbook({
    A: [
      ["x", "w"],
      [1, { xml }],
    ],
  });
  expect(await fault(column(bytes, "w"))).toMatch(`table 2: Sheet \`A\`: ${message}`);
  expect(await column(bytes, "x")).toEqual([1]);
});

test("formulas give their saved results", async () => {
  const cells = ["><f>1+1</f><v>2</v></c>", ' t="str"><f>""</f><v></v></c>'];
  const bytes = workbook({ A: [["x", "w"], ...cells.map((xml) => [1, { xml }])] });
  expect(await column(bytes, "w")).toEqual([2, undefined]);
});

test("merged cells are an error where they are used", async () => {
  const merges = '<mergeCells><mergeCell ref="A2:A3"/></mergeCells>';
  const bytes = workbook(
    {
      A: [
        ["sow", "w"],
        ["A", 1],
        [null, 2],
      ],
    },
    merges,
  );
  expect(await fault(column(bytes, "sow", "text"))).toMatch(/^table 3: .*merged/);
  expect(await column(bytes, "w")).toEqual([1, 2]);
});

test.each([
  [Uint8Array.of(0xd0, 0xcf, 0x11, 0xe0, 0), "has a password, or is in the old .xls format"],
  [zipSync({ "content.xml": strToU8("<a/>") }), "OpenDocument"],
  [zipSync({ "a.csv": strToU8("w") }), "not an .xlsx workbook"],
  [workbook({ A: [["w"]] }).slice(0, 300), "damaged"],
])("names other files: %#", async (bytes, message) => {
  expect(await fault(select(bytes, ["w"]))).toMatch(message);
});

test("limits", async () => {
  const far = workbook({ A: [["w"]] }, '<c r="XFD1048576"><v>1</v></c>');
  expect(await fault(select(far, ["w"]))).toMatch(/^limit -: .*30,000,000 cells/);
  const large = Buffer.from(zipSync({ "a.xml": new Uint8Array(10) }, { level: 0 }));
  const unpackedSizeField = large.indexOf("PK\x01\x02") + 24;
  large.writeUInt32LE(300e6, unpackedSizeField);
  expect(await fault(select(large, ["w"]))).toMatch(/^limit -: .*when unpacked/);
});

test("a merged range is noticed when only its first cell was saved", async () => {
  const merges = '<mergeCells><mergeCell ref="B2:B3"/></mergeCells>';
  const bytes = workbook({ A: [["x", "w"], [1, 5], [2]] }, merges);
  expect(await fault(column(bytes, "w"))).toMatch(/^table 2: .*merged/);
});

test("a result of 0 counts only once the workbook has been calculated", async () => {
  const sheets = { A: [["w"], [{ xml: "><f>A9</f><v>0</v></c>" }]] };
  expect(await column(workbook(sheets), "w")).toEqual([0]);
  const pending = workbook(sheets, "", '<calcPr fullCalcOnLoad="1"/>');
  expect(await fault(column(pending, "w"))).toMatch("never calculated");
});

function edited(bytes, changes) {
  const parts = unzipSync(bytes);
  for (const [name, change] of Object.entries(changes))
    parts[name] = strToU8(change(strFromU8(parts[name])));
  return zipSync(parts);
}

test.each([
  ["yyyymmdd", true],
  ["ddmmyy", true],
  ["[$-406]dmmm", true],
  ["hhmm", true],
  ["yyyy&quot;Q&quot;", true],
  ["0.0&quot; days&quot;", false],
  ["0.00E+00", false],
  ["General\\m", false],
  ["#,##0_);[Red](#,##0)", false],
])("the format %s is a date: %s", async (code, isDate) => {
  const bytes = edited(workbook({ A: [["w"], [{ xml: ' s="1"><v>45323</v></c>' }]] }), {
    "xl/styles.xml": (xml) =>
      xml
        .replace('"14"', '"164"')
        .replace("<cellXfs>", `<numFmts><numFmt numFmtId="164" formatCode="${code}"/></numFmts>$&`),
  });
  if (isDate) expect(await fault(column(bytes, "w"))).toMatch("is a date");
  else expect(await column(bytes, "w")).toEqual([45323]);
});

test.each([
  "><v>NaN</v></c>",
  "><v>Infinity</v></c>",
  ' t="d"><v>12:30:00</v></c>',
  ' t="b"><v>NA</v></c>',
])("the odd cell %s matters only where it is used", async (xml) => {
  const bytes = workbook({ A: [["w"], [2]], B: [["v"], [{ xml }]] });
  expect(await column(bytes, "w")).toEqual([2]);
  expect(await fault(column(bytes, "v"))).toMatch(/^table 2: .*no value that can be read/);
});

test("charts, far-off cells on other sheets and cells without addresses do no harm", async () => {
  const bytes = edited(
    workbook({
      Chart: [],
      Far: [["v"]],
      A: [
        ["x", "w"],
        [1, 2],
      ],
    }),
    {
      "xl/_rels/workbook.xml.rels": (xml) => xml.replace('/worksheet"', '/chartsheet"'),
      "xl/worksheets/s1.xml": (xml) =>
        xml.replace("</sheetData>", '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>$&'),
      "xl/worksheets/s2.xml": (xml) => xml.replace(/ r="\w+"/g, ""),
    },
  );
  expect(await column(bytes, "w")).toEqual([2]);
  expect(await fault(column(bytes, "v"))).toMatch(/^limit/);
});
