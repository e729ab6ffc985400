// Turns a fault that the runtime met into a diagnostic with its place in the source and its cause.
import { type Diagnostic, DiagnosticError, type Witness } from "../base/diagnostics/diagnostic.js";
import { type Span, textOf } from "../base/diagnostics/source.js";
import { Impossible } from "../base/math/distribution.js";
import { DISTRIBUTIONS } from "./model/builtins.js";
import { type Clause, type Model, nodesOf, type Part, type Step } from "./model/model.js";
import { drawsUnder, isExpectation, isNumeric, type Node, reachable } from "./model/node.js";
import { TooManyOutcomes } from "../runtime/mdp/too-large.js";
import { Fault, Refusal, type Formula } from "../runtime/mdp/fault.js";
import { type Domain, shortNumber } from "../base/values/domain.js";
import { Interpreter, type Values } from "./interpreter.js";

/** Something that must be finite, and perhaps a member of a part's set. */
interface Suspect extends Clause {
  subject: string;
  part?: Part;
  formula?: Formula;
}

function stepOf({ steps }: Model, { x }: Fault): Step {
  return steps[steps.length > 1 ? x[0] : 0] ?? steps[0];
}

function suspectsOf(model: Model, fault: Fault): Suspect[] {
  const { site } = fault;
  const step = stepOf(model, fault);
  const called = (subject: string, ...clauses: (Clause | undefined)[]): Suspect[] =>
    clauses.flatMap((clause) => (clause ? [{ ...clause, subject }] : []));
  const forParts = (parts: Part[], clauses: Clause[], prefix: string): Suspect[] =>
    clauses.map((clause, k) => ({
      ...clause,
      subject: `${prefix}${parts[k].name}\``,
      part: parts[k],
      formula: `state ${k}`,
    }));
  const tagged = (formula: Formula, suspects: Suspect[]): Suspect[] =>
    suspects.map((suspect) => ({ ...suspect, formula }));
  switch (site.kind) {
    case "exists":
      return called("`states where`", ...model.existence);
    case "stop":
      return called("`stop when`", ...step.stops);
    case "require":
      return called("a `require`", ...step.requirements);
    case "start":
      return forParts(model.states, model.start!, "the start of `");
    case "prior":
      return model.unknowns.flatMap(({ prior: node, parameter }) =>
        called(`the unknown \`${parameter.name}\``, node.span && { node, span: node.span }),
      );
    case "terminal":
      return called(
        `\`terminal ${model.rewards[site.reward]}\``,
        step.rewards[site.reward].terminal,
      );
    case "policy":
      return forParts(
        model.actions,
        step.policies[model.policies.findIndex(({ name }) => name === site.policy)] ?? [],
        "the policy's `",
      );
    case "step":
      return [
        ...forParts(model.states, step.next, step.name ? "the next `" : "`next "),
        ...step.observations.flatMap((clause, k) =>
          tagged(
            `observation ${k}`,
            called(`the observation \`${model.observations[k].name}\``, clause),
          ),
        ),
        ...step.rewards.flatMap((parts, k) =>
          tagged(
            `reward ${k}`,
            called(`the reward \`${model.rewards[k]}\``, parts.step, parts.end),
          ),
        ),
        ...tagged("duration", called("the duration", step.duration)),
      ];
    default:
      return [];
  }
}

/** The suspect that the runtime itself holds to be at fault, where it can tell. */
function namedBy({ site }: Fault, suspects: Suspect[]): Suspect | undefined {
  if (site.kind === "step" || site.kind === "start")
    return suspects.find(({ formula }) => formula === site.formula);
  return site.kind === "prior" || site.kind === "policy" ? undefined : suspects[0];
}

function isFaulty({ node, part }: Suspect, values: Values): boolean {
  const value = values.get(node) as number;
  return (
    !Number.isFinite(value) || (part !== undefined && !part.grid && !part.domain.contains(value))
  );
}

/** A place for a fault that no single expression is to blame for. */
function placeOf(model: Model, fault: Fault, interpreter: Interpreter): Span | undefined {
  const {
    site,
    diagnostics: [{ code }],
  } = fault;
  const { requirements, duration } = stepOf(model, fault);
  if (code === "no-time" && model.objective?.per === undefined) return duration.span;
  if (site.kind === "loop" || site.kind === "objective") return model.objective?.span;
  if (code === "no-such-state")
    return (site.kind === "start" ? model.start![0] : model.existence[0]).span;
  const isOutside = ({ node: { value } }: Clause, k: number): boolean =>
    (value as number) < model.states[k].domain.low ||
    (value as number) > model.states[k].domain.high;
  if (site.kind === "start") return model.start!.find(isOutside)?.span;
  if (site.kind === "policy") return model.policies.find(({ name }) => name === site.policy)?.span;
  if (site.kind !== "dead-end" && code !== "forbidden-decision") return undefined;
  const values = interpreter.evaluate(nodesOf(requirements), () => NaN);
  return requirements.find(({ node }) => values.get(node) === 0)?.span;
}

export function snippet(span: Span): string {
  const text = textOf(span).replace(/\s+/g, " ");
  return `\`${text.length > 60 ? `${text.slice(0, 57)}…` : text}\``;
}

function causeOf(model: Model, node: Node, values: Values): string {
  const numbers = node.args.filter(isNumeric).map((arg) => shortNumber(values.get(arg) as number));
  const value = values.get(node);
  if (value instanceof Impossible) {
    const names = [...DISTRIBUTIONS.values()]
      .flat()
      .find(({ op }) => op === node.op && op !== "multinomial" && op !== "dirichlet")?.names;
    const given = names
      ? `, and it is given ${numbers.map((number, k) => (names.length > 1 ? `${names[k]}: ${number}` : number)).join(", ")}`
      : "";
    return value.reason + given;
  }
  if (node.op === "element" && node.args[0].op !== "list") return "that is the value it was given";
  switch (node.op) {
    case "multiply":
      return `it multiplies ${numbers[0]} by ${numbers[1]}`;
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
    case "log":
    case "log10":
    case "sqrt":
    case "logit":
      return `it takes the ${node.op} of ${numbers[0]}`;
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
    (draw) =>
      ["draw", "unknown"].includes(draw.variable?.role ?? "") && Number.isFinite(values.get(draw)),
  );
  const witness = Object.fromEntries(
    draws.map((draw) => [draw.name!, show(values.get(draw) as number, draw.variable!.domain)]),
  );
  if (Number.isFinite(value)) {
    const { domain, role } = part!;
    const shown = domain.kind === "number" ? shortNumber(value) : show(value, domain);
    const isBetween = value > domain.low && value < domain.high;
    const advice =
      domain.kind !== "number" || root.value !== undefined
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
  { program, x, draws }: Fault,
): Values {
  const unknowns = new Map(
    model.unknowns.map(({ variable }, k) => [variable, x[program.unknowns[k]]]),
  );
  const own = drawsUnder(nodesOf(suspects)).filter(({ variable }) => !unknowns.has(variable!));
  return interpreter.evaluate(
    nodesOf(suspects),
    (draw) => unknowns.get(draw.variable!) ?? draws![own.indexOf(draw)],
  );
}

function placeRefusal(model: Model, { about, diagnostics: [general] }: Refusal): Diagnostic {
  if (about === undefined) return general;
  if (typeof about === "number")
    return { ...general, span: model.objective!.constraints[about].span };
  if (typeof about === "object") {
    const { next, observations, duration } = model.steps[about.stage];
    return { ...general, span: [...next, ...observations, duration][about.quantity]?.span };
  }
  const unseen =
    model.unknowns.find(({ prior }) => prior.span)?.prior.span ??
    model.states.find((state) => state.unseen)?.span;
  return {
    ...general,
    span:
      about === "existence"
        ? model.existence[0].span
        : about === "learning"
          ? (model.learning.span ?? unseen)
          : model.objective?.span,
  };
}

/** At the declaration that most of the draws come from. */
function placeDraws(model: Model, { reward, diagnostics: [general] }: TooManyOutcomes): Diagnostic {
  const clauses = model.steps.flatMap(({ next, rewards }) =>
    reward === undefined ? next : Object.values(rewards[model.rewards.indexOf(reward)]),
  );
  const spans = reachable(nodesOf(clauses)).flatMap(({ op, span }) =>
    op === "draw" ? [span] : [],
  );
  const count = (span?: Span): number => spans.filter((other) => other === span).length;
  return { ...general, span: [...new Set(spans)].sort((a, b) => count(b) - count(a))[0] };
}

function traceFault(model: Model, fault: Fault): Diagnostic {
  const [general] = fault.diagnostics;
  const interpreter = new Interpreter(model, fault.program, fault.x.slice());
  const suspects = general.code === "no-such-state" ? [] : suspectsOf(model, fault);
  const replayed =
    fault.draws && suspects.length > 0 ? replay(model, interpreter, suspects, fault) : undefined;
  for (const suspect of suspects) {
    let values = replayed;
    const isFound = values
      ? isFaulty(suspect, values)
      : interpreter.search([suspect.node], (tried) => isFaulty(suspect, (values = tried)));
    if (!isFound) continue;
    const traced = describe(model, suspect, values!, interpreter);
    return { ...general, ...traced, witness: { ...general.witness, ...traced.witness } };
  }
  const named = namedBy(fault, suspects);
  const span = placeOf(model, fault, interpreter) ?? named?.span;
  if (
    general.code !== "undefined-value" ||
    !named ||
    fault.draws ||
    drawsUnder([named.node]).length === 0
  )
    return { ...general, span };
  // No single outcome is at fault, so the integral over them is.
  return {
    ...general,
    span,
    message: `${general.message} It has no mean over its draws, as when one that can come near 0 divides something. Bound the formula, or the draw.`,
  };
}

/** What the runtime threw, with its place in the model's source if it is a fault of the model. */
export function withPlace(model: Model, thrown: unknown): unknown {
  if (thrown instanceof TooManyOutcomes) return new DiagnosticError([placeDraws(model, thrown)]);
  if (thrown instanceof Fault) return new DiagnosticError([traceFault(model, thrown)]);
  return thrown instanceof Refusal ? new DiagnosticError([placeRefusal(model, thrown)]) : thrown;
}
