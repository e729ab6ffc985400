// A model with all that it needs, as a link, a draft and the page's own file hold it.
import type { Value } from "../../base/values/domain.js";

export const FORMAT = 1;
/** Beside the page: what the command adds to the built files. */
export const CONTENTS = "playground.json";

export interface Project {
  format: number;
  name: string;
  text: string;
  /** Its imports and tables in base64, by their paths from the model's folder. */
  files: [path: string, bytes: string][];
  /** The parameters that have been moved. */
  settings: [name: string, value: Value][];
  /** The parameters' values in the text when it was last checked, which show what has been edited since. */
  defaults?: [name: string, value: Value][];
  /** Whether it came by a link or from the user's files, and so is not the page's own model even if it has that name. */
  isShared?: boolean;
  /** Its name before it was first renamed. */
  origin?: string;
}

export interface Contents {
  /** The text of every standard model, by name. */
  standards: Record<string, string>;
  menu: { name: string; description: string }[];
  /** The model that the command was given. */
  opening?: Project;
  /** Why that could not be read again, so that it is as it was before. */
  trouble?: string;
}

export function projectOf(name: string, text: string, files: Project["files"] = []): Project {
  return { format: FORMAT, name, text, files, settings: [] };
}

/** Its imports are spelt so that they are found wherever the text is saved. */
export function standardProject(name: string, text: string): Project {
  return projectOf(name, text.replace(/^import "(.*)\.mdp"/gm, 'import "std:$1"'));
}

export function isProject(value: unknown): value is Project {
  const { format, name, text, files, settings, defaults = [] } = Object(value);
  const arePairs = (list: unknown, ...types: string[]): boolean =>
    Array.isArray(list) &&
    list.every(
      (pair) =>
        Array.isArray(pair) && typeof pair[0] === "string" && types.includes(typeof pair[1]),
    );
  return (
    format === FORMAT &&
    typeof name === "string" &&
    typeof text === "string" &&
    arePairs(files, "string") &&
    [settings, defaults].every((list) => arePairs(list, "string", "number", "boolean"))
  );
}

/** Keeps the settings that still apply: a default that was edited wins over its slider. */
export function withDefaults(project: Project, all: Project["settings"]): Project {
  const [now, before] = [new Map(all), new Map(project.defaults)];
  const settings = project.settings.filter(
    ([name]) => now.has(name) && now.get(name) === (before.get(name) ?? now.get(name)),
  );
  return { ...project, settings, defaults: all };
}

export function isDraftOf({ name, origin = name, isShared }: Project, own: Project): boolean {
  return origin === own.name && !isShared;
}

/** The files that the page's own model has, and that a draft of that name lacks or has otherwise. */
export function changedFiles(draft: Project, own?: Project): Project["files"] {
  const kept = new Map(draft.files);
  return own?.name === (draft.origin ?? draft.name)
    ? own.files.filter(([path, bytes]) => kept.get(path) !== bytes)
    : [];
}

/** Where `name` leads from the file at `from`. */
export function pathFrom(name: string, from = ""): string {
  const steps = name.split(/[\\/]/);
  const path = /^([\\/]|\w:)/.test(name) ? [steps.shift()!] : from.split("/").slice(0, -1);
  for (const step of steps)
    if (step === ".." && path.length > 0 && path.at(-1) !== "..") path.pop();
    else if (step !== "." && step !== "") path.push(step);
  return path.join("/");
}
