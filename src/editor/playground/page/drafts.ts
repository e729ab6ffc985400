// What the user has typed, kept in the browser. Opening a link or a menu's model replaces none of it.
import { isProject, type Project } from "../project.js";

const PREFIX = "mdpc draft ";
const [VISIT, LAST] = ["mdpc visit", "mdpc last"];

/** What a tab had open before it was reloaded. */
export interface Visit {
  address: string;
  key: string;
  sliders: Pick<Project, "settings" | "defaults">;
}

/** A browser may refuse storage, or run out of it. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export class Drafts {
  /** The drafts as this tab last saw them. */
  private readonly seen = new Map<string, string>();
  /** Those that only this tab has. */
  readonly unsaved = new Set<string>();

  get visit(): Visit | undefined {
    return attempt(() => JSON.parse(sessionStorage.getItem(VISIT)!)) ?? undefined;
  }

  set visit(visit: Visit) {
    attempt(() => sessionStorage.setItem(VISIT, JSON.stringify(visit)));
  }

  /** The draft that was last open in any tab, or else the newest. */
  get last(): string | undefined {
    const key = attempt(() => localStorage.getItem(LAST));
    return key && this.parsed(key) ? key : this.list()[0]?.key;
  }

  set last(key: string) {
    attempt(() => localStorage.setItem(LAST, key));
  }

  private stored(key: string): string | undefined {
    return this.unsaved.has(key)
      ? this.seen.get(key)
      : (attempt(() => localStorage.getItem(key)) ?? undefined);
  }

  private parsed(key: string): Project | undefined {
    const project = attempt(() => JSON.parse(this.stored(key)!));
    return isProject(project) ? project : undefined;
  }

  /** The newest first. */
  list(): { key: string; name: string; begun: Date }[] {
    const keys = new Set([...(attempt(() => Object.keys(localStorage)) ?? []), ...this.unsaved]);
    return [...keys]
      .sort()
      .reverse()
      .flatMap((key) => {
        const project = key.startsWith(PREFIX) && this.parsed(key);
        return project
          ? [{ key, name: project.name, begun: new Date(key.slice(PREFIX.length)) }]
          : [];
      });
  }

  open(key: string): Project | undefined {
    this.seen.set(key, this.stored(key) ?? "");
    return this.parsed(key);
  }

  /** Gives its key, which is a new one if another tab has written under the old. */
  save(project: Project, old?: string): string {
    const isOwn = old !== undefined && this.stored(old) === this.seen.get(old);
    const key = isOwn ? old : PREFIX + new Date().toISOString();
    const text = JSON.stringify(project);
    this.seen.set(key, text);
    this.unsaved.add(key);
    attempt(() => {
      localStorage.setItem(key, text);
      this.unsaved.delete(key);
    });
    return key;
  }

  remove(key: string): void {
    this.unsaved.delete(key);
    attempt(() => localStorage.removeItem(key));
  }
}
