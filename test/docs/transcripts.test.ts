// The output that pages show is what the built command prints. To refresh the `console` blocks:
//   npx vitest run test/docs --update
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

function outputOf(line: string, cwd?: string): string {
  const args = line.match(/"[^"]*"|\S+/g)!.map((word) => word.replaceAll('"', ""));
  const { stdout, stderr } = spawnSync(process.execPath, [resolve("dist/bin/mdpc.cjs"), ...args], {
    cwd,
    encoding: "utf8",
  });
  // Progress lines appear only on a slow machine.
  const messages = stderr.replace(/^.* \(\d+ s\)\n/gm, "");
  return (stdout + messages).replace(/ +$/gm, "").trimEnd();
}

test("the tutorial shows real output", async () => {
  const page = "examples/README.md";
  const folder = mkdtempSync(join(tmpdir(), "mdpc-docs-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync("examples", folder, { recursive: true });
  let blocks = 0;
  const rerun = readFileSync(page, "utf8").replace(
    /^```console\n\$ mdpc (.*)\n[^]*?^```$/gm,
    (_, line: string) => {
      blocks++;
      return ["```console", `$ mdpc ${line}`, outputOf(line, folder), "```"].join("\n");
    },
  );
  expect(blocks).toBeGreaterThan(0);
  await expect(rerun).toMatchFileSnapshot(resolve(page));
});

test("the tutorial quotes its own files", () => {
  const page = readFileSync("examples/README.md", "utf8");
  const sections = page.split(/^## /m).filter((section) => section.includes("```mdp"));
  expect(sections).not.toEqual([]);
  for (const section of sections) {
    const model = readFileSync(join("examples", /\]\((\S+\.mdp)\)/.exec(section)![1]), "utf8");
    for (const [, quoted] of section.matchAll(/^```mdp\n([^]*?)^```$/gm))
      for (const line of quoted.split("\n")) expect(model).toContain(line);
  }
});

test("the README shows the fire model's real output", () => {
  expect(readFileSync("README.md", "utf8")).toContain(`\n${outputOf("solve std:fire")}\n\`\`\``);
});
