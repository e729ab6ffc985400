// Which model is open, and what is asked of the worker.
import { listed } from "../../../base/diagnostics/wording.js";
import type { Value } from "../../../base/values/domain.js";
import { BadChoice, opened } from "../files.js";
import { type BadLink, PREFIX, unpack } from "../link.js";
import type { Job, Reply } from "../messages.js";
import { changedFiles, type Contents, isDraftOf, type Project, withDefaults } from "../project.js";
import { Drafts } from "./drafts.js";
import { Editor } from "./editor.js";
import { FIRST, LINKED, Menu, NEW, OWN } from "./menu.js";
import { button, part } from "./prose.js";
import { Results } from "./results.js";
import { Sliders } from "./sliders.js";
import { Solver } from "./solver.js";
import { notify, Status } from "./status.js";
import { contentsOf, download, share } from "./transfer.js";

/** How long typing must pause before a check starts. */
const QUIET_MS = 300;
/** A link ends with a checksum, so this much of it tells it from another. */
const LINK_END = 16;
const UNKEPT =
  "This browser cannot keep your draft, since its storage is full or switched off. Download the model before you leave.";

export class Playground {
  private readonly drafts = new Drafts();
  private readonly solver = new Solver((reply, isNewest) => void this.hear(reply, isNewest));
  private readonly sliders = new Sliders(part("sliders"), (name, value) => this.move(name, value));
  private readonly results = new Results();
  private readonly status = new Status();
  private readonly menu: Menu;
  private readonly editor: Editor;
  private project!: Project;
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
    const [select, picker] = [part<HTMLSelectElement>("menu"), part<HTMLInputElement>("picker")];
    this.menu = new Menu(select, contents, this.drafts);
    select.onchange = () => this.choose(select.value);
    picker.onchange = () => void this.take([...picker.files!]).finally(() => (picker.value = ""));
    part("new").onclick = () => this.choose(NEW);
    part("open").onclick = () => picker.click();
    part("rename").onclick = () => this.rename();
    part("discard").onclick = () => this.discard();
    part("share").onclick = () => void share(this.project);
    part("download").onclick = () => download(this.project);
    part("reset").onclick = () => {
      part("parameters").focus({ preventScroll: true });
      this.change({ settings: [] });
      this.ask("check");
    };
    part("stop").onclick = () => {
      clearTimeout(this.typing);
      this.solver.stop();
      this.status.show("stopped", "Stopped.");
    };
    part("resume").onclick = () => this.ask("check");
    addEventListener("hashchange", () => void this.followLink());
    addEventListener(
      "beforeunload",
      (event) => this.drafts.unsaved.size > 0 && event.preventDefault(),
    );
  }

  /** What a tab had open holds only while it shows the same model's page, or the same link. */
  private get address(): string {
    const link = location.hash.startsWith(PREFIX) && this.key === LINKED;
    return JSON.stringify([this.contents.opening?.name, link && location.hash.slice(-LINK_END)]);
  }

  async begin(): Promise<void> {
    const { visit } = this.drafts;
    await this.followLink();
    if (visit?.address === this.address) this.open(visit.key, visit.sliders);
    else if (!this.project) this.openLast();
    if (this.contents.trouble) notify(this.contents.trouble);
  }

  /** A page that was made for a model opens on that one, or on a draft of it. */
  private openLast(): void {
    const { opening } = this.contents;
    const key = this.drafts.last;
    const draft = key && this.drafts.open(key);
    if (!draft) return this.open(OWN);
    const offer = (text: string, label: string, other: string): void =>
      part("notice").append(
        " ",
        text,
        " ",
        button(label, () => this.choose(other)),
      );
    if (opening && !isDraftOf(draft, opening)) {
      this.open(OWN);
      return offer(`Your last draft was ${draft.name}.`, "Go back to it", key);
    }
    this.open(key);
    if (opening) offer(`This is your draft of ${opening.name}.`, "Open the original", OWN);
  }

  private async followLink(): Promise<void> {
    if (!location.hash.startsWith(PREFIX)) return;
    try {
      this.menu.linked = { ...(await unpack(location.hash)), isShared: true };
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

  /** A draft keeps its own sliders, and so takes no others. */
  private open(key: string, sliders?: Partial<Project>): void {
    const draft = this.drafts.open(key);
    const project = draft ?? this.menu.projectAt(key);
    if (!project) return this.open(key === OWN ? FIRST : OWN);
    this.project = { ...project, ...(!draft && sliders), text: this.editor.open(project.text) };
    this.select(key, !!draft);
    this.sliders.replace([]);
    this.results.clear();
    for (const column of ["inputs", "results"]) part(column).scrollTop = 0;
    if (draft) this.chooseFiles(draft, !draft.isShared);
    this.ask("check");
  }

  private async take(files: File[]): Promise<void> {
    if (files.length === 0) return;
    try {
      const taken = opened(await contentsOf(files), this.project);
      if (Array.isArray(taken)) {
        // The page's own tables must not come back in place of these.
        this.change({ files: taken, isShared: true });
        part("notice").append(` The model now reads ${listed(files.map(({ name }) => name))}.`);
        return this.ask("check");
      }
      this.choose(this.drafts.save(taken));
      if (this.drafts.unsaved.has(this.key)) notify(UNKEPT);
    } catch (thrown) {
      if (!(thrown instanceof BadChoice)) throw thrown;
      notify(thrown.message);
    }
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
      part("notice").querySelector("button")!.focus();
      this.ask("check");
    });
    notify(
      `${names} ${changed.length > 1 ? "have" : "has"} changed since this draft was made. The results use ${takesNew ? "the present version" : "the draft's own copy"}. `,
      other,
    );
  }

  private select(key: string, isDraft: boolean): void {
    [this.key, this.isDraft] = [key, isDraft];
    this.menu.show(key);
    if (isDraft) this.drafts.last = key;
    part("discard").hidden = !isDraft;
    part("name").textContent = this.project.name;
    document.title = `${this.project.name} – mdpc playground`;
    this.remember();
  }

  private remember(): void {
    const { settings, defaults } = this.project;
    this.drafts.visit = { address: this.address, key: this.key, sliders: { settings, defaults } };
  }

  /** The first change to anything but the sliders begins a draft. */
  private change(fields: Partial<Project>): void {
    this.project = { ...this.project, ...fields };
    if (fields.settings) notify();
    else this.leaveLink();
    if (fields.settings && !this.isDraft) return this.remember();
    const key = this.drafts.save(this.project, this.isDraft ? this.key : undefined);
    if (key !== this.key || fields.name) this.select(key, true);
    if (this.drafts.unsaved.has(key)) notify(UNKEPT);
  }

  private rename(): void {
    const { name: old, origin = old } = this.project;
    const name = prompt("What shall this model be called?", old)?.trim();
    if (name && name !== old) this.change({ name, origin });
  }

  private discard(): void {
    if (!confirm("Delete this draft for good?")) return;
    this.drafts.remove(this.key);
    this.choose(OWN);
    part("menu").focus();
  }

  private edit(text: string): void {
    this.change({ text });
    this.compiles = false;
    this.solver.forget();
    this.results.outdate();
    this.status.show("busy", "Checking the model…");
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
    this.status.show("busy", kind === "check" ? "Checking the model…" : "Solving…");
    this.solver.start({ kind, project: this.project, standards: this.contents.standards });
  }

  private async hear(reply: Reply, isNewest: boolean): Promise<void> {
    if (reply.kind === "solved") {
      const drawn = this.results.showPolicy(reply, isNewest);
      if (isNewest) this.status.show("busy", `${this.results.gist} Simulating…`.trim());
      if (isNewest) this.sliders.show(reply.values);
      return drawn;
    }
    if (!isNewest) return;
    switch (reply.kind) {
      case "progress":
        return this.status.tell(reply);
      case "failed":
        return this.status.show("failed", reply.message);
      case "simulated":
        this.status.show("done", this.results.gist);
        return this.results.showPaths(reply);
      case "checked": {
        const { findings, groups, description } = reply;
        this.editor.show(findings);
        part("sliders").inert = !groups;
        part("frozen").hidden = !!groups;
        if (groups) {
          part("description").textContent = description ?? "";
          this.project = withDefaults(
            this.project,
            groups.flatMap(({ controls }) => controls).map(({ name, value }) => [name, value]),
          );
          this.sliders.replace(groups, this.project.settings);
        }
        // A fault at the defaults may be gone with the sliders where they are.
        this.compiles = !!groups;
        const isSound = findings.every(({ severity }) => severity !== "error");
        if (isSound || (groups && this.project.settings.length > 0)) return this.ask("solve");
        part("reset").hidden = this.project.settings.length === 0;
        return this.status.show("failed", "The model has errors, which are listed under its text.");
      }
    }
  }
}
