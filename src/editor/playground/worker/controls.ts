import type { Model } from "../../../compiler/model/model.js";
import { elementCount, nameOfElement } from "../../../base/values/parameter.js";
import type { Control } from "../messages.js";

const MOST = { elements: 24, controls: 200, members: 200, characters: 300 };

/** One comment may be shown for many elements, so a long one would choke the page. */
export function shortened(text: string | undefined): string | undefined {
  return text && text.length > MOST.characters ? `${text.slice(0, MOST.characters)}…` : text;
}

/** With the values that the model was compiled with. */
export function controlsOf({ parameters }: Model): Control[] {
  return parameters
    .filter(({ indices }) => elementCount(indices) <= MOST.elements)
    .flatMap((parameter) => {
      const { within, node } = parameter;
      const description = shortened(parameter.description);
      return Array.from(node.value as ArrayLike<number>, (code, offset): Control => {
        const { low, high } = within;
        const own = { name: nameOfElement(parameter, offset), description, low, high };
        if (!("data" in within)) return { ...own, value: code };
        const value = within.show(code);
        if (!Array.isArray(within.members))
          return { ...own, value, step: (high - low) / (within.size - 1) || 1 };
        const members = within.members.slice(0, MOST.members).map((member) => within.show(member));
        return { ...own, value, members: [...new Set([...members, value])] };
      });
    })
    .slice(0, MOST.controls);
}
