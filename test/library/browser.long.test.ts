// A compiled module and `compile`, bundled with no settings and run in a page.
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { build as esbuild } from "esbuild";
import { build as vite } from "vite";
import { afterAll, beforeAll, expect, test } from "vitest";
import { folder, root } from "../model/support.js";
import { describeInBrowser } from "../support/browser.js";

const LIMITED = `state s in 0..1\naction a in bool\nrandom z ~ normal(mean: 0, sd: 1)\nnext s = s
reward r = a * (z > 0)\nreward c = a\nmaximize total r, horizon 1\nsubject to total c <= 0.5\nstart s = 0`;

const page = (name) =>
  `<link rel="icon" href="data:,"><script type="module" src="./${name}.js"></script>`;
const here = folder({
  "package.json": '{"type": "module"}',
  "module.html": page("module"),
  "module.js": `import fire from "./fire.mjs";
    globalThis.found = fire.solve().then(({ value }) => [value]);`,
  "all.html": page("all"),
  "all.js": `import fire from "./fire.mjs";
    import { compile, solve } from "mdpc";
    globalThis.found = (async () => [
      (await fire.solve({ engine: "factored" })).value,
      (await solve("std:fire")).value,
      (await fire.simulate({ runs: 20 })).policies[0].rewards.extant.mean,
      (await (await compile(${JSON.stringify(LIMITED)})).model.solve()).value,
    ])();`,
});

describeInBrowser("in a browser", (open) => {
  let simulated;
  const sent = [];
  const server = createServer((request, response) => {
    const [, isolation, path] = /^\/(\w+)\/(.*)/.exec(request.url);
    if (!existsSync(here.path(path))) return response.writeHead(404).end();
    sent.push(readFileSync(here.path(path)));
    response.writeHead(200, {
      "content-type": path.endsWith(".js") ? "text/javascript" : "text/html",
      ...(isolation === "isolated" && {
        "cross-origin-opener-policy": "same-origin",
        "cross-origin-embedder-policy": "require-corp",
      }),
    });
    response.end(sent.at(-1));
  });

  beforeAll(async () => {
    mkdirSync(here.path("node_modules"));
    symlinkSync(root, here.path("node_modules/mdpc"), "junction");
    await here.mdpc("compile std:fire -o fire.mjs");
    simulated = (await here.json("simulate std:fire --runs 20")).policies[0].rewards.extant.mean;
    await esbuild({
      entryPoints: [here.path("all.js")],
      bundle: true,
      outdir: here.path("esbuild"),
    });
    here.write("esbuild/all.html", page("all"));
    for (const name of ["module", "all"]) {
      const build = {
        outDir: `vite-${name}`,
        rolldownOptions: { input: here.path(`${name}.html`) },
      };
      await vite({ root: here.path("."), base: "./", configFile: false, logLevel: "error", build });
    }
    await once(server.listen(0, "127.0.0.1"), "listening");
  });
  afterAll(() => void server.close());

  async function found(path) {
    const { page, errors } = await open(`http://127.0.0.1:${server.address().port}/${path}`);
    const values = await page.evaluate("globalThis.found");
    expect([errors, await page.evaluate("crossOriginIsolated")]).toEqual([
      [],
      path.startsWith("isolated"),
    ]);
    await page.close();
    return values;
  }

  test("the fire model loads under 150 kB gzipped", async () => {
    expect(await found("plain/vite-module/module.html")).toEqual([expect.closeTo(20.82385, 4)]);
    expect(sent.reduce((sum, bytes) => sum + gzipSync(bytes).length, 0)).toBeLessThan(150e3);
  });

  test.each(["plain/esbuild", "isolated/esbuild", "plain/vite-all"])(
    "%s gives the command's numbers",
    async (site) =>
      expect(await found(`${site}/all.html`)).toEqual(
        [20.82385, 20.82385, simulated, 0.25].map((value) => expect.closeTo(value, 4)),
      ),
  );
});
