// Which decisions are open in one state, and which `require` closes each of the others.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { positionOf, type Span, textOf } from "../../base/diagnostics/source.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { compileExpressions } from "../../compiler/expressions.js";

const MOST = { tried: 1e6, named: 12 };

/** A `require` or a `stop when`, as the model has it. */
export interface Quotation {
  condition: string;
  description?: string;
  file: string;
  line: number;
}

export interface Forbidden extends Quotation {
  /** How many decisions it is the first to rule out, and the first few of those. */
  count: number;
  actions: Witness[];
}

export function quotationOf({ unroller }: Compiled, span: Span): Quotation {
  const declaration = unroller!.loaded.declarations.find(
    (own) => "condition" in own && own.condition.span === span,
  );
  return {
    condition: textOf(span).replace(/#.*/g, "").replace(/\s+/g, " "),
    description: declaration?.description,
    file: span.source.path,
    line: positionOf(span.source, span.start).line,
  };
}

export function actionAt(program: Program, x: Point, decision: number): Witness {
  program.decide(x, decision);
  return program.show(x, program.actions);
}

/** The decisions that differ from one by a single member of a single action. */
export function neighboursOf(program: Program, x: Point, decision: number): number[] {
  return program.stageAt(x).actions.flatMap((slot) =>
    [-1, 1].flatMap((move) => {
      const { domain, size } = program.slots[slot];
      program.decide(x, decision);
      const position = domain.position(x[slot]) + move;
      if (position < 0 || position >= size) return [];
      x[slot] = domain.valueAt(position);
      return [program.decisionAt(x)];
    }),
  );
}

/** In declared order. Of too many to try, the allowed ones if those can be listed, and those `around` a decision. */
export function decisionsAt(
  compiled: Compiled,
  program: Program,
  x: Point,
  around = 0,
): { allowed: number[]; forbidden: Forbidden[] } {
  const stage = program.stageAt(x);
  const { requirements } = compiled.model.steps[program.stages.indexOf(stage)];
  const { formulas: probes } = compileExpressions(
    compiled.planned,
    program,
    requirements.map(({ node }) => node),
  );
  const forbidden = requirements.map(({ span }): Forbidden => ({
    ...quotationOf(compiled, span),
    count: 0,
    actions: [],
  }));
  const count = program.combinations(stage.actions);
  const listed = count <= MOST.tried ? undefined : program.decisionsIn(x).listedAt(x, MOST.tried);
  const isListed = listed !== undefined && listed.length <= MOST.tried;
  const near = (): number[] => [around, ...neighboursOf(program, x, around)].sort((a, b) => a - b);
  const tried =
    count <= MOST.tried
      ? Array.from({ length: count }, (_, decision) => decision)
      : [...new Set([...(isListed ? listed : []), ...near()])];
  const allowed = tried.filter((decision) => {
    program.decide(x, decision);
    const broken = forbidden[probes.findIndex((holds) => holds(x) !== 1)];
    if (broken && broken.count++ < MOST.named) broken.actions.push(actionAt(program, x, decision));
    return !broken;
  });
  if (isListed && forbidden.length === 1 && forbidden[0].count > 0)
    forbidden[0].count = count - allowed.length;
  return { allowed, forbidden: forbidden.filter((own) => own.count > 0) };
}
