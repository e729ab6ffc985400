// Messages for a reader who has this page and no terminal.
import { COMMAND_LINE, type Spelling } from "../../../base/diagnostics/spelling.js";

/** What the model's text can say is spelt as it is there. */
export const PAGE: Spelling = {
  ...COMMAND_LINE,
  given: (option, value) =>
    option === "points" ? `learning active, points ${value}` : COMMAND_LINE.given(option, value),
};

export const TOO_LARGE =
  "This page has less memory than mdpc has when it is installed on a computer. Download keeps the model for that.";

/** Without the sentences that advise a command or its options. The first says what is wrong, and stays. */
export function withoutCommands(message: string): string {
  const [first, ...rest] = message.split(/(?<=[.?])(?=\s+[A-Z`])/);
  return first + rest.filter((sentence) => !/`(--[a-z]|mdpc )/.test(sentence)).join("");
}
