import { type Span, textOf } from "../../base/diagnostics/source.js";
import { listed } from "../../base/diagnostics/wording.js";
import { daysIn } from "../../base/values/dimensions.js";
import { figure } from "../../base/values/numbers.js";
import { periodOf, unitOf } from "../../base/values/units.js";
import { unqualified } from "../../compiler/model/stage-scopes.js";
import { isSemiMarkov } from "../../compiler/plan/factoring.js";
import type { Declaration, Expression, ExpressionOf } from "../../compiler/syntax/tree.js";
import { expressionsIn, usesIn } from "../names.js";
import type { Lint, Subject } from "../subject.js";
import { bare, clashOf, isRate, product, SWITCH, type Term, termIn } from "../terms.js";

/** These give a value in the unit of their arguments. */
const ALIKE = "abs floor ceil round min max clamp expected sum mean normal uniform poisson".split(
  " ",
);
/** The arguments of any distribution that are in the unit of its draws. */
const LIKE_DRAWS = ["mean", "sd", "size"];
/** A chain of `let`s is followed no deeper than this, which spares the stack. */
const DEEPEST = 400;

function unitsText({ named }: Term): string {
  return listed([...new Set(named.map(({ name, unit }) => `\`${name}\` is in ${unit}`))]);
}

class Checker {
  readonly lints: Lint[] = [];
  private readonly declared = new Map<string, Declaration>();
  private readonly terms = new Map<Declaration, Term>();
  private readonly units: Subject["model"]["units"];
  private readonly unitDays?: number;
  /** Without durations, each step takes one unit of time. */
  private stepDays?: number;
  /** The references of the declaration in hand that are not to its indices or arguments. */
  private free = new Set<object>();
  private depth = 0;

  constructor(private readonly subject: Subject) {
    const { model, flattened } = subject;
    this.units = model.units;
    this.unitDays = daysIn(unitOf(model.units, "time"));
    this.stepDays = isSemiMarkov(model) ? undefined : this.unitDays;
    for (const own of flattened.declarations.toReversed())
      if ("name" in own && !["next", "policy"].includes(own.kind))
        this.declared.set(own.name.text, own);
  }

  private compare(expected: Term, found: Term, span: Span, what?: string): void {
    const clash = clashOf(expected, found, this.stepDays);
    if (!clash) return;
    const opening = `${what ?? unitsText(expected)}, but ${unitsText(found)}.`;
    const size = clash === "kind" ? 0 : Math.max(clash.ratio, 1 / clash.ratio);
    const message =
      clash === "kind"
        ? `${opening} They measure different things.`
        : `${opening} ${clash.isOfTime && !what ? `A step is one ${periodOf(this.units)}, so they` : "They"} differ by a factor of ${figure(size, 3)}.`;
    this.lints.push({ code: "units", message, span });
  }

  /** A chance or a discount is a plain number for one step. */
  private requirePlain(expression: Expression, what: string): void {
    const found = this.of(expression);
    if (!isRate({ ...found, powers: {} })) return;
    const period = found.powers.time ? `for one ${periodOf(this.units)}` : "a plain number";
    this.compare(termIn("", "1"), found, expression.span, `${what} is ${period}`);
  }

  /** The unit of formulas that are added, compared or chosen between. */
  private alike(expressions: Expression[]): Term {
    const terms = expressions.map((own) => this.of(own));
    const named = terms.filter(({ named }) => named.length > 0);
    const first = named.find(({ isLoose }) => !isLoose) ?? named[0];
    if (!first) return terms.every((term) => term === SWITCH) ? SWITCH : bare();
    terms.forEach((term, k) => this.compare(first, term, expressions[k].span));
    // In `1 - n / 100`, the 100 is in the unit of `n`.
    return first.isLoose && named.length < terms.length && !isRate(first) ? bare() : first;
  }

  private call({ name, args }: ExpressionOf<"call">): Term {
    const values = args.map(({ value }) => value);
    const chance = args.find((own) => own.name?.text === "prob" || name.text === "bernoulli");
    if (chance) this.requirePlain(chance.value, "A chance");
    if (name.text === "bernoulli") return SWITCH;
    if (ALIKE.includes(name.text)) return this.alike(values);
    const terms = values.map((value) => this.of(value));
    // `exp(-rate)` is a factor for the rate's own period.
    if (name.text === "exp" && isRate(terms[0])) return terms[0];
    const located = args.findIndex((own) => LIKE_DRAWS.includes(own.name?.text ?? ""));
    const own = this.declared.get(name.text);
    if (own?.kind === "let") return own.unit ? termIn(textOf(name.span), own.unit) : bare();
    return located < 0 || name.text === "negbinomial" ? bare() : terms[located];
  }

  private of(expression: Expression): Term {
    if (++this.depth > DEEPEST) return (this.depth--, bare());
    const term = this.inferred(expression);
    this.depth--;
    return term;
  }

  private inferred(e: Expression): Term {
    switch (e.kind) {
      case "number":
        return bare(e.value);
      case "name":
      case "index":
      case "next": {
        const own = this.free.has(e.name) ? this.declared.get(e.name.text) : undefined;
        if (own) return this.named(own);
        const time = e.name.text === "time" && unitOf(this.units, "time");
        return time ? termIn("time", time) : bare();
      }
      case "negate":
        return this.of(e.operand);
      case "arithmetic": {
        if (e.operator === "+" || e.operator === "-") return this.alike([e.left, e.right]);
        const [left, right] = [this.of(e.left), this.of(e.right)];
        if (e.operator !== "^") return product(left, right, e.operator === "*" ? 1 : -1);
        const isNumber = left.named.length === 0 && !left.isVarying && e.right.kind === "number";
        return isNumber ? bare(left.factor ** right.factor) : bare();
      }
      case "comparison":
        this.alike(e.operands);
        return SWITCH;
      case "if":
        this.of(e.condition);
        return this.alike([e.then, e.otherwise]);
      case "match":
        return this.alike([...e.entries.map(({ value }) => value), e.otherwise ?? []].flat());
      case "call":
        return this.call(e);
      case "aggregate": {
        const body = this.of(e.body);
        return ALIKE.includes(e.name.text) ? body : bare();
      }
      default:
        for (const inner of expressionsIn(e)) this.of(inner);
        return ["and", "or", "not", "in", "boolean"].includes(e.kind) ? SWITCH : bare();
    }
  }

  private within<T>(declaration: Declaration, work: () => T): T {
    const outer = this.free;
    this.free = new Set(usesIn(declaration).free);
    const result = work();
    this.free = outer;
    return result;
  }

  /** A `let` or a draw without a unit has that of its formula. */
  private named(own: Declaration): Term {
    if (!("name" in own)) return bare();
    const name = unqualified(own.name.text);
    const isReward = own.kind === "reward" || own.kind === "terminal";
    const unit = own.unit ?? (isReward ? unitOf(this.units, name) : undefined);
    if (unit) return termIn(name, unit);
    if (own.kind === "param") {
      const { node } = this.subject.model.parameters.find((one) => one.name === name)!;
      return bare((node.value as ArrayLike<number>)[0]);
    }
    if (own.kind === "state" || own.kind === "action")
      return textOf(own.set.span) === "bool" ? SWITCH : bare();
    if (!this.terms.has(own) && "value" in own) {
      // An element may be defined by earlier ones.
      this.terms.set(own, bare());
      this.terms.set(
        own,
        this.within(own, () => this.of(own.value)),
      );
    }
    return this.terms.get(own) ?? bare();
  }

  private give(name: string, value: Expression): void {
    const target = this.declared.get(name);
    const hasUnit = target && (target.unit || ["reward", "terminal"].includes(target.kind));
    this.compare(hasUnit ? this.named(target) : bare(), this.of(value), value.span);
  }

  /** The arguments of a `goto` give states their values. */
  private enter(target: Expression): void {
    if (target.kind === "call")
      for (const { name, value } of target.args) this.give(name!.text, value);
    else for (const inner of expressionsIn(target)) this.enter(inner);
  }

  private declaration(own: Declaration): void {
    if (own.kind === "goto") this.enter(own.value);
    else if (own.kind === "start" || own.kind === "policy") {
      if (own.kind === "start" && own.stage) this.enter(own.stage);
      const lines = own.kind === "start" ? own.assignments : own.lines;
      for (const { name, value } of lines) this.give(name.text, value);
    } else if (own.kind === "duration") {
      const unit = unitOf(this.units, "time");
      this.compare(unit ? termIn("time", unit) : bare(), this.of(own.value), own.value.span);
    } else if (own.kind === "objective" || own.kind === "constraint") {
      const { discount, horizon, kind, reward } = own.criterion;
      const [unit, limited] = [unitOf(this.units, "time"), unitOf(this.units, reward.text)];
      // A discount is for one unit of time, whatever the steps take.
      const { stepDays } = this;
      this.stepDays = this.unitDays;
      if (discount) this.requirePlain(discount, "The discount");
      this.stepDays = stepDays;
      if (horizon && unit) this.compare(termIn("time", unit), this.of(horizon), horizon.span);
      if (own.kind === "constraint" && limited && kind === "total")
        this.compare(termIn(reward.text, limited), this.of(own.bound), own.bound.span);
    } else if ("name" in own && "value" in own && own.value) this.give(own.name.text, own.value);
    else if ("condition" in own) this.of(own.condition);
  }

  check(own: Declaration): void {
    this.within(own, () => this.declaration(own));
  }
}

/** The parts of one reward are added up, so they must agree. */
function* rewardParts({ flattened }: Subject): Iterable<Lint> {
  const first = new Map<string, string>();
  for (const own of flattened.declarations) {
    if ((own.kind !== "reward" && own.kind !== "terminal") || !own.unit) continue;
    const name = unqualified(own.name.text);
    const earlier = first.get(name) ?? own.unit;
    first.set(name, earlier);
    if (earlier === own.unit) continue;
    const message = `\`${name}\` is in ${own.unit} here, but in ${earlier} before. Its parts are added up as they are.`;
    yield { code: "units", message, span: own.name.span };
  }
}

export function* units(subject: Subject): Iterable<Lint> {
  yield* rewardParts(subject);
  if (!subject.model.units) return;
  const checker = new Checker(subject);
  for (const own of subject.flattened.declarations) checker.check(own);
  yield* checker.lints;
}
