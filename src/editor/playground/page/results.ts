// The answer's side of the page. What no longer fits the text and the sliders is greyed out.
import { courseChart, courseKey } from "../../../report/charts/paths.js";
import { Chart, element, onResize } from "../../../report/dom/chart.js";
import { Maps } from "../../../report/dom/maps.js";
import type { Spec } from "../../../report/theme.js";
import type { News, Summary } from "../messages.js";
import { part, prose } from "./prose.js";

function paragraphs(texts: string[], className = ""): HTMLElement[] {
  return texts.filter(Boolean).map((text) => element("p", className, ...prose(text)));
}

export class Results {
  private readonly advice = element("div", "advice");
  private readonly grounds = element("div", "");
  /** It stays as the reader left it, since folding it brings the maps into view. */
  private readonly more = element(
    "details",
    "",
    element("summary", "", "Why, and how sure"),
    this.grounds,
  );
  private readonly summary = element("section", "summary", this.advice, this.more);
  private readonly maps = new Maps();
  private readonly mapNotes = element("p", "notes");
  private readonly policy = element(
    "section",
    "policy",
    element("h2", "", "In every situation"),
    this.mapNotes,
    this.maps.element,
  );
  private readonly notes = element("p", "notes");
  private readonly charts: Chart[] = [];
  private readonly courses = element("div", "charts");
  private readonly paths = element(
    "section",
    "paths",
    element("h2", "", "What may happen"),
    this.notes,
    this.courses,
  );
  private specs: Spec[] = [];
  /** Counts changes, so that drawing for an older one ends. */
  private changes = 0;
  /** The answer in a line, for where the rest is out of view. */
  gist = "";

  constructor() {
    part("answer").append(this.summary);
    part("figures").append(this.policy, this.paths);
    this.more.open = true;
    addEventListener("beforeprint", () => (this.more.open = true));
    onResize(this.courses, () => void this.drawPaths());
    this.clear();
  }

  clear(): void {
    this.outdate();
    this.summary.hidden = this.policy.hidden = this.paths.hidden = true;
    part("description").textContent = "";
  }

  outdate(): void {
    this.changes++;
    for (const own of [this.summary, this.policy, this.paths]) own.classList.add("stale");
  }

  private showSummary({ warnings, now, worth, limits, why, sure }: Summary): void {
    this.advice.replaceChildren(
      element("h2", "", "What to do now"),
      ...paragraphs(warnings, "warning"),
      ...now.flatMap(({ situation, decision }) => [
        ...paragraphs([situation]),
        ...paragraphs([decision], "big"),
      ]),
      ...(worth
        ? [
            element(
              "p",
              "",
              ...prose(worth.opening),
              " ",
              element("b", "worth", worth.amount),
              ". ",
              ...prose(worth.meaning),
            ),
          ]
        : []),
      ...paragraphs(limits),
    );
    this.grounds.replaceChildren(...paragraphs([...why, sure.join(" ")]));
    this.more.hidden = why.length + sure.length === 0;
    const gist = [now[0].decision, worth && `Value: ${worth.amount}.`];
    this.gist = warnings.length > 0 ? "Solved, with a warning." : gist.filter(Boolean).join(" ");
  }

  async showPolicy(
    { summary, sheets }: News & { kind: "solved" },
    isNewest: boolean,
  ): Promise<void> {
    this.showSummary(summary);
    this.mapNotes.replaceChildren(...prose(summary.notes.join(" ")));
    this.summary.hidden = false;
    this.policy.hidden = sheets.length === 0;
    for (const own of [this.summary, this.policy]) own.classList.toggle("stale", !isNewest);
    if (sheets.length > 0) await this.maps.show(sheets);
  }

  async showPaths({ notes, courses }: News & { kind: "simulated" }): Promise<void> {
    this.specs = courses?.courses.map((course) => courseChart(courses, course)) ?? [];
    const key = this.specs.length > 0 ? courseKey(courses!) : [];
    this.notes.replaceChildren(...prose([...notes, ...key].join(" ")));
    this.paths.hidden = false;
    this.courses.replaceChildren(
      ...this.charts.slice(0, this.specs.length).map((chart) => chart.element),
    );
    if (await this.drawPaths()) this.paths.classList.remove("stale");
  }

  /** One chart at a time, so that a slider is never kept waiting for them all. Tells whether it got through. */
  private async drawPaths(): Promise<boolean> {
    const { changes } = this;
    for (const [k, spec] of this.specs.entries()) {
      this.charts[k] ??= new Chart();
      if (!this.charts[k].element.isConnected) this.courses.append(this.charts[k].element);
      await this.charts[k].show(spec);
      await new Promise((resume) => setTimeout(resume));
      if (changes !== this.changes) return false;
    }
    return true;
  }
}
