import { parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile } from "vega-lite";
import { type Spec, THEME } from "./theme.js";

/** Vega's parser takes a text such as "if" or "constructor" for a name, unless a space follows. */
function guarded(key: string, value: unknown): unknown {
  if (Array.isArray(value) && ["text", "subtitle"].includes(key))
    return value.map((line) => guarded("text", line));
  const isTitle = (key === "title" || key === "text") && typeof value === "string";
  return isTitle && value in { if: true } ? `${value} ` : value;
}

/** Its expressions are interpreted, so that a page can forbid `eval`. */
export function viewOf(spec: Spec, container?: HTMLElement): View {
  const safe = JSON.parse(JSON.stringify(spec, guarded)) as Spec;
  const runtime = parse(compile(safe, { config: THEME }).spec, undefined, { ast: true });
  return new View(runtime, {
    expr: expressionInterpreter,
    renderer: container ? "svg" : "none",
    container,
  });
}
