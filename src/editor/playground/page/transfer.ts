// A project's ways into the page and out of it: files that are opened, downloads and links.
import { listed } from "../../../base/diagnostics/wording.js";
import { element } from "../../../report/dom/chart.js";
import { downloadOf, ELSEWHERE } from "../download.js";
import { BadChoice, type Chosen, requireRoom } from "../files.js";
import { BadLink, pack } from "../link.js";
import type { Project } from "../project.js";
import { notify } from "./status.js";

export async function contentsOf(files: File[]): Promise<Chosen> {
  requireRoom(files.reduce((sum, { size }) => sum + size, 0));
  const chosen: Chosen = new Map();
  for (const file of files) {
    const bytes = await file.arrayBuffer().catch(() => {
      throw new BadChoice(`The browser could not read ${file.name}.`);
    });
    chosen.set(file.name, new Uint8Array(bytes));
  }
  return chosen;
}

export async function share(project: Project): Promise<void> {
  try {
    const link = new URL(await pack(project), location.href).href;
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
      ...project.files.map(([path]) => path),
    ]);
    const isLocal = ["127.0.0.1", "localhost"].includes(location.hostname);
    const reach = isLocal
      ? " This page is on your own computer, so the link will not open for others. Send them a download instead."
      : "";
    notify(`${copied ? "Copied. " : ""}This link holds ${holds}.${reach}`, field);
    field.focus();
    field.select();
  } catch (thrown) {
    if (!(thrown instanceof BadLink)) throw thrown;
    notify(`${thrown.message} Send a download instead.`);
  }
}

export function download(project: Project): void {
  const { name, bytes, displaced } = downloadOf(project);
  const blob = new Blob([bytes as BlobPart], { type: "application/octet-stream" });
  Object.assign(element("a", ""), { href: URL.createObjectURL(blob), download: name }).click();
  const moved = project.settings.map(([own]) => own);
  const notes = [
    moved.length > 0 &&
      `The model is as its text has it, without your changes to ${listed(moved)}.`,
    displaced.length > 0 &&
      `Look for ${listed(displaced)} in the archive's folder \`${ELSEWHERE}\`, and on another computer mend the model's paths.`,
  ];
  notify(notes.filter(Boolean).join(" "));
}
