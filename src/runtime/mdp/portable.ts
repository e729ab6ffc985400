// A program as plain data, which can be sent to another thread.
import type { Setting } from "../../base/values/parameter.js";
import type { BeliefSpace } from "./belief-space.js";
import type { Definition, Equations, Generated } from "./definition.js";
import { Program } from "./program.js";

export interface ProgramData {
  definition: Omit<Definition, "equations">;
  settings: Setting[];
}

/** Compiles the body of a function of the math library and the parameters, such as `Definition.source`. */
export function functionFrom<Functions>(source: string): Generated<Functions> {
  return new Function("math", "parameter", `"use strict";\n${source}`) as Generated<Functions>;
}

export function dataOf({ definition, settings }: Program): ProgramData {
  const data: ProgramData["definition"] & Partial<Definition> = { ...definition };
  delete data.equations;
  return { definition: data, settings };
}

export function programFrom({ definition, settings }: ProgramData, beliefs?: BeliefSpace): Program {
  if (definition.source === undefined) throw new Error("A derived model has no source text.");
  const equations = functionFrom<Equations>(definition.source);
  return new Program({ ...definition, equations }, settings, beliefs);
}
