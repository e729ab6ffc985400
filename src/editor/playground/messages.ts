// What the page and its worker say to each other.
import type { Courses } from "../../report/courses.js";
import type { Advice } from "../../report/phrases/advice.js";
import type { Sheet } from "../../report/sheet.js";
import type { Value } from "../../base/values/domain.js";
import type { Progress } from "../../runtime/context/progress.js";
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
  unit?: string;
  /** The comment at the end of its line. */
  remark?: string;
  value: Value;
  /** What it may be: these members, or any number between the ends. */
  members?: Value[];
  low: number;
  high: number;
  step?: number;
}

/** Parameters on adjacent lines, which share the comment above them. */
export interface Group {
  /** Where they are imported from. */
  file?: string;
  comment?: string;
  controls: Control[];
  /** The names of those for which there are no fields. */
  tooMany: string[];
}

export interface Summary extends Advice {
  /** Each `subject to`, with the level that the policy reaches. */
  limits: string[];
  /** About the maps. */
  notes: string[];
}

export type News =
  | { kind: "began" }
  | ({ kind: "progress" } & Progress)
  | { kind: "checked"; findings: Finding[]; groups?: Group[]; description?: string }
  /** `values` are those of all the controls, since one default may follow another. */
  | { kind: "solved"; summary: Summary; sheets: Sheet[]; values: Project["settings"] }
  | { kind: "simulated"; notes: string[]; courses?: Courses }
  | { kind: "failed"; message: string };

export type Reply = News & { id: number };
