// `compile`: the model as a module for programs to import.
import { check } from "../check/check.js";
import { fingerprintOf } from "../../compiler/fingerprint.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { ModelOptions } from "../session/options.js";
import type { Session } from "../session/session.js";
import { taskOf, type TaskOutcome } from "../session/task.js";

export interface CompileOptions extends ModelOptions {
  output: string;
}

async function writeModule(
  session: Session,
  { output }: CompileOptions,
): Promise<TaskOutcome<{ files: string[] }>> {
  const [, module, language] =
    /\.(m?)([jt])s$/.exec(output) ??
    fail("usage", `The output must end in .ts or .mjs, and ${output} does not.`);
  const compiled = await session.compile({ keepOpen: true });
  const { planned, program } = compiled;
  await check(program, session.host, session.monitor);
  const { javaScriptModule, typeScriptModule } = await import("../../compiler/emit/module.js");
  const { hash } = await fingerprintOf(compiled);
  const texts = new Map<string, string>();
  if (language === "t") texts.set(output, await typeScriptModule(planned, hash));
  else {
    const { code, declarations } = await javaScriptModule(planned, hash);
    texts.set(output, code).set(output.replace(/m?js$/, `d.${module}ts`), declarations);
  }
  const drafts = [...texts].map(([path, text]) => {
    const file = session.create(path);
    file.write(text);
    return file;
  });
  for (const draft of drafts) draft.commit();
  return { result: { files: [...texts.keys()] }, diagnostics: [] };
}

export const compile = taskOf(writeModule);
