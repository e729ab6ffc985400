import type { Diagnostic, Fix } from "../../base/diagnostics/diagnostic.js";
import { edited } from "../../base/diagnostics/edits.js";
import { isLintCode } from "../../base/diagnostics/lint-codes.js";
import { plainDiagnostic } from "../../base/diagnostics/plain.js";
import { positionOf, type Span, textOf } from "../../base/diagnostics/source.js";
import { describeWitness } from "../../base/values/witness.js";

const CONTEXT = { before: 1, after: 0 };
const MOST_LINES = 6;
/** Of a very long line, only this much on either side of the fault is shown. */
const REACH = 60;

/** Text from a user's file must not be able to steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}

async function codeFrame({ source, start, end }: Span, useColor: boolean): Promise<string> {
  const { default: frame } = (await import("@parcel/codeframe")).default;
  const [from, to] = [positionOf(source, start), positionOf(source, Math.max(start, end - 1))];
  const last = to.line - from.line < MOST_LINES ? to : { line: from.line, column: from.column };
  const skipped = from.column > 2 * REACH ? from.column - REACH : 0;
  const lines = source.text
    .split(/\r\n|\r|\n/, last.line)
    .map((line, k) =>
      k < from.line - 2 ? "" : printable(line.slice(skipped, skipped + 3 * REACH)),
    );
  const within = ({ line, column }: typeof from): typeof from => ({
    line,
    column: Math.min(3 * REACH, Math.max(1, column - skipped)),
  });
  const options = {
    useColor,
    syntaxHighlighting: false,
    maxLines: MOST_LINES + 2,
    terminalWidth: 4 * REACH,
    padding: CONTEXT,
  };
  return frame(lines.join("\n"), [{ start: within(from), end: within(last) }], options);
}

/** With the lines as they would become, where those are few and short. */
function describeFix({ title, edits }: Fix): string {
  const { source } = edits[0].span;
  const own = edits.filter(({ span }) => span.source === source);
  const mended = edited(source.text, own);
  const start = own.reduce((least, { span }) => Math.min(least, span.start), Infinity);
  const end = own.reduce((most, { span }) => Math.max(most, span.end), 0);
  const last = Math.max(start, end + mended.length - source.text.length - 1);
  const [from, to] = [start, last].map((at) => positionOf({ ...source, text: mended }, at).line);
  const lines = mended.split(/\r\n|\r|\n/, to).slice(from - 1);
  const removesLines = own.every(({ text, span }) => !text && /[\r\n]/.test(textOf(span)));
  const isShown =
    !removesLines && lines.length <= MOST_LINES && lines.every(({ length }) => length <= 3 * REACH);
  const shown = isShown ? lines.map((line) => `\n    ${line}`).join("") : "";
  return printable(`  Fix: ${title}${shown ? ":" : "."}${shown}`);
}

export async function renderDiagnostic(diagnostic: Diagnostic, useColor = false): Promise<string> {
  const colors = (await import("picocolors")).default.createColors(useColor);
  const { severity, code, message, file, line, column, witness } = plainDiagnostic(diagnostic);
  const place = [file, line, column].filter((part) => part !== undefined).join(":");
  const label = (severity === "error" ? colors.red : colors.yellow)(`${severity}[${code}]`);
  return [
    `${place && `${colors.bold(printable(place))}: `}${label}: ${printable(message)}`,
    ...(diagnostic.span ? [await codeFrame(diagnostic.span, useColor)] : []),
    ...(witness
      ? [
          `  ${isLintCode(code) ? "For example:" : "This happens at"} ${printable(describeWitness(witness))}.`,
        ]
      : []),
    ...(diagnostic.fix ? [describeFix(diagnostic.fix)] : []),
  ].join("\n");
}
