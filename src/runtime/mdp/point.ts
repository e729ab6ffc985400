import { fail } from "../../base/diagnostics/diagnostic.js";
import { listed, quoted, suggestion } from "../../base/diagnostics/wording.js";
import { atMost } from "../../base/math/scalar.js";
import { elementName, splitName } from "../../base/values/domain.js";
import type { Point } from "./definition.js";
import { exists } from "./formulas.js";
import type { Program } from "./program.js";

/** The point that a user names: a value for every state, and under a horizon perhaps a `time`. */
export function pointFrom(program: Program, named: [name: string, value: unknown][]): Point {
  const x = program.point();
  const { stages, clock } = program.definition;
  if (stages) {
    const { domain } = program.slots[0];
    const [, stage] =
      named.find(([name]) => name === "stage") ??
      fail("usage", `Say which stage, as in \`stage=${stages[0].name}\`.`);
    x[0] = domain.read(stage);
    if (Number.isNaN(x[0])) fail("usage", `For \`stage\`, ${domain.refusal(stage)}`);
  }
  const slots = program
    .stageAt(x)
    .states.filter((slot) => !program.slots[slot].hidden && !program.slots[slot].counted);
  const names = slots.map((slot) => program.slots[slot].name);
  const seen = new Set<string>();
  for (const [written, value] of named) {
    const parts = splitName(written);
    const name = elementName(parts.name, parts.indices);
    if (seen.has(name)) fail("usage", `\`${name}\` is given twice.`);
    seen.add(name);
    const slot = slots[names.indexOf(name)] ?? -1;
    if (slot < 0 && name === "time") {
      if (program.criterion !== "horizon")
        fail("usage", "`time` matters only under a horizon, and the objective has none.");
      const time = program.slots[program.timeSlot].domain.read(value);
      if (!(Number.isInteger(time) && time >= 0 && time <= program.horizon)) {
        fail(
          "usage",
          `\`time\` must be a whole number from 0 to ${program.horizon}, not ${String(value)}.`,
        );
      }
      x[program.timeSlot] = time;
      continue;
    }
    if (slot < 0)
      fail(
        "usage",
        `\`${name}\` is not a state${stages ? " of that stage" : ""}.${suggestion(name, names) || ` The states are ${listed(names)}.`}`,
      );
    const { domain, grid } = program.slots[slot];
    const code = domain.read(value);
    const member = domain.valueAt(domain.position(code));
    x[slot] =
      !Number.isNaN(member) || !grid
        ? member
        : atMost(domain.low, code) && atMost(code, domain.high)
          ? code
          : NaN;
    if (Number.isNaN(x[slot])) fail("usage", `For \`${name}\`, ${domain.refusal(value)}`);
  }
  const missing = names.filter((name, k) => !seen.has(name) && slots[k] !== clock);
  if (missing.length > 0)
    fail(
      "usage",
      `Every state needs a value, and none is given for ${listed(missing.map(quoted))}.`,
    );
  if (!exists(program, x)) fail("usage", "`states where` rules out that state.");
  return x;
}
