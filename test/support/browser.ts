// Without Chromium the tests of pages are skipped, and say so.
import axe from "axe-core";
import { afterAll, beforeAll, describe } from "vitest";
import { chromiumPath, launchBrowser, openPage } from "./browser-launch.js";

/** A `describe` whose tests share a browser. `tests` is given `open(url, options)`, as `openPage`. */
export function describeInBrowser(name, tests) {
  if (!chromiumPath)
    process.stderr.write(`Skipped "${name}": no Chromium on PATH or in MDPC_CHROMIUM.\n`);
  describe.skipIf(!chromiumPath)(name, () => {
    let browser;
    beforeAll(async () => void (browser = await launchBrowser()), 60_000);
    afterAll(() => browser?.close(), 60_000);
    tests((url, options) => openPage(browser, url, options));
  });
}

/** What axe finds wrong with a page as it stands, each fault with its first place. */
export async function violationsOn(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}
