import { type Content, markup } from "./html.js";
import type { Sheet } from "./sheet.js";
import type { Shown } from "./theme.js";

export type Figure = { specs: Shown[] } | { sheets: Sheet[] };

/** What the page's script is to draw, and the places for it. */
export class Figures {
  readonly all: Figure[] = [];

  place(figure: Figure): Content {
    return markup`<div data-figure="${this.all.push(figure) - 1}"></div>\n`;
  }
}
