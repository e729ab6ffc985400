import type { Command } from "commander";
import { check } from "../../tasks/check/check.js";
import { fingerprintOf } from "../../compiler/fingerprint.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { machine } from "../../host/machine.js";
import type { ModelOptions } from "../../tasks/session/options.js";
import { withModelOptions } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { Session } from "../session.js";

interface Options extends ModelOptions {
  output: string;
}

async function compile(session: Session, { output }: Options): Promise<Outcome> {
  const [, module, language] =
    /\.(m?)([jt])s$/.exec(output) ??
    fail("usage", `The output must end in .ts or .mjs, and ${output} does not.`);
  const compiled = await session.compile({ keepOpen: true });
  const { planned, program } = compiled;
  await check(program, machine, session.watch);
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
  const files = [...texts.keys()];
  return { fields: { files }, text: () => `Wrote ${files.join(" and ")}.`, diagnostics: [] };
}

export function addCompile(mdpc: Command, finish: Finish): void {
  withModelOptions(mdpc.command("compile").argument("<model>"))
    .description("write the model as a module for programs to import")
    .requiredOption(
      "-o, --output <file>",
      "TypeScript for .ts, JavaScript with declarations for .mjs",
    )
    .action(async (name: string, options: Options) =>
      finish(await Session.run(name, options, (session) => compile(session, options))),
    );
}
