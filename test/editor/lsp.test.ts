import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startEditor } from "./client.js";

const lake = `import "parts/biology.mdp"
# Fish in the lake, in *tonnes*.
state stock in grid 0..capacity by 2
action quota in {low, high}
let caught = if quota == high then 2 else 1
next stock = grown(stock) - caught
reward landed = min(caught, stock)
maximize total landed, discount 0.9
start stock = 4
`;
const biology = "param capacity = 10\r\nlet grown(n) = n + 0.5 * n * (1 - n / capacity)\r\n";
const files = {
  "lake.mdp": lake,
  "parts/biology.mdp": biology,
  "other/pond.mdp": 'import "../parts/biology.mdp"\nlet room = capacity\n',
  "burning.mdp": 'import "std:fire"\npolicy never { treatment = wait }\n',
};
let editor;
beforeAll(async () => {
  editor = await startEditor(files);
});
afterAll(async () => expect(await editor.quit()).toBe(0));

const errors = async (name) => (await editor.diagnostics(name)).filter((d) => d.severity === 1);
const range = (line, from, to) => ({
  start: { line, character: from },
  end: { line, character: to },
});

describe("diagnostics", () => {
  test("only the last of several quick changes is checked", async () => {
    editor.type("lake.mdp", "state");
    editor.type("lake.mdp", "state stock in");
    editor.type("lake.mdp", lake.replace("- caught", "- cought"));
    expect(await errors("lake.mdp")).toMatchObject([
      { code: "unknown-name", range: range(5, 28, 34) },
    ]);
    expect(editor.published.map(({ version }) => version)).toEqual([3]);
    editor.type("lake.mdp", lake.replace("grid ", ""));
    expect((await errors("lake.mdp"))[0].message).toMatch(/This happens at stock = /);
    editor.type("lake.mdp");
    expect(await errors("lake.mdp")).toEqual([]);
  });

  test("an import's unsaved text counts, and its errors show at the import", async () => {
    editor.type("parts/biology.mdp", biology.replace("0.5", "rate"));
    expect(await errors("lake.mdp")).toMatchObject([
      {
        range: range(0, 7, 26),
        message: expect.stringMatching(/^In biology.mdp, line 2: `rate` is not declared/),
        relatedInformation: [
          { location: { uri: editor.uriOf("parts/biology.mdp"), range: range(1, 19, 19) } },
        ],
      },
    ]);
    editor.close("parts/biology.mdp");
    expect(await errors("lake.mdp")).toEqual([]);
  });

  test("a table that appears or changes on disk is read again", async () => {
    editor.type("table.mdp", 'set Site = {a, b}\nparam area[Site] from "areas.csv"\n');
    expect(await errors("table.mdp")).toMatchObject([{ code: "file" }]);
    editor.save("areas.csv", "Site,area\na,1\nc,2\n");
    expect(await errors("table.mdp")).toMatchObject([
      { range: range(1, 22, 33), message: expect.stringMatching(/^In areas.csv, line 3/) },
    ]);
    editor.close("table.mdp");
  });

  test("a huge model holds up neither requests nor the next check", async () => {
    const states = "state a in 0..40000\nstate b in 0..40000\nstates where mod(a * b, 9973) == 1";
    editor.type("huge.mdp", `${states}\nnext a = a\nnext b = b`);
    await new Promise((resume) => setTimeout(resume, 400));
    expect(await editor.ask("definition", "huge.mdp", "a * b")).toHaveLength(1);
    editor.type("huge.mdp", "state a in");
    expect(await errors("huge.mdp")).toHaveLength(1);
    expect(editor.published.filter(({ uri }) => uri.endsWith("huge.mdp"))).toMatchObject([
      { version: 2 },
    ]);
    editor.close("huge.mdp");
  });
});

test("a quick fix mends the text, and is not offered for a newer one", async () => {
  editor.type("fix.mdp", "# 🦆\r\nparam a <- 1\r\n");
  const [{ range }] = await editor.diagnostics("fix.mdp");
  const fixes = () =>
    editor.ask("codeAction", "fix.mdp", "", { range, context: { diagnostics: [] } });
  const [{ edit }] = await fixes();
  expect(editor.edited("fix.mdp", edit.changes[editor.uriOf("fix.mdp")])).toBe(
    "# 🦆\r\nparam a = 1\r\n",
  );
  editor.type("fix.mdp", "\n\nparam a = 1");
  expect(await fixes()).toEqual([]);
  editor.close("fix.mdp");
});

test("a lint can be allowed, also inside a stage", async () => {
  const text =
    "stage s {\n  # Why.\n  let spare = 1\n  reward r = 1\n  goto s\n}\nmaximize average r\nstart s\n";
  editor.type("lint.mdp", text);
  const [{ range, code, severity }] = await editor.diagnostics("lint.mdp");
  expect([code, severity]).toEqual(["unused", 2]);
  const fixes = await editor.ask("codeAction", "lint.mdp", "", {
    range,
    context: { diagnostics: [] },
  });
  const allowed = editor.edited("lint.mdp", fixes.at(-1).edit.changes[editor.uriOf("lint.mdp")]);
  expect(allowed).toBe(text.replace("  let", "  # allow unused\n  let"));
  editor.type("lint.mdp", allowed);
  expect(await editor.diagnostics("lint.mdp")).toEqual([]);
  editor.close("lint.mdp");
});

test("hover gives the declaration, its comment as text, and its values", async () => {
  const { contents } = await editor.ask("hover", "lake.mdp", "stock) - caught");
  expect(contents.value).toBe(
    "```mdp\nstate stock in grid 0..capacity by 2\n```\n\n" +
      "Fish in the lake\\, in \\*tonnes\\*\\.\n\n6 grid points\\: 0\\.\\.10 by 2\\.",
  );
  expect(await editor.ask("hover", "lake.mdp", "0.9")).toBeNull();
});

test("completion replaces the word that is being typed", async () => {
  editor.type("lake.mdp", `${lake}let spare = max(cap`);
  const items = await editor.ask("completion", "lake.mdp", "max(cap|");
  expect(items.find(({ label }) => label === "capacity")).toMatchObject({
    detail: "param capacity = 10",
    textEdit: { range: range(9, 16, 19) },
  });
  editor.type("lake.mdp");
});

test("definitions and references cross imports", async () => {
  const uri = editor.uriOf("parts/biology.mdp");
  expect(await editor.ask("definition", "lake.mdp", "grown")).toEqual([
    { uri, range: range(1, 4, 9) },
  ]);
  expect(await editor.ask("definition", "lake.mdp", "parts/")).toMatchObject([{ uri }]);
  expect(await editor.ask("references", "lake.mdp", "capacity")).toHaveLength(4);
  editor.type("burning.mdp");
  const [standard] = await editor.ask("definition", "burning.mdp", "wait");
  const lines = readFileSync(new URL(standard.uri), "utf8").split(/\r?\n/);
  expect(lines[standard.range.start.line].slice(standard.range.start.character)).toMatch(/^wait, /);
});

test("rename reaches every model in the folder that shares the name", async () => {
  const { changes } = await editor.ask("rename", "lake.mdp", "capacity", { newName: "größe" });
  for (const name of ["lake.mdp", "parts/biology.mdp", "other/pond.mdp"])
    expect(editor.edited(name, changes[editor.uriOf(name)])).toBe(
      files[name].replaceAll("capacity", "größe"),
    );
  await expect(editor.ask("rename", "lake.mdp", "capacity", { newName: "room" })).rejects.toThrow(
    /already has a meaning on line 2 of .*pond.mdp/,
  );
  await expect(editor.ask("prepareRename", "burning.mdp", "wait")).rejects.toThrow(
    /standard model/,
  );
});

test("formatting leaves alone what does not parse", async () => {
  const options = { tabSize: 8, insertSpaces: false };
  editor.type("tidy.mdp", "param   a=1 # one\n");
  const edits = await editor.ask("formatting", "tidy.mdp", "", { options });
  expect(editor.edited("tidy.mdp", edits)).toBe("param a = 1 # one\n");
  editor.type("tidy.mdp", "param   a=");
  expect(await editor.ask("formatting", "tidy.mdp", "", { options })).toBeNull();
});

test.skipIf(process.platform === "win32")(
  "a root and documents whose URIs name a host",
  async () => {
    const remote = await startEditor(files, "lab.example");
    remote.type("lake.mdp", lake.replace("min(caught", "min(cought"));
    const found = await remote.diagnostics("lake.mdp");
    expect(found.filter(({ severity }) => severity === 1)).toMatchObject([
      { code: "unknown-name" },
    ]);
    expect(await remote.quit()).toBe(0);
  },
);
