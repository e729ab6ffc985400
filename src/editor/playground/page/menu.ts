// The models that the page offers, each under a key.
import { element } from "../../../report/dom/chart.js";
import { type Contents, type Project, projectOf, standardProject } from "../project.js";
import type { Drafts } from "./drafts.js";

/** The build puts the text of starter.mdp here. */
declare const STARTER: string;

export const [OWN, LINKED, NEW, FIRST] = ["own", "link", "new", "std:fire"];

export class Menu {
  linked?: Project;

  constructor(
    private readonly select: HTMLSelectElement,
    private readonly contents: Contents,
    private readonly drafts: Drafts,
  ) {}

  /** Any but a draft. */
  projectAt(key: string): Project | undefined {
    const { standards, opening } = this.contents;
    const name = key.slice("std:".length);
    if (key.startsWith("std:") && Object.hasOwn(standards, name))
      return standardProject(name, standards[name]);
    const starter = { ...projectOf("new model", STARTER), isShared: true };
    return { [OWN]: opening, [LINKED]: this.linked, [NEW]: starter }[key];
  }

  show(key: string): void {
    const { menu, opening } = this.contents;
    const when = (date: Date): string =>
      date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const option = (value: string, text: string, title = ""): HTMLElement =>
      Object.assign(element("option", "", text.slice(0, 80)), { value, title });
    const groups = {
      "On this page": [
        ...(opening ? [option(OWN, opening.name)] : []),
        ...(key === NEW ? [option(NEW, "new model")] : []),
      ],
      "From a link": this.linked ? [option(LINKED, `${this.linked.name} (shared)`)] : [],
      "Your drafts": this.drafts
        .list()
        .map(({ key, name, begun }) => option(key, `${name} (draft of ${when(begun)})`)),
      "Standard models": menu.map(({ name, description }) =>
        option(`std:${name}`, name, description),
      ),
    };
    this.select.replaceChildren(
      ...Object.entries(groups)
        .filter(([, options]) => options.length > 0)
        .map(([label, options]) => Object.assign(element("optgroup", "", ...options), { label })),
    );
    this.select.value = key;
  }
}
