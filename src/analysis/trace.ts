// Turns a fault that the runtime met into a diagnostic with its place in the source and its cause.
import type { Diagnostic, Witness } from "../diagnostics/diagnostic.js";
import { type Span, textOf } from "../diagnostics/source.js";
import { Impossible } from "../math/distribution.js";
import { type Clause, type Model, nodesOf, type Part } from "../model/model.js";
import { drawsUnder, isExpectation, isNumeric, type Node, reachable } from "../model/node.js";
import type { Fault } from "../runtime/fault.js";
import { type Domain, shortNumber } from "../values/domain.js";
import { Interpreter, type Values } from "./interpreter.js";

/** Something that must be finite, and perhaps a member of a part's set. */
interface Suspect extends Clause {
  subject: string;
  part?: Part;
}

function suspectsOf(model: Model, { site }: Fault): Suspect[] {
  const called =
    (subject: string) =>
    (clause: Clause): Suspect => ({ ...clause, subject });
  const forParts = (parts: Part[], clauses: Clause[], prefix: string): Suspect[] =>
    clauses.map((clause, k) => ({
      ...clause,
      subject: `${prefix}${parts[k].name}\``,
      part: parts[k],
    }));
  switch (site.kind) {
    case "exists":
      return model.existence.map(called("`states where`"));
    case "stop":
      return model.stops.map(called("`stop when`"));
    case "require":
      return model.requirements.map(called("a `require`"));
    case "start":
      return forParts(model.states, model.start!, "the start of `");
    case "terminal":
      return [
        called(`\`terminal ${model.rewards[site.reward].name}\``)(
          model.rewards[site.reward].terminal!,
        ),
      ];
    case "policy":
      return forParts(
        model.actions,
        model.policies.find(({ name }) => name === site.policy)?.actions ?? [],
        "the policy's `",
      );
    case "step": {
      const rewards = model.rewards.flatMap(({ name, step }) =>
        step ? [called(`the reward \`${name}\``)(step)] : [],
      );
      return [...forParts(model.states, model.next, "`next "), ...rewards];
    }
    default:
      return [];
  }
}

function isFaulty({ node, part }: Suspect, values: Values): boolean {
  const value = values.get(node) as number;
  return (
    !Number.isFinite(value) || (part !== undefined && !part.grid && !part.domain.contains(value))
  );
}

/** A place for a fault that no single expression is to blame for. */
function placeOf(
  model: Model,
  { site, diagnostics: [{ code }] }: Fault,
  interpreter: Interpreter,
): Span | undefined {
  if (site.kind === "loop") return model.objective?.span;
  if (code === "no-such-state")
    return (site.kind === "start" ? model.start![0] : model.existence[0]).span;
  if (site.kind === "start")
    return model.start!.find(
      ({ node }, k) =>
        typeof node.value === "number" &&
        (node.value < model.states[k].domain.low || node.value > model.states[k].domain.high),
    )?.span;
  if (site.kind === "policy") return model.policies.find(({ name }) => name === site.policy)?.span;
  if (site.kind !== "dead-end") return undefined;
  const values = interpreter.evaluate(nodesOf(model.requirements), () => NaN);
  return model.requirements.find(({ node }) => values.get(node) === 0)?.span;
}

function snippet(span: Span): string {
  const text = textOf(span).replace(/\s+/g, " ");
  return `\`${text.length > 60 ? `${text.slice(0, 57)}…` : text}\``;
}

function causeOf(model: Model, node: Node, values: Values): string {
  const numbers = node.args.filter(isNumeric).map((arg) => shortNumber(values.get(arg) as number));
  const value = values.get(node);
  if (value instanceof Impossible) {
    const given =
      node.op === "categorical" || node.op === "multinomial"
        ? ""
        : `, and it is given ${numbers.join(" and ")}`;
    return value.reason + given;
  }
  switch (node.op) {
    case "divide":
      return `it divides ${numbers[0]} by ${numbers[1]}`;
    case "position": {
      const domain = node.args[0].value as Domain;
      return `its index is ${domain.kind === "label" ? model.labels[Number(numbers[0])] : numbers[0]}, which is not in ${domain.describe()}`;
    }
    case "unmatched":
      return "none of its cases matches";
    case "interpolate":
      return "its first list does not increase";
    case "power":
      return `it raises ${numbers[0]} to the power ${numbers[1]}`;
    default:
      return numbers.length > 0
        ? `it is computed from ${numbers.join(" and ")}`
        : "it has no finite value";
  }
}

function describe(
  model: Model,
  suspect: Suspect,
  found: Values,
  interpreter: Interpreter,
): Omit<Diagnostic, "severity"> {
  const { node: root, part, subject } = suspect;
  const value = found.get(root) as number;
  const { node, values } = Number.isFinite(value)
    ? { node: root, values: found }
    : interpreter.origin(root, found);
  const show = (code: number, domain?: Domain): Witness[string] =>
    domain?.kind === "label" ? model.labels[code] : (domain?.show(code) ?? code);
  const draws = reachable([node], isExpectation).filter(
    (draw) => draw.op === "draw" && Number.isFinite(values.get(draw)),
  );
  const witness = Object.fromEntries(
    draws.map((draw) => [draw.name!, show(values.get(draw) as number, draw.variable!.domain)]),
  );
  if (Number.isFinite(value)) {
    const { domain, role } = part!;
    const shown = domain.kind === "number" ? shortNumber(value) : show(value, domain);
    const isBetween = value > domain.low && value < domain.high;
    const advice =
      domain.kind !== "number"
        ? ""
        : !isBetween
          ? " Nothing is clipped silently: use `min`, `max` or `clamp`, or widen the set."
          : ` Nothing is rounded silently: use \`round\`${role === "state" ? ", or declare the state with `grid`" : ""}.`;
    const message = `${subject[0].toUpperCase()}${subject.slice(1)} is ${shown}, which is not in ${domain.describe()}.${advice}`;
    return { code: "outside-set", message, span: suspect.span, witness };
  }
  const span = node.op === "constant" ? suspect.span : (node.span ?? suspect.span);
  const arisen = values.get(node);
  const code =
    arisen instanceof Impossible
      ? arisen.code
      : Number.isNaN(arisen)
        ? "undefined-value"
        : "infinite-value";
  const state =
    arisen instanceof Impossible
      ? "is not a distribution"
      : Number.isNaN(arisen)
        ? "is undefined"
        : "is infinite";
  return {
    code,
    message: `${snippet(span)} ${state}: ${causeOf(model, node, values)}. That reaches ${subject}.`,
    span,
    witness,
  };
}

/** In simulation the draws are known, in the order in which the generated code takes them. */
function replay(
  model: Model,
  interpreter: Interpreter,
  suspects: Suspect[],
  { unknowns, draws }: NonNullable<Fault["chance"]>,
): Values {
  const given = new Map(model.unknowns.map(({ node }, k) => [node, unknowns[k]]));
  drawsUnder(nodesOf(suspects))
    .filter((draw) => !given.has(draw))
    .forEach((draw, k) => given.set(draw, draws[k]));
  return interpreter.evaluate(nodesOf(suspects), (draw) => given.get(draw)!);
}

export function traceFault(model: Model, fault: Fault): Diagnostic {
  const [general] = fault.diagnostics;
  const interpreter = new Interpreter(model, fault.x);
  const suspects = general.code === "no-such-state" ? [] : suspectsOf(model, fault);
  const replayed =
    fault.chance && suspects.length > 0
      ? replay(model, interpreter, suspects, fault.chance)
      : undefined;
  for (const suspect of suspects) {
    let values = replayed;
    const isFound = values
      ? isFaulty(suspect, values)
      : interpreter.search([suspect.node], (tried) => isFaulty(suspect, (values = tried)));
    if (!isFound) continue;
    const traced = describe(model, suspect, values!, interpreter);
    return { ...general, ...traced, witness: { ...general.witness, ...traced.witness } };
  }
  const named = suspects.find(({ subject }) =>
    general.message.toLowerCase().includes(subject.toLowerCase()),
  );
  return { ...general, span: placeOf(model, fault, interpreter) ?? named?.span };
}
