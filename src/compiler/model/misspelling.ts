import { type Diagnostic, error } from "../../base/diagnostics/diagnostic.js";
import { guessAt, nameOf, withGuess, writing } from "../syntax/advice.js";
import { tokenize } from "../syntax/lexer.js";
import type { Token } from "../syntax/tokens.js";
import type { Name } from "../syntax/tree.js";

const DECLARING = /^(param|set|state|action|let|random|unknown|observe|reward|stage)$/;

/** The declaration of `guess`, if the file spells it so only there, and as `used` more than once. */
function oddOneOut(used: Name, guess: string): Name | undefined {
  const { source } = used.span;
  const { tokens } = tokenize(source.text);
  const isDeclared = ({ index }: Token): boolean => DECLARING.test(tokens[index - 1]?.image ?? "");
  const [guessed, uses] = [guess, used.text].map((text) =>
    tokens.filter(({ image }) => image === text),
  );
  const isOdd =
    guessed.length === 1 && isDeclared(guessed[0]) && uses.length > 1 && !uses.some(isDeclared);
  return isOdd ? nameOf(source, guessed[0]) : undefined;
}

/** The error for a name that is not `what` it must be. It goes where the slip most likely is. */
export function misspelling(name: Name, what: string, candidates: string[]): Diagnostic {
  const { guess, isClear } = guessAt(name.text, candidates);
  const declared = isClear && oddOneOut(name, guess!);
  if (declared) {
    const message = `This declares \`${guess}\`, but the rest of the file uses \`${name.text}\`, which is not ${what}.`;
    const fix = writing(name.text, { span: declared.span, text: name.text });
    return { ...error("unknown-name", message, declared.span), fix };
  }
  const { message, fix } = withGuess(`\`${name.text}\` is not ${what}.`, name, candidates);
  return { ...error("unknown-name", message, name.span), ...(fix && { fix }) };
}
