// Draws the parser's rules as railroad diagrams, in one page that needs nothing else.

import type { ModelParser } from "../../src/compiler/syntax/model-parser.js";
import { documentedRules, ruleName, type Production } from "./grammar-files.js";

/** A drawing whose track enters at (0, 0) and leaves at (width, 0). Nothing rises above a box. */
interface Figure {
  width: number;
  /** How far below the track its lowest branch runs. */
  drop: number;
  svg: string;
}

const ROW = 32;
const BEND = 20;
const EMPTY: Figure = { width: 0, drop: 0, svg: "" };

function placed({ svg }: Figure, x: number, y: number): string {
  return svg && (x || y) ? `<g transform="translate(${x} ${y})">${svg}</g>` : svg;
}

function box(text: string, radius: number): Figure {
  const width = 8 * text.length + 18;
  const label = `<text x="${width / 2}" y="4">${text.replace("<", "&lt;")}</text>`;
  return {
    width,
    drop: 0,
    svg: `<rect y="-11" width="${width}" height="22" rx="${radius}"/>${label}`,
  };
}

function sequence(figures: Figure[]): Figure {
  return figures.reduce((left, right) => ({
    width: left.width + 12 + right.width,
    drop: Math.max(left.drop, right.drop),
    svg: `${left.svg}<path d="M${left.width} 0h12"/>${placed(right, left.width + 12, 0)}`,
  }));
}

function branches(figures: Figure[]): Figure {
  const width = Math.max(...figures.map((figure) => figure.width)) + 2 * BEND;
  let svg = "";
  let y = 0;
  for (const figure of figures) {
    const after = `M${BEND + figure.width} ${y}`;
    const track =
      y === 0
        ? `M0 0h${BEND}${after}H${width}`
        : `M0 0q10 0 10 10V${y - 10}q0 10 10 10${after}H${width - BEND}q10 0 10-10V10q0-10 10-10`;
    svg += `<path d="${track}"/>${placed(figure, BEND, y)}`;
    y += figure.drop + ROW;
  }
  return { width, drop: y - ROW, svg };
}

function loop(figure: Figure): Figure {
  const drop = figure.drop + 22;
  const back = `q10 0 10 10V${drop - 10}q0 10-10 10H${BEND}q-10 0-10-10V10q0-10 10-10`;
  const end = BEND + figure.width;
  const svg = `<path d="M0 0h${BEND}M${end} 0h${BEND}M${end} 0${back}"/>${placed(figure, BEND, 0)}`;
  return { width: end + BEND, drop, svg };
}

function draw({ type, name, definition = [] }: Production): Figure {
  if (type === "Terminal") return box(name.replaceAll('"', ""), 11);
  if (type === "NonTerminal") {
    const figure = box(ruleName(name), 0);
    return { ...figure, svg: `<a href="#${ruleName(name)}">${figure.svg}</a>` };
  }
  const parts = definition.map(draw);
  if (type === "Alternation") return branches(parts);
  if (type === "Option") return branches([EMPTY, sequence(parts)]);
  if (type === "Repetition") return branches([EMPTY, loop(sequence(parts))]);
  return type === "RepetitionMandatory" ? loop(sequence(parts)) : sequence(parts);
}

function section(rule: Production): string {
  const figure = sequence([EMPTY, draw(rule), EMPTY]);
  const name = ruleName(rule.name);
  const size = `width="${figure.width}" height="${figure.drop + ROW}"`;
  return `<h2 id="${name}">${name}</h2>\n<svg ${size}>${placed(figure, 0, ROW / 2)}</svg>\n`;
}

export function railroad(parser: ModelParser): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>The grammar of .mdp files</title>
<style>
body { font-family: sans-serif; margin: 2em }
h2 { font-size: 1em }
path { fill: none; stroke: #333 }
rect { fill: #e3f1e0; stroke: #333 }
a rect { fill: #fff }
text { font: 13px monospace; text-anchor: middle }
</style>
<h1>The grammar of .mdp files</h1>
<p>Read each diagram from left to right. A square box links to its own diagram.</p>
${documentedRules(parser).map(section).join("")}</html>
`;
}
