import { element } from "../../../report/dom/chart.js";

/** A message as text, with what it has between backticks set as code. */
export function prose(text: string): (Node | string)[] {
  return text.split("`").map((part, k) => (k % 2 === 1 ? element("code", "", part) : part));
}

export function button(label: string, onClick: () => void, className = ""): HTMLButtonElement {
  return Object.assign(element("button", className, ...prose(label)), { onclick: onClick });
}

/** An element of index.html. */
export function part<Kind extends HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}
