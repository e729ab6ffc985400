// The output that pages show is what the built command prints. To refresh the `console` blocks:
//   MDPC_TESTS=all npx vitest run test/docs --update
// That writes out in full an excerpt that no longer holds; shorten it again by hand.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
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

function isSameLine(shown: string, printed: string): boolean {
  const [a, b] = [shown, printed].map((line) => line.trim().split(/ +/));
  const isNear = (word: string, k: number) =>
    word === b[k] || (word.includes(".") && Math.abs(Number(b[k]) / Number(word) - 1) < 0.01);
  return a.length === b.length && a.every(isNear);
}

/** In an excerpt, `…` stands for any lines, and decimals need only be right to 1%. */
function isExcerpt([first, ...rest]: string[], printed: string[]): boolean {
  if (first === undefined) return printed.length === 0;
  if (first === "…")
    return rest.length === 0 || printed.some((_, k) => isExcerpt(rest, printed.slice(k)));
  return printed.length > 0 && isSameLine(first, printed[0]) && isExcerpt(rest, printed.slice(1));
}

const pages = ["docs", "examples"]
  .flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}`))
  .filter((page) => page.endsWith(".md") && readFileSync(page, "utf8").includes("```console"));

test.each(pages)("%s shows real output", async (page) => {
  const folder = mkdtempSync(join(tmpdir(), "mdpc-docs-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync("examples", folder, { recursive: true });
  let blocks = 0;
  const rerun = readFileSync(page, "utf8").replace(
    /^```console\n\$ mdpc (.*)\n([^]*?)^```$/gm,
    (block, line: string, text: string) => {
      blocks++;
      const [shown, printed] = [text.trimEnd().split("\n"), outputOf(line, folder)];
      return shown.includes("…") && isExcerpt(shown, printed.split("\n"))
        ? block
        : ["```console", `$ mdpc ${line}`, printed, "```"].join("\n");
    },
  );
  expect(blocks).toBeGreaterThan(0);
  await expect(rerun).toMatchFileSnapshot(resolve(page));
});

test.each(["README.md", "mallard.md", "survey.md", "sows.md"])(
  "examples/%s quotes real models",
  (name) => {
    const page = readFileSync(join("examples", name), "utf8");
    const sections = page.split(/^## /m).filter((section) => section.includes("```mdp"));
    expect(sections).not.toEqual([]);
    for (const section of sections) {
      const model = readFileSync(join("examples", /\]\((\S+\.mdp)\)/.exec(section)![1]), "utf8");
      for (const [, quoted] of section.matchAll(/^```mdp\n([^]*?)^```$/gm))
        for (const line of quoted.split("\n")) expect(model).toContain(line);
    }
  },
);

test("the README shows the fire model's real output", () => {
  const value = outputOf("solve std:fire").split("\n").at(-1);
  expect(readFileSync("README.md", "utf8")).toContain(`\n${value}\n`);
});
