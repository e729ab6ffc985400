// The report as one file, which may load nothing and run only its own script.
import { toBase64 } from "@exodus/bytes/base64.js";
import { gzipSync, strToU8 } from "fflate";
import { fileNameOf } from "../../base/values/path.js";
import { Figures } from "../figures.js";
import { type Content, list, Markup, markup } from "../html.js";
import { CHART_STYLE, PAGE_STYLE } from "../style.js";
import { accuracyContent } from "./accuracy.js";
import { policyContent } from "./policy.js";
import type { Findings } from "../../tasks/report/findings.js";
import { outcomesContent, pathContents } from "./futures.js";
import { limitsContent } from "./limits.js";
import { modelContent } from "./model.js";
import { rulesContent } from "./rules.js";
import { VERSION } from "../../base/values/version.js";
import { summaryContent } from "./summary.js";

function sectionsOf(found: Findings, figures: Figures): [title: string, content: Content][] {
  const { program, simulated, extras } = found;
  const [paths, beliefs] = pathContents(found, figures);
  const isComparison = (simulated?.simulation.policies.length ?? 0) > 1;
  const sections: [string, Content][] = [
    [program.actions.length > 0 ? "The policy" : "The value", policyContent(found, figures)],
    ["Simple rules", rulesContent(found)],
    ["The limits and their price", limitsContent(found, figures)],
    [
      isComparison ? "Policies side by side" : "What it may come to",
      outcomesContent(found, figures),
    ],
    ["What may happen", paths],
    ["How beliefs may move", beliefs],
    ["Checks", accuracyContent(found)],
    ["The model", modelContent(found)],
    ["Left out", list(extras.leftOut.map(({ part, why }) => `${part}. ${why}`))],
  ];
  return sections.filter(([, content]) => content);
}

/** As a content security policy names the one script or style that it allows. */
async function allowed(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return `'sha256-${toBase64(new Uint8Array(digest))}'`;
}

/** `script` draws the charts when the page is opened. */
export async function pageOf(found: Findings, script: string): Promise<string> {
  const { model, simulated } = found;
  const figures = new Figures();
  const sections = sectionsOf(found, figures);
  const summary = summaryContent(found);
  const name = fileNameOf(model.path).replace(/^std:|\.mdp$/g, "");
  const style = PAGE_STYLE + CHART_STYLE;
  const charts = gzipSync(strToU8(JSON.stringify(figures.all)), { mtime: 0 });
  const policy = `default-src 'none'; script-src ${await allowed(script)}; style-src ${await allowed(style)}; base-uri 'none'; form-action 'none'`;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${new Markup(policy)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Report on ${name}</title>
<style>${new Markup(style)}</style>
</head>
<body aria-busy="true">
<header><h1>Report on ${name}</h1>${model.description && markup`<p>${model.description}</p>`}</header>
<main>
${summary}
<noscript><p class="warning">The charts need JavaScript. Open this file in a web browser to see them.</p></noscript>
<nav aria-label="Sections">${sections.map(([title], k) => markup`<a href="#part-${k}">${title}</a>`)}</nav>
${sections.map(([title, content], k) => markup`<section id="part-${k}"><h2>${title}</h2>\n${content}</section>\n`)}
</main>
<footer>Made by mdpc ${VERSION} from ${fileNameOf(model.path)}${simulated && `, with seed ${simulated.simulation.seed}`}.</footer>
<script id="figures" type="application/gzip">${toBase64(charts)}</script>
<script>${new Markup(script)}</script>
</body>
</html>
`.text;
}
