// The parts of the playground that need no browser.
import { strToU8, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { downloadOf } from "../../dist/editor/playground/download.js";
import { opened } from "../../dist/editor/playground/files.js";
import { changedFiles, projectOf } from "../../dist/editor/playground/project.js";
import { withoutCommands } from "../../dist/editor/playground/worker/wording.js";
import { Workbench } from "../../dist/editor/playground/worker/workbench.js";
import { ProgressMonitor } from "../../dist/runtime/context/progress.js";
import { MURKY } from "../report/support.js";

const encoded = (files) => Object.entries(files).map(([path, text]) => [path, btoa(text)]);
const benchOf = (text, files = {}) =>
  new Workbench({ project: projectOf("own", text, encoded(files)), standards: { fire: "" } });
const checked = (text, files) => benchOf(text, files).check(new ProgressMonitor());
const REST = "\nstate s in 0..1\nnext s = s\nreward r = s\nmaximize average r\n";

test("the model's own parameters come first, and a comment serves the lines under it", async () => {
  const text = `# The model.\n\nimport "more.mdp"\n# Prices.\nparam a "€" = 1 # A head.\nparam b[1..2] = 2
# Risks.\nparam c = 3\nparam d[1..25] = 0\n\nparam e = 4${REST}`;
  const { groups } = await checked(text, { "more.mdp": "\n# Theirs.\nparam z = 0" });
  expect(
    groups.map((own) => [own.file, own.comment, own.controls.map(({ name }) => name), own.tooMany]),
  ).toEqual([
    [undefined, "Prices.", ["a", "b[1]", "b[2]"], []],
    [undefined, "Risks.", ["c"], ["d"]],
    [undefined, undefined, ["e"], []],
    ["more.mdp", "Theirs.", ["z"], []],
  ]);
  expect(groups[0].controls[0]).toMatchObject({ unit: "€", remark: "A head." });
});

test.each([
  ["param theta1 = 1\nlet x = theta1 + theta2", "theta2", "theta1"],
  ["param cat = 1\nparam cut = 1\nlet x = cot", "cot", "cat"],
  ['import "std:fier"', "fier", "fire"],
  ["# allow unusd\nparam p = 1", "unusd", "unused"],
  ["parm p = 1", "parm", "param"],
  ["action a in {wait, burn}\nlet x = a == brun", "brun", "burn"],
  ["set S = {east, west}\nparam p[S] = {east: 1, wost: 2}", "wost", "west"],
])("the guess in %j has a button", async (lines, slip, meant) => {
  const text = lines + REST;
  const { findings } = await checked(text);
  const [{ start, end, text: put }] = findings.find(({ message }) => /Did you mean/.test(message))
    .fixes[0].edits;
  expect([text.slice(start, end), put]).toEqual([slip, meant]);
});

test("a learner with no likelihood is simulated with its beliefs held", async () => {
  const [bench, monitor] = [benchOf(MURKY), new ProgressMonitor()];
  await bench.check(monitor);
  await bench.solve([], monitor);
  expect((await bench.simulate(monitor)).notes.join()).toContain("Beliefs stay as they are");
});

const VAST = `state x[1..9] in 0..99\nnext x[i in 1..9] ~ binomial(size: 99, prob: x[i] / 200 + x[1] / 200)
action a in bool\nreward r = a * sum(x[i] for i in 1..9)\nmaximize average r`;

test("a model that is too large to solve still follows its own policies", async () => {
  const bench = benchOf(`${VAST}\nstart x[1..9] = 9\npolicy always { a = true }`);
  const { summary } = await bench.solve([], new ProgressMonitor());
  expect(summary.now[0].situation).toMatch(/too large.*its own policies/);
  expect((await bench.simulate(new ProgressMonitor())).courses.policies).toEqual(["always"]);
});

test("no message sends the reader to a terminal", async () => {
  const bench = benchOf(VAST);
  const message = await bench
    .solve([], new ProgressMonitor())
    .catch((thrown) => bench.explain(thrown));
  expect(message).toMatch(/too large[^]*Download/);
  expect(
    withoutCommands("It is 0.5. Ask with `--at`, or not.\n`mdpc search` helps. Add `start`."),
  ).toBe("It is 0.5. Add `start`.");
});

describe("Open", () => {
  const present = projectOf("present", 'set S from "data/s.csv"');
  const open = (files) =>
    opened(
      new Map(Object.entries(files).map(([name, own]) => [name, own.buffer ? own : strToU8(own)])),
      present,
    );

  test("finds the model among the files, and gives each the path that it is read by", () =>
    expect(
      open({ "b.mdp": 'set S from "../t.csv"', "a.mdp": '\ufeffimport "x/b.mdp"', "t.csv": "S" }),
    ).toMatchObject({
      name: "a",
      files: encoded({ "x/b.mdp": 'set S from "../t.csv"', "t.csv": "S" }),
    }));

  test("takes a download back", () => {
    const text = 'set S from "../a/t.csv"\nset T from "b/t.csv"';
    const project = projectOf("herd", text, encoded({ "../a/t.csv": "1", "b/t.csv": "2" }));
    expect(open({ "herd.zip": downloadOf(project).bytes })).toMatchObject(project);
  });

  test("adds a table to the model that is open", () =>
    expect(open({ "s.csv": "S" })).toEqual(encoded({ "data/s.csv": "S" })));

  test.each([
    [{ "a.mdp": "", "b.mdp": "" }, /each a model/],
    [{ "notes.docx": "" }, /does not read notes.docx/],
    [{ "a.zip": "PK" }, /damaged/],
    [{ "a.zip": zipSync({ "t.csv": strToU8("S") }) }, /no model/],
    [{ "a.mdp": 'import "x/a.mdp"' }, /cannot tell apart/],
    [{ "a.mdp": 'set S from "x/t.csv"\nset T from "y/t.csv"', "t.csv": "" }, /cannot tell apart/],
  ])("refuses choice %#", (files, message) => expect(() => open(files)).toThrow(message));
});

test("a renamed draft still follows its model's tables", () => {
  const own = projectOf("herd", "", encoded({ "t.csv": "new" }));
  const draft = { ...projectOf("mine", "", encoded({ "t.csv": "old" })), origin: "herd" };
  expect(changedFiles(draft, own)).toEqual(own.files);
});
