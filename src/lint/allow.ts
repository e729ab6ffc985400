// `# allow code` comments, which silence a lint on one declaration.
import { allowedBy, isLintCode, LINT_CODES } from "../base/diagnostics/lint-codes.js";
import type { Source, Span } from "../base/diagnostics/source.js";
import { suggestion } from "../base/diagnostics/wording.js";
import type { Declaration } from "../compiler/syntax/tree.js";
import type { Lint } from "./subject.js";

interface Allowance {
  codes: string[];
  comment: Span;
  target?: Span;
}

/** The declaration that a comment stands in or ends the line of, or else the next one. */
function targetOf(comment: Span, declarations: Declaration[]): Span | undefined {
  const { source, start } = comment;
  const found = declarations.find(
    ({ span }) =>
      span.source === source &&
      (span.end > start || !/[\r\n]/.test(source.text.slice(span.end, start))),
  );
  const isInside = found?.kind === "stage" && found.span.start < start;
  return (isInside ? targetOf(comment, found.declarations) : undefined) ?? found?.span;
}

function allowancesIn(source: Source, declarations: Declaration[]): Allowance[] {
  return [...source.text.matchAll(/"[^"\r\n]*"|#[^\r\n]*/g)].flatMap(({ 0: text, index }) => {
    const codes = allowedBy(text);
    const comment = { source, start: index, end: index + text.length };
    return codes ? [{ codes, comment, target: targetOf(comment, declarations) }] : [];
  });
}

function unknownCodes({ codes, comment }: Allowance): Lint[] {
  return codes
    .filter((code) => !isLintCode(code))
    .map((code) => ({
      code: "bad-allow",
      message: `There is no lint \`${code}\`, so this silences nothing.${suggestion(code, LINT_CODES) || " A lint's code stands in brackets after `warning`; errors cannot be silenced."}`,
      span: comment,
    }));
}

/** The lints that no comment silences, and one for each code in `root`'s comments that does not exist. */
export function unsilenced(lints: Lint[], root: Source, declarations: Declaration[]): Lint[] {
  const sources = new Set([root, ...lints.map(({ span }) => span.source)]);
  const allowances = [...sources].flatMap((source) => allowancesIn(source, declarations));
  const silences = ({ codes, target }: Allowance, { code, span }: Lint): boolean =>
    codes.includes(code) &&
    target?.source === span.source &&
    target.start <= span.start &&
    span.start < target.end;
  return [
    ...lints.filter((lint) => !allowances.some((allowance) => silences(allowance, lint))),
    ...allowances.filter(({ comment }) => comment.source === root).flatMap(unknownCodes),
  ];
}
