/** docs/lints.md explains each. */
export const LINT_CODES = [
  "unused",
  "idle-state",
  "idle-action",
  "same-choice",
  "never-allowed",
  "dead-branch",
  "never-stops",
  "unreachable",
  "discount-rate",
  "units",
  "whole-share",
  "off-grid",
  "grid-leak",
  "grid-equality",
  "few-nodes",
  "one-trap",
  "terminal-at-stop",
  "stale-observation",
  "unlearnable",
  "revealed",
  "odd-space",
  "bad-allow",
] as const;

export type LintCode = (typeof LINT_CODES)[number];

export function isLintCode(word: string): word is LintCode {
  return (LINT_CODES as readonly string[]).includes(word);
}

/**
 * The codes, known or not, that a comment such as `# allow unused, off-grid: why` names. Undefined
 * for any other comment, such as `# allow for losses in winter`.
 */
export function allowedBy(comment: string): string[] | undefined {
  const [, list, rest] = /^#+\s*allow\s+(\w[\w-]*(?:\s*,\s*\w[\w-]*)*)(.*)/.exec(comment) ?? [];
  if (!list) return undefined;
  const codes = list.split(/\s*,\s*/);
  if (isLintCode(codes[0]))
    return [
      ...codes,
      ...rest
        .split(/[^\w\s-]/)[0]
        .split(/\s+/)
        .filter(isLintCode),
    ];
  return /^\s*(:|$)/.test(rest) ? codes : undefined;
}
