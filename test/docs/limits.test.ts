import { readFileSync } from "node:fs";
import { format } from "prettier";
import { expect, test } from "vitest";
import { TASKS, UNSUPPORTED } from "../../src/runtime/mdp/supports.js";

test("docs/limits.md lists every refusal", async () => {
  const order = Object.keys(TASKS);
  const rows = UNSUPPORTED.toSorted((a, b) => order.indexOf(a.tasks[0]) - order.indexOf(b.tasks[0]))
    .filter(({ code }) => code !== "missing")
    .map(
      ({ tasks, subject, reason }) =>
        `| ${tasks.map((task) => TASKS[task]).join("; ")} | ${subject} | ${reason} |`,
    );
  const table = ["| Task | With | Reason |", "| - | - | - |", ...rows].join("\n");
  const page = readFileSync("docs/limits.md", "utf8").replace(
    /(?<=-->)[^]*(?=<!--)/,
    `\n\n${table}\n\n`,
  );
  await expect(await format(page, { parser: "markdown" })).toMatchFileSnapshot(
    "../../docs/limits.md",
  );
});
