// The playground's page: which model is open, and what is asked of the worker.
import { listed } from "../../../base/diagnostics/wording.js";
import { element } from "../../../report/dom/chart.js";
import { CHART_STYLE } from "../../../report/style.js";
import type { Value } from "../../../base/values/domain.js";
import { downloadOf, ELSEWHERE } from "../download.js";
import { BadLink, pack, PREFIX, unpack } from "../link.js";
import type { Job, Reply } from "../messages.js";
import {
  changedFiles,
  CONTENTS,
  type Contents,
  type Project,
  standardProject,
  withDefaults,
} from "../project.js";
import { Drafts } from "./drafts.js";
import { Editor } from "./editor.js";
import { button, prose } from "./prose.js";
import { Results } from "./results.js";
import { Sliders } from "./sliders.js";
import { Solver } from "./solver.js";

/** How long typing must pause before a check starts. */
const QUIET_MS = 300;
const [OWN, LINKED, FIRST] = ["own", "link", "std:fire"];

const part = <Kind extends HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;

function notify(text = "", ...more: Node[]): void {
  part("notice").replaceChildren(...prose(text), ...more);
}

function showState(state: "busy" | "done" | "stopped" | "failed", text = ""): void {
  document.body.dataset.state = state;
  part("status").replaceChildren(...prose(text));
}

class Playground {
  private readonly drafts = new Drafts();
  private readonly solver = new Solver((reply, isNewest) => void this.hear(reply, isNewest));
  private readonly sliders = new Sliders(part("sliders"), (name, value) => this.move(name, value));
  private readonly results = new Results(part("results"));
  private readonly menu = part<HTMLSelectElement>("menu");
  private readonly editor: Editor;
  private project!: Project;
  private linked?: Project;
  /** The menu's name for what is open. */
  private key = "";
  private isDraft = false;
  /** Whether the text as it stands has been checked, and compiles. */
  private compiles = false;
  private typing?: number;

  constructor(private readonly contents: Contents) {
    this.editor = new Editor(part("editor"), part("problems"), contents.standards, (text) =>
      this.edit(text),
    );
    this.menu.onchange = () => this.choose(this.menu.value);
    part("share").onclick = () => void this.share();
    part("download").onclick = () => this.download();
    part("discard").onclick = () => this.discard();
    part("reset").onclick = () => {
      this.change({ settings: [] });
      this.ask("check");
    };
    part("stop").onclick = () => {
      clearTimeout(this.typing);
      this.solver.stop();
      showState("stopped", "Stopped.");
    };
    part("resume").onclick = () => this.ask("check");
    addEventListener("hashchange", () => void this.followLink());
    addEventListener(
      "beforeunload",
      (event) => this.drafts.unsaved.size > 0 && event.preventDefault(),
    );
  }

  async begin(): Promise<void> {
    await this.followLink();
    if (!this.project) this.open(this.drafts.resumed ?? OWN);
    if (this.contents.trouble) notify(this.contents.trouble);
  }

  private async followLink(): Promise<void> {
    if (!location.hash.startsWith(PREFIX)) return;
    try {
      this.linked = { ...(await unpack(location.hash)), isShared: true };
      this.open(LINKED);
      notify();
    } catch (thrown) {
      notify((thrown as BadLink).message);
    }
  }

  private choose(key: string): void {
    this.leaveLink();
    this.open(key);
  }

  /** The address and the notice must not go on offering a model that has changed. */
  private leaveLink(): void {
    if (location.hash) history.replaceState(null, "", location.pathname + location.search);
    notify();
  }

  private open(key: string): void {
    const { standards, opening } = this.contents;
    const name = key.slice("std:".length);
    const draft = this.drafts.open(key);
    const project =
      draft ??
      (key.startsWith("std:")
        ? standardProject(name, standards[name])
        : key === LINKED
          ? this.linked
          : key === OWN && opening);
    if (!project) return this.open(key === OWN ? FIRST : OWN);
    this.project = { ...project, text: this.editor.open(project.text) };
    this.select(key, !!draft);
    this.sliders.replace([]);
    this.results.clear();
    if (draft) this.chooseFiles(draft, !draft.isShared);
    this.ask("check");
  }

  /** A draft has copies of its model's files, and those may have changed since. */
  private chooseFiles(draft: Project, takesNew: boolean): void {
    const changed = changedFiles(draft, this.contents.opening);
    if (changed.length === 0) return;
    const files = [...new Map([...draft.files, ...(takesNew ? changed : [])])];
    this.project = { ...this.project, files };
    const names = listed(changed.map(([path]) => path));
    const other = button(takesNew ? "Use the draft's own" : "Use the present", () => {
      this.chooseFiles(draft, !takesNew);
      this.ask("check");
    });
    notify(
      `${names} ${changed.length > 1 ? "have" : "has"} changed since this draft was made. The results use ${takesNew ? "the present version" : "the draft's own copy"}. `,
      other,
    );
  }

  private select(key: string, isDraft: boolean): void {
    [this.key, this.isDraft] = [key, isDraft];
    this.drafts.resumed = isDraft ? key : undefined;
    const { menu, opening } = this.contents;
    const when = (date: Date): string =>
      date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const option = (value: string, text: string, title = ""): HTMLElement =>
      Object.assign(element("option", "", text.slice(0, 80)), { value, title });
    const groups = {
      "On this page": opening ? [option(OWN, opening.name)] : [],
      "From a link": this.linked ? [option(LINKED, `${this.linked.name} (shared)`)] : [],
      "Your drafts": this.drafts
        .list()
        .map(({ key, name, begun }) => option(key, `${name} (draft of ${when(begun)})`)),
      "Standard models": menu.map(({ name, description }) =>
        option(`std:${name}`, name, description),
      ),
    };
    this.menu.replaceChildren(
      ...Object.entries(groups)
        .filter(([, options]) => options.length > 0)
        .map(([label, options]) => Object.assign(element("optgroup", "", ...options), { label })),
    );
    this.menu.value = key;
    part("discard").hidden = !isDraft;
  }

  /** The first edit of a text begins a draft. */
  private change(fields: Partial<Project>): void {
    this.project = { ...this.project, ...fields };
    if (fields.text !== undefined) this.leaveLink();
    else notify();
    if (fields.text === undefined && !this.isDraft) return;
    const key = this.drafts.save(this.project, this.isDraft ? this.key : undefined);
    if (key !== this.key) this.select(key, true);
    if (this.drafts.unsaved.has(key))
      notify("This browser cannot keep your draft. Download it before you leave.");
  }

  private edit(text: string): void {
    this.change({ text });
    this.compiles = false;
    this.solver.forget();
    this.results.outdate();
    showState("busy", "Checking…");
    clearTimeout(this.typing);
    this.typing = window.setTimeout(() => this.ask("check"), QUIET_MS);
  }

  private move(name: string, value: Value): void {
    this.change({ settings: [...new Map(this.project.settings).set(name, value)] });
    this.ask(this.compiles ? "solve" : "check");
  }

  private ask(kind: Job["kind"]): void {
    clearTimeout(this.typing);
    if (kind === "check") this.compiles = false;
    part("reset").hidden = this.project.settings.length === 0;
    this.results.outdate();
    showState("busy", kind === "check" ? "Checking…" : "Solving…");
    this.solver.start({ kind, project: this.project, standards: this.contents.standards });
  }

  private async hear(reply: Reply, isNewest: boolean): Promise<void> {
    if (reply.kind === "solved") {
      if (isNewest) showState("busy", "Simulating…");
      if (isNewest) this.sliders.show(reply.values);
      return this.results.showPolicy(reply, isNewest);
    }
    if (!isNewest) return;
    switch (reply.kind) {
      case "progress":
        return showState("busy", `${reply.task}…`);
      case "failed":
        return showState("failed", reply.message);
      case "simulated":
        showState("done");
        return this.results.showPaths(reply);
      case "checked": {
        const { findings, controls } = reply;
        this.editor.show(findings);
        part("sliders").inert = !controls;
        if (controls) {
          this.project = withDefaults(
            this.project,
            controls.map(({ name, value }) => [name, value]),
          );
          this.sliders.replace(controls, this.project.settings);
        }
        // A fault at the defaults may be gone with the sliders where they are.
        this.compiles = !!controls;
        const isSound = findings.every(({ severity }) => severity !== "error");
        if (isSound || (controls && this.project.settings.length > 0)) return this.ask("solve");
        part("reset").hidden = this.project.settings.length === 0;
        return showState("failed", "The model has errors, which are listed under its text.");
      }
    }
  }

  private async share(): Promise<void> {
    try {
      const { files } = this.project;
      const link = new URL(await pack(this.project), location.href).href;
      const copied = await navigator.clipboard?.writeText(link).then(
        () => true,
        () => false,
      );
      const field = Object.assign(element("input", ""), {
        value: link,
        readOnly: true,
        ariaLabel: "The link",
      });
      const holds = listed([
        "the model",
        "the parameters as they stand",
        ...files.map(([path]) => path),
      ]);
      const isLocal = ["127.0.0.1", "localhost"].includes(location.hostname);
      const reach = isLocal ? " It opens only on a computer that runs `mdpc playground`." : "";
      notify(`${copied ? "Copied. " : ""}This link holds ${holds}.${reach}`, field);
      field.select();
    } catch (thrown) {
      if (!(thrown instanceof BadLink)) throw thrown;
      notify(thrown.message);
    }
  }

  private download(): void {
    const { name, bytes, displaced } = downloadOf(this.project);
    const blob = new Blob([bytes as BlobPart], { type: "application/octet-stream" });
    Object.assign(element("a", ""), { href: URL.createObjectURL(blob), download: name }).click();
    const moved = this.project.settings.map(([own]) => own);
    const notes = [
      moved.length > 0 &&
        `The model is as its text has it, without your changes to ${listed(moved)}.`,
      displaced.length > 0 &&
        `Look for ${listed(displaced)} in the archive's folder \`${ELSEWHERE}\`, and on another computer mend the model's paths.`,
    ];
    notify(notes.filter(Boolean).join(" "));
  }

  private discard(): void {
    if (!confirm("Delete this draft for good?")) return;
    this.drafts.remove(this.key);
    this.choose(OWN);
  }
}

const style = new CSSStyleSheet();
style.replaceSync(CHART_STYLE);
document.adoptedStyleSheets = [style];

if (location.protocol === "file:")
  notify(
    "A browser runs this page only from a web server. Put its folder on one, or run `mdpc playground`.",
  );
else
  fetch(CONTENTS, { cache: "no-cache" })
    .then((response) => response.json())
    .then(
      (contents: Contents) => new Playground(contents).begin(),
      () => notify(`The page could not load ${CONTENTS}, which belongs in its folder.`),
    );
