// One lint is given on solving too. A trap that only interpolation leads into spoils a long-run
// average, and neither a finer grid nor a trial of the spoilt policy would show it.
import type { Compiled } from "../../compiler/pipeline.js";
import type { Diagnostic } from "../../base/diagnostics/diagnostic.js";
import { unsilenced } from "../../lint/allow.js";
import { oneTrap } from "../../lint/rules/one-trap.js";
import { Subject, unlessRefused } from "../../lint/subject.js";
import { sourceOf } from "../../compiler/model/load.js";
import type { StateSpace } from "../../runtime/mdp/state-space.js";
import type { Session } from "../session/session.js";

export async function trapWarnings(
  session: Session,
  compiled: Compiled,
  space: StateSpace,
): Promise<Diagnostic[]> {
  const source = sourceOf(session.read(session.name));
  const subject = new Subject(source, compiled, space, await session.settings());
  const lints = unlessRefused(() => [...oneTrap(subject)]) ?? [];
  return unsilenced(lints, source, subject.declarations)
    .filter(({ code }) => code === "one-trap")
    .map((lint) => ({ severity: "warning", ...lint }));
}
