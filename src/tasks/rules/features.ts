// What rules may ask about: states, the time, `let`s of the state, and beliefs.
import { equal } from "../../base/math/scalar.js";
import { dot } from "../../base/math/vector.js";
import { MOST_VALUES_LISTED } from "../../runtime/beliefs/marginals.js";
import type { Formula } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Domain } from "../../base/values/domain.js";
import { letsOfState } from "../explain/lets.js";
import type { Compiled } from "../../compiler/pipeline.js";
import type { Feature } from "./list.js";
import { canSpell } from "./wording.js";

/** The members worth asking about: of two, one says all. */
function askable(domain: Domain): { code: number; text: string }[] {
  return Array.from(domain.values, (code) => ({ code, text: String(domain.show(code)) })).slice(
    domain.size === 2 ? 1 : 0,
  );
}

function featuresOf(name: string, read: Formula, isWhole: boolean, domain?: Domain): Feature[] {
  const own = { text: name, about: { name }, read, isSpelt: canSpell(name) };
  if (!domain || domain.kind === "number") return [{ ...own, isWhole }];
  if (domain.kind === "boolean") {
    const about = { name, member: "true", other: "false" };
    return [{ ...own, about, says: [`not ${name}`, name] }];
  }
  const [first] = domain.data.labels!;
  return askable(domain).map(({ code, text }) => ({
    text: name,
    about: { name, member: text, other: domain.size === 2 ? first : undefined },
    read: (x) => equal(read(x), code),
    isSpelt: own.isSpelt && canSpell(text),
    says: [
      domain.size === 2 && canSpell(first) ? `${name} == ${first}` : `${name} != ${text}`,
      `${name} == ${text}`,
    ],
  }));
}

/** A policy reads a belief as the mean of something unseen. */
function beliefFeatures(program: Program): Feature[] {
  return program.beliefs.variables.flatMap(({ name, domain, positions }) => {
    const mean = (score: (code: number) => number, member?: string): Feature => {
      const scores = Float64Array.from(positions, (position) => score(domain.at(position)));
      return {
        text: `expected(${member === undefined ? name : `${name} == ${member}`})`,
        about: { name, member: domain.kind === "boolean" ? "true" : member, isBelief: true },
        read: (_, weights) => dot(weights, scores),
        isSpelt: canSpell(name) && canSpell(member ?? name),
      };
    };
    const hasShares =
      domain.kind === "label" || (domain.size > 2 && domain.size <= MOST_VALUES_LISTED);
    return [
      ...(domain.kind === "label" ? [] : [mean((code) => code)]),
      ...(hasShares ? askable(domain) : []).map(({ code, text }) =>
        mean((own) => Number(own === code), text),
      ),
    ];
  });
}

export interface RuleSubject extends Compiled {
  /** Which `let`s rules may ask about, by name. By default, all. */
  mayAsk?: (name: string) => boolean;
}

/** The plainest first, since of two that serve equally the first is taken. */
export function featuresIn(compiled: RuleSubject, program: Program, stage: number): Feature[] {
  const { model, loaded } = compiled;
  const { slots, timeSlot, definition } = program;
  const states = program.stages[stage].states
    .slice(definition.stages ? 1 : 0)
    .filter((slot) => !slots[slot].hidden)
    .flatMap((slot) => {
      const { name, domain, grid } = slots[slot];
      return featuresOf(name, (x) => x[slot], domain.whole && !grid, domain);
    });
  const isTimeTaken =
    model.labels.includes("time") ||
    loaded.declarations.some((other) => "name" in other && other.name.text === "time");
  const time: Feature[] =
    program.criterion === "horizon" && !isTimeTaken
      ? [
          {
            text: "time",
            about: { name: "time" },
            read: (x) => x[timeSlot],
            isSpelt: true,
            isWhole: true,
            time: "is",
          },
        ]
      : [];
  const derived = letsOfState(compiled, program, stage)
    .filter(({ name }) => compiled.mayAsk?.(name) ?? true)
    .flatMap(({ name, node, domain, read }) =>
      featuresOf(name, read, node.range.whole, domain).map((feature): Feature =>
        node.reads & model.time.bit ? { ...feature, time: "reads" } : feature,
      ),
    );
  return [...states, ...time, ...beliefFeatures(program), ...derived];
}
