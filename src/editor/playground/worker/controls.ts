// The parameters as the page sets them out: the model's own first, and each run of lines under its comment.
import { allowedBy } from "../../../base/diagnostics/lint-codes.js";
import type { Source, Span } from "../../../base/diagnostics/source.js";
import { elementCount, nameOfElement } from "../../../base/values/parameter.js";
import { unitBeside } from "../../../base/values/units.js";
import type { ModelParameter } from "../../../compiler/model/model.js";
import type { Compiled } from "../../../compiler/pipeline.js";
import type { Control, Group } from "../messages.js";

const MOST = { elements: 24, controls: 200, members: 200, characters: 300 };

/** One comment may be shown for many elements, so a long one would choke the page. */
export function shortened(text: string | undefined): string | undefined {
  return text && text.length > MOST.characters ? `${text.slice(0, MOST.characters)}…` : text;
}

function controlsOf(parameter: ModelParameter, unit: string | undefined): Control[] {
  const { within, node } = parameter;
  return Array.from(node.value as ArrayLike<number>, (code, offset): Control => {
    const { low, high } = within;
    const own = { name: nameOfElement(parameter, offset), unit, low, high };
    if (!("data" in within)) return { ...own, value: code };
    const value = within.show(code);
    if (!Array.isArray(within.members))
      return { ...own, value, step: (high - low) / (within.size - 1) || 1 };
    const members = within.members.slice(0, MOST.members).map((member) => within.show(member));
    return { ...own, value, members: [...new Set([...members, value])] };
  });
}

/** A blank line or another declaration ends what a comment is about. */
function isUnder(above: Span, { source, start }: Span): boolean {
  const between = source.text.slice(above.end, start);
  return (
    above.source === source && /^[ \t]*(#.*)?((\r\n?|\n)[ \t]*#.*)*(\r\n?|\n)[ \t]*$/.test(between)
  );
}

/** The comment at the end of its line. */
function remarkOn({ source, end }: Span): string | undefined {
  const [, comment] = /^[ \t]*(#.*)/.exec(source.text.slice(end)) ?? [];
  return comment && !allowedBy(comment) ? shortened(comment.replace(/^#+\s*/, "")) : undefined;
}

/** With the values that the model was compiled with. */
export function groupsOf({ model, loaded }: Compiled, root: Source): Group[] {
  const parameters = new Map(model.parameters.map((own) => [own.name, own]));
  const declared = loaded.declarations.filter((own) => own.kind === "param");
  const isImported = ({ span }: { span: Span }): number => Number(span.source !== root);
  const groups: Group[] = [];
  let [above, room]: [Span | undefined, number] = [undefined, MOST.controls];
  for (const own of declared.sort((a, b) => isImported(a) - isImported(b))) {
    const { span, description, name } = own;
    const parameter = parameters.get(name.text);
    if (!parameter) continue;
    if (description || !above || !isUnder(above, span))
      groups.push({
        file: isImported(own) ? span.source.path : undefined,
        // The first comment of a file is about the model.
        comment: description === model.description ? undefined : shortened(description),
        controls: [],
        tooMany: [],
      });
    above = span;
    const group = groups.at(-1)!;
    if (elementCount(parameter.indices) > Math.min(MOST.elements, room)) {
      group.tooMany.push(name.text);
      continue;
    }
    const controls = controlsOf(parameter, unitBeside(model.units, name.text));
    if (controls.length > 0) controls.at(-1)!.remark = remarkOn(span);
    group.controls.push(...controls);
    room -= controls.length;
  }
  return groups;
}
