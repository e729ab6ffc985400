// For the commands whose work is not yet a task.
import { Session as TaskSession, type SessionOptions } from "../tasks/session/session.js";
import type { Outcome } from "./outcome.js";
import { inTerminal } from "./perform.js";

export type Session = TaskSession;

export const Session = {
  run: (name: string, options: SessionOptions, work: (session: Session) => Promise<Outcome>) =>
    inTerminal(options, (context) =>
      TaskSession.run(name, options, context, async (session): Promise<Outcome> => {
        const { fields, text, diagnostics } = await work(session);
        const { saved, resumed } = session.saving?.summary ?? {};
        if (saved === undefined) return { fields, text, diagnostics };
        const end = `${resumed ? "Carried on from an earlier run, and saved" : "Saved"} in ${saved}.`;
        return {
          fields: { ...fields, saved, resumed },
          text: () => `${text?.()}\n\n${end}`,
          diagnostics,
        };
      }),
    ),
};
