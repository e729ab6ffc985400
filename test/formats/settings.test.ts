import { expect, test } from "vitest";
import { readSettings } from "../../src/formats/settings.js";
import { bytesOf, fault, workbook } from "./support.js";

const LAYOUTS = new Map([
  ["price", []],
  ["milk", ["Lactation"]],
  ["move", ["Site", "Site2"]],
]);
const read = (content: string | Uint8Array, path = "params") =>
  readSettings(bytesOf(content), path, async () => LAYOUTS);

test("JSON", async () => {
  const text =
    '\ufeff{\r\n"rate[open]": 0.2,\r\n"move": [[1, "0.5"]],\r\n"r": {"a": true, "b": "low"}}';
  expect(await read(text)).toEqual([
    { name: "rate[open]", value: 0.2, line: 2 },
    { name: "move", value: [[1, 0.5]], line: 3 },
    { name: "r", value: { a: true, b: "low" }, line: 4 },
  ]);
});

test("a table", async () => {
  expect(await read("Parameter;Value;se\nstay;0,4;1\nburn;TRUE;\nmode;fast;\nn;1;\n")).toEqual([
    { name: "stay", value: 0.4, line: 2 },
    { name: "burn", value: true, line: 3 },
    { name: "mode", value: "fast", line: 4 },
    { name: "n", value: 1, line: 5 },
  ]);
});

const HERD = { price: 2.5, "milk[1]": 10, "milk[2]": 20 };

test.each([
  ['"","Lactation","milk","price"\n"1",1,10,2.5\n"2",2,20,2.5\n', HERD],
  ["Herd 7\n\nlactation;Milk;price;note\n1;10;2,5;\n2;20;2,5;dry\n", HERD],
  ['[{"Lactation":1,"milk":10,"price":2.5},{"Lactation":2,"milk":20,"price":2.5}]', HERD],
  ['{"Lactation":[1,2],"milk":[10,20],"price":[2.5]}', HERD],
  ['{"price":[2.5],"milk":[{"Lactation":1,"milk":10},{"Lactation":2,"milk":20}]}', HERD],
  ['"Lactation" "milk" "price"\n"1" 1 10 2.5\n"2" 2 20 2.5\n', HERD],
  ['[{"name":"price","value":[2.5]}]', { price: 2.5 }],
  ['"","x"\n"price",2.5\n"milk",4\n', { price: 2.5, milk: 4 }],
  ['"","milk"\n"first",10\n"later",20\n', { "milk[first]": 10, "milk[later]": 20 }],
  ['[{"milk":10,"_row":"a"},{"milk":20,"_row":"b"}]', { "milk[a]": 10, "milk[b]": 20 }],
  ["price,milk\n2.5,4\n", { price: 2.5, milk: 4 }],
  ['Site,Site2,move\n"a, b",c,1\n', { 'move["a, b",c]': 1 }],
])("a data frame or named vector: %j", async (text, values) => {
  const settings = await read(text);
  expect(Object.fromEntries(settings.map(({ name, value }) => [name, value]))).toEqual(values);
});

test("a workbook", async () => {
  const bytes = workbook({
    A: [["year", "value"]],
    B: [
      ["name", "value"],
      ["burn", false],
    ],
  });
  expect(await read(bytes)).toEqual([{ name: "burn", value: false, line: 2 }]);
});

test.each([
  ['{"a": 1,\n"b": 0,5}', /^table 2: This is not valid JSON/],
  ['{"a": 1,\n"b": ', /^table 2: This is not valid JSON/],
  ['{"a": 1,\n"a": 2}', /^table 2: `a` is given twice: here and on line 1/],
  ['{"a": {"x": 1, "x": 2}}', /^table 1: `x` is given twice/],
  ['{"a": [1, null]}', /^table 1: `a` has no value/],
  ['{"a": 1e999}', /^table 1: `a` is too large/],
  ["[1]", /^table 1: The file must hold one object/],
  ["", /^table -: The file is empty/],
])("refuses the JSON %j", async (text, message) => {
  expect(await fault(read(text, "p.json"))).toMatch(message);
});

test.each([
  ["name,value\na,1\na,2\n", /^table 3: `a` is given twice: here and on line 2/],
  ["name,value\na,\n", /^table 2: `a` has no value/],
  ["name,value\n", /has no rows/],
  ['name,value\na,"1\n', /quotation mark/],
  ['name;value\na;"1\nb;2\n', /quotation mark/],
  ["name,value\n,1\n", /^table 2: .*nothing in column `name`/],
  ["name,value\na,#REF!\n", /^table 2: .*spreadsheet error/],
  ["name;value\na;1.234\n", /^table 2: .*could mean/],
  ["key,value\na,1\n", /Its columns are `key` and `value`/],
  ["Lactation,milk,prise\n1,10,2\n", /`prise` sets nothing. Did you mean `price`/],
  ["Lactation,milk,Price (EUR)\n1,10,2\n", /Did you mean `price`/],
  ["Lactation,milk,price\n1,10,2\n2,20,3\n", /^table 3: `price` is given twice/],
  ['"","milk"\n"1",10\n"2",20\n', /needs a column `Lactation`/],
  ["milk\n10\n20\n", /needs a column `Lactation`/],
  ["Lactation,milk\n1,NA\n", /`milk\[1\]` has no value/],
])("refuses the table %j", async (text, message) => {
  expect(await fault(read(text))).toMatch(message);
});
