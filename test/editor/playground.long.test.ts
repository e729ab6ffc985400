import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { dirname, extname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { unzipSync } from "fflate";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { downloadOf } from "../../src/editor/playground/download.js";
import { pack, PREFIX, unpack } from "../../src/editor/playground/link.js";
import { pathFrom, projectOf } from "../../src/editor/playground/project.js";
import { describeInBrowser, violationsOn } from "../support/browser.js";
import { MDPC, servePlayground } from "./serve.js";

// Taking is worth `price × worth[rich] / (1 - 0.5)` for each of the `size` plots.
const model = `import "parts/sites.mdp"
param price = 2 within 0..10
param size = 1 within {1, 2, 3}
param twice = 2 * price
state plots in 0..size
action take in bool
next plots = plots
reward gain = take * plots * twice / 2 * worth[rich]
maximize total gain, discount 0.5
start plots = size
`;
// It is worth twice `gain`.
const counter = `param gain = 1 within 0..9\nstate s in {only}\nnext s = s\nreward r = gain
maximize total r, discount 0.5\nstart s = only`;
const folder = mkdtempSync(join(tmpdir(), "mdpc-playground-"));
const inFolder = (name) => join(folder, name);
for (const [name, text] of Object.entries({
  "plots.mdp": model,
  "parts/sites.mdp": 'set Site from "../sites.csv"\nparam worth[Site] from "../sites.csv"\n',
  "sites.csv": "Site,worth\npoor,1\nrich,3\n",
  "private.txt": "private",
  "home/index.html": "mine",
})) {
  mkdirSync(dirname(inFolder(name)), { recursive: true });
  writeFileSync(inFolder(name), text);
}
const mdpc = (...args) =>
  spawnSync(process.execPath, [MDPC, ...args], { cwd: folder, encoding: "utf8" });

let server;
beforeAll(async () => {
  server = await servePlayground(inFolder("plots.mdp"));
});
afterAll(() => {
  server.stop();
  rmSync(folder, { recursive: true });
});

describe("a link", () => {
  const linkOf = (text) => PREFIX + deflateSync(text).toString("base64url");
  const project = { ...projectOf("Moor", "# Größe 🦆"), settings: [["a", 1]] };

  test("holds the whole project", async () =>
    expect(await unpack(await pack(project))).toEqual(project));

  test("that is cut short, of another kind, newer or too large is refused", async () => {
    const whole = await pack(project);
    const odd = [linkOf("null"), linkOf(JSON.stringify({ ...project, files: [1] }))];
    for (const link of [whole.slice(0, -4), `${PREFIX}%%`, PREFIX, ...odd])
      await expect(unpack(link)).rejects.toThrow(/damaged/);
    await expect(unpack(linkOf('{"format": 2}'))).rejects.toThrow(/newer/);
    await expect(unpack(linkOf(" ".repeat(2e7)))).rejects.toThrow(/1 MB/);
    await expect(pack(projectOf("big", " ".repeat(2e6)))).rejects.toThrow(/1 MB/);
  });
});

test.each([
  ["b.mdp", "x/a.mdp", "x/b.mdp"],
  ["..\\..\\b.mdp", "x/a.mdp", "../b.mdp"],
  ["./y/../b.mdp", "../a.mdp", "../b.mdp"],
  ["/data/b.csv", "x/a.mdp", "/data/b.csv"],
])("%s from %s is %s", (name, from, path) => expect(pathFrom(name, from)).toBe(path));

test.each([
  [
    "herd",
    ["../data/a.csv", "b.csv"],
    ["herd/data/a.csv", "herd/model/b.csv", "herd/model/herd.mdp"],
  ],
  ["herd", ["/data/a.csv"], ["herd/elsewhere/data/a.csv", "herd/herd.mdp"]],
  ["..", ["x/../../a.csv"], ["-/a.csv", "-/model/-.mdp"]],
])("the archive of %s with %j has all inside its one folder", (name, paths, entries) => {
  const files = paths.map((path) => [path, btoa(path)]);
  expect(Object.keys(unzipSync(downloadOf(projectOf(name, "", files)).bytes))).toEqual(entries);
});

test("the server gives out only its own files, under its own name", async () => {
  const status = async (path, options = {}) => {
    const [response] = await once(request(server.url, { path, ...options }).end(), "response");
    return response.resume().statusCode;
  };
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(await status("/?x")).toBe(200);
  for (const path of ["/private.txt", "/plots.mdp", "/../bin/mdpc.cjs", "/%2e%2e/mdpc.vsix"])
    expect(await status(path)).toBe(404);
  expect(await status("/", { headers: { host: "localhost.example.org" } })).toBe(403);
  expect(await status("/", { method: "POST" })).toBe(405);
  expect(await (await fetch(`${server.url}playground.json`)).text()).not.toContain(folder);
  expect(mdpc("playground", "--port", new URL(server.url).port).stderr).toMatch(/in use/);
});

test("a folder is written again, but not over other files", () => {
  expect(mdpc("playground", "plots.mdp", "-o", "site").stdout).toMatch(
    /parts\/sites.mdp and sites.csv/,
  );
  expect(mdpc("playground", "-o", "site").status).toBe(0);
  expect(mdpc("playground", "-o", "home").stderr).toMatch(/would be lost/);
  expect(readFileSync(inFolder("home/index.html"), "utf8")).toBe("mine");
});

describeInBrowser("the playground", (open) => {
  let page, errors, requests;
  const poll = (read) => expect.poll(read, { timeout: 60_000 });
  const textOf = (selector) => poll(() => page.locator(selector).allTextContents().then(String));
  const worth = () => textOf(".summary:not(.stale) .worth");
  const follow = async (text, settings = []) =>
    page.goto(server.url + (await pack({ ...projectOf("shared", text), settings })));
  const paste = async (text) => {
    await page.press(".cm-content", "ControlOrMeta+a");
    const clipboardData = await page.evaluateHandle("new DataTransfer()");
    await clipboardData.evaluate((data, text) => data.setData("text/plain", text), text);
    await page
      .locator(".cm-content")
      .evaluate(
        (place, clipboardData) =>
          place.dispatchEvent(new ClipboardEvent("paste", { clipboardData })),
        clipboardData,
      );
  };
  const slide = (name, value) => page.locator(`[type=range][aria-label=${name}]`).fill(value);

  test("solves a model with its imports and tables, and follows its sliders", async () => {
    ({ page, errors, requests } = await open(server.url));
    expect(await page.evaluate("[crossOriginIsolated, typeof SharedArrayBuffer]")).toEqual([
      false,
      "undefined",
    ]);
    await worth().toBe("12");
    await textOf(".big").toMatch(/take/i);
    await slide("price", "5");
    await worth().toBe("30");
    expect(await page.inputValue("[aria-label=twice]")).toBe("10");
    await slide("size", "2");
    await worth().toBe("90");
    await textOf(".paths:not(.stale)").toContain("gain in each step is 45");
  });

  test("lists errors, applies a fix, and lets an edited default win", async () => {
    await paste(model.replace("price = 2", "price <- 1"));
    await textOf("#problems").toMatch(/^Line 2 error/);
    expect(await page.locator(".policy.stale").count()).toBe(1);
    expect(await page.isVisible("#frozen")).toBe(true);
    await page.click("#problems .fix");
    await worth().toBe("18");
  });

  test("a reload brings back no slider that an edit has reset", async () => {
    await page.reload();
    await worth().toBe("18");
  });

  test("a solve that ends leaves alone the field that is being typed in", async () => {
    const field = page.locator("[aria-label=twice]");
    await field.selectText();
    await page.keyboard.type("2");
    // This moves the slider and leaves the focus, as if its solve had taken until now.
    await page.locator("[type=range][aria-label=price]").evaluate((slider) => {
      slider.value = 3;
      slider.dispatchEvent(new Event("input"));
    });
    await worth().toBe("54");
    await page.locator("#resume").dispatchEvent("click");
    await worth().toBe("54");
    await page.keyboard.type("50\n");
    await worth().toBe("2,250");
    await page.click("#reset");
    await slide("size", "2");
    await worth().toBe("18");
  });

  test("a draft follows a table that has changed, and says so", async () => {
    writeFileSync(inFolder("sites.csv"), "Site,worth\npoor,1\nrich,4\n");
    await page.reload();
    await worth().toBe("24");
    await textOf("#notice").toMatch(/^sites.csv has changed/);
    await page.click("#notice button");
    await worth().toBe("18");
    writeFileSync(inFolder("sites.csv"), "Site,worth\npoor,1\nrich,3\n");
  });

  test("a download holds the imports and tables, and the command solves it", async () => {
    const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
    expect(download.suggestedFilename()).toBe("plots.zip");
    for (const [name, bytes] of Object.entries(unzipSync(readFileSync(await download.path())))) {
      mkdirSync(dirname(inFolder(name)), { recursive: true });
      writeFileSync(inFolder(name), bytes);
    }
    expect(JSON.parse(mdpc("solve", "plots/plots.mdp", "--json").stdout).value).toBeCloseTo(6, 4);
  });

  test("a link carries the files and sliders, and a draft outlives it", async () => {
    await page.click("#share");
    const link = await page.inputValue("#notice input");
    await page.selectOption("#menu", "std:fire");
    await textOf(".cm-content").toContain("state abundance");
    await page.goto(link);
    await worth().toBe("18");
    await paste("# Another");
    await page.reload();
    await textOf(".cm-content").toBe("# Another");
    await page.goto(link.slice(0, -9));
    await textOf("#notice").toMatch(/damaged/);
    await textOf(".cm-content").toBe("# Another");
    await page.selectOption(
      "#menu",
      await page.locator("[label='Your drafts'] option").last().getAttribute("value"),
    );
    await textOf(".cm-content").toContain("price = 1");
  });

  test("a link's names and comments stay text", async () => {
    const markup = "<img src=x onerror=alert(1)>";
    const text = `set S from "t.csv"\n# ${markup}\nparam p = 1 within 0..2\n# ${markup}\nstate s in S
action a in S\nnext s = a\nreward r = p * (s != a)\nmaximize average r\nstart s = plain`;
    const files = [["t.csv", btoa(`S\nplain\n${markup}\n`)]];
    await page.goto(server.url + (await pack(projectOf(markup, text, files))));
    for (const place of ["#menu", "#sliders", ".maps svg", ".paths:not(.stale)"])
      await textOf(place).toContain(markup);
    expect(await page.locator("img:not(.cm-widgetBuffer)").count()).toBe(0);
  });

  test("endless work can be stopped, or just left for another model", async () => {
    const endless =
      "state n in 0..9\nnext n = mod(n + 1, 10)\nreward r = n\nmaximize total r, horizon 1e10";
    await follow(endless);
    await textOf("#status").not.toMatch(/Checking|^$/);
    await page.click("#stop");
    await poll(() => page.workers().length).toBe(0);
    await page.click("#resume");
    await textOf("#status").not.toMatch(/Checking|^$/);
    await follow(endless.replace("1e10", "3\nstart n = 1"));
    await worth().toBe("6");
  });

  test("the factored engine gives the command's value, and nothing came from elsewhere", async () => {
    await follow('import "std:mallard"', [["goal", 7]]);
    const { value } = JSON.parse(mdpc("solve", "std:mallard", "--set", "goal=7", "--json").stdout);
    await worth().toBe(`${(1e6 * value.toPrecision(4)).toLocaleString("en")} ducks a year`);
    expect(requests.some((url) => url.includes("wabt"))).toBe(true);
    expect(requests.filter((url) => !url.startsWith(server.url))).toEqual([]);
    expect(errors).toEqual([]);
  });

  test("a reload keeps the sliders of a model that is no draft, and of a link", async () => {
    await follow(counter, [["gain", 2]]);
    await slide("gain", "3");
    await page.reload();
    await worth().toBe("6");
    await page.selectOption("#menu", "own");
    await slide("price", "5");
    await page.reload();
    await worth().toBe("30");
  });

  test("Open takes a model, and later the table that it lacks", async () => {
    const text = `set S from "data/t.csv"\nparam w[S] from "data/t.csv"\n${counter.replace("= gain", "= w[a]")}`;
    const choose = (name, own) =>
      page.setInputFiles("#picker", { name, mimeType: "text/plain", buffer: Buffer.from(own) });
    await choose("moor.mdp", text);
    await textOf("#problems").toContain("does not have data/t.csv. Press Open");
    await choose("t.csv", "S;w\r\na;3,5\r\n");
    await worth().toBe("7");
  });

  test("New, typing, a fix, Rename and Help work by keyboard, and axe finds no fault", async () => {
    const reach = async (selector, key = "Tab") => {
      const isThere = () => page.locator(selector).evaluate((own) => own.matches(":focus"));
      for (let presses = 0; !(await isThere()); presses++) {
        expect(presses, selector).toBeLessThan(40);
        await page.keyboard.press(key);
      }
    };
    const press = (selector, key) => reach(selector, key).then(() => page.keyboard.press("Enter"));
    await press("#new");
    await textOf(".paths:not(.stale)").toContain("weed");
    await reach("[type=range][aria-label=damage]");
    await page.keyboard.press("ArrowRight");
    expect(await page.inputValue("[type=number][aria-label=damage]")).toBe("41");

    await page.setViewportSize({ width: 390, height: 500 });
    await reach(".cm-content");
    await page.keyboard.type("policy never {\ntreatment = wat\n}\n");
    await textOf("#problems").toMatch(/^Line 2 error: `?wat.*Did you mean wait\?Write wait$/);
    const { y, height } = await page.locator("#problems").boundingBox();
    expect([y > 0, y + height <= 500]).toEqual([true, true]);
    await press("#problems .fix");
    await textOf(".paths:not(.stale)").toContain("never");
    await textOf(".cm-line").toMatch(/^policy never {, {2}treatment = wait,},#/);
    expect(await violationsOn(page)).toEqual([]);

    await page.setViewportSize({ width: 1100, height: 900 });
    page.once("dialog", (dialog) => dialog.accept("Weeds"));
    await press("#rename", "Shift+Tab");
    await textOf("#menu :checked").toMatch(/^Weeds \(draft/);
    await press("#help");
    expect(await violationsOn(page)).toEqual([]);
    await page.keyboard.press("Escape");
    expect(await page.isVisible("#guide")).toBe(false);
  });

  test("a new visit comes back to the last draft, or offers it beside the page's own model", async () => {
    const visit = () => page.evaluate("sessionStorage.clear()").then(() => page.reload());
    await visit();
    await textOf("#notice").toContain("Your last draft was Weeds.");
    await page.selectOption(
      "#menu",
      await page.getAttribute("[label='Your drafts'] option:last-child", "value"),
    );
    await visit();
    await textOf("#notice").toContain("This is your draft of plots.");
    await textOf(".cm-content").toContain("price = 1");
  });

  test("with storage full or refused, the page works and says that the draft is not kept", async () => {
    const filled = () => {
      for (let size = 2 ** 23, k = 0; size >= 1; k++)
        try {
          localStorage.setItem(`x${k}`, "x".repeat(size));
        } catch {
          size /= 2;
        }
    };
    const refused = () => {
      for (const name of ["localStorage", "sessionStorage"])
        Object.defineProperty(globalThis, name, {
          get() {
            throw new DOMException("Access is denied.", "SecurityError");
          },
        });
    };
    page.on("dialog", (dialog) => dialog.accept());
    for (const spoil of [() => page.evaluate(filled), () => page.addInitScript(refused)]) {
      await spoil();
      await page.reload();
      await page.click("#new");
      await paste(counter);
      await worth().toBe("2");
      await textOf("#notice").toContain("cannot keep your draft");
    }
    expect(errors).toEqual([]);
  });

  test("a written folder works under a sub-path of a plain host, with a constraint too", async () => {
    const constrained = `state s in {only}\naction a in bool\nnext s = s\nreward r = a\nreward cost = a
maximize total r, discount 0.5\nsubject to total cost <= 0.5, discount 0.5\nstart s = only`;
    writeFileSync(inFolder("limit.mdp"), constrained);
    mdpc("playground", "limit.mdp", "-o", "deep/down");
    const types = {
      ".js": "text/javascript",
      ".css": "text/css",
      ".html": "text/html",
      ".wasm": "application/wasm",
    };
    const host = createServer(({ url }, response) =>
      existsSync(inFolder(url))
        ? response
            .setHeader("Content-Type", types[extname(url)] ?? "text/plain")
            .end(readFileSync(inFolder(url)))
        : response.writeHead(404).end(),
    );
    await once(host.listen(0, "127.0.0.1"), "listening");
    try {
      await page.goto(`http://127.0.0.1:${host.address().port}/deep/down/index.html`);
      await worth().toBe("0.5");
      await textOf(".summary").toMatch(
        /at most 0.5. Under this policy it is 0.5.*0.6 instead of 0.5 would gain up to 0.1/,
      );
      expect(errors).toEqual([]);
    } finally {
      host.close().closeAllConnections();
    }
  });
});
