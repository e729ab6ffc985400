// What the page and its worker say to each other.
import type { Courses } from "../../report/courses.js";
import type { Sheet } from "../../report/sheet.js";
import type { Value } from "../../base/values/domain.js";
import type { Finding } from "../language/findings.js";
import type { Contents, Project } from "./project.js";

export interface Job {
  id: number;
  kind: "check" | "solve";
  project: Project;
  standards: Contents["standards"];
}

/** A parameter, or one element of it, that can be set in the page. */
export interface Control {
  name: string;
  description?: string;
  value: Value;
  /** What it may be: these members, or any number between the ends. */
  members?: Value[];
  low: number;
  high: number;
  step?: number;
}

export type News =
  | { kind: "began" }
  | { kind: "progress"; task: string }
  | { kind: "checked"; findings: Finding[]; controls?: Control[] }
  /** `values` are those of all the controls, since one default may follow another. */
  | { kind: "solved"; summary: string[]; sheets: Sheet[]; values: Project["settings"] }
  | { kind: "simulated"; notes: string[]; courses?: Courses }
  | { kind: "failed"; message: string };

export type Reply = News & { id: number };
