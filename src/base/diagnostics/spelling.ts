// How a message names an option or a task. The command's users know `--time-limit`, and the library's
// know `timeLimit`. A process serves only one kind of user, so its entry point chooses once.

/** One value, or one name with its value. */
type Given = string | number | [name: string, value: string];

export interface Spelling {
  name(option: string): string;
  given(option: string, value: Given): string;
  /** In backticks, since it may take several words. */
  call(task: string, option?: string): string;
}

export const COMMAND_LINE: Spelling = {
  name: (option) => `--${option.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`,
  given(option, value) {
    const text = Array.isArray(value) ? value.join("=") : String(value);
    // Readers will put a heading or a set of their own there, and those often have spaces.
    const isQuoted = ["column", "vary"].includes(option) || /\s/.test(text);
    return `${this.name(option)} ${isQuoted ? `"${text}"` : text}`;
  },
  call(task, option) {
    return `\`mdpc ${task}${option ? ` ${this.name(option)}` : ""}\``;
  },
};

const LIBRARY: Spelling = {
  name: (option) => (option === "set" ? "params" : option),
  given(option, value) {
    const text = Array.isArray(value)
      ? `{ ${value.map((part) => JSON.stringify(part)).join(": ")} }`
      : JSON.stringify(value);
    return `${this.name(option)}: ${text}`;
  },
  call(task, option) {
    return `\`${task}\`${option ? ` with \`${this.name(option)}\`` : ""}`;
  },
};

export function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
}

/** For R and Python, which name arguments alike. Their ways to write a pair differ, so that is put in words. */
export const SCRIPTING: Spelling = {
  name: (option) => snakeCase(LIBRARY.name(option)),
  given(option, value) {
    if (!Array.isArray(value)) return `${this.name(option)} = ${JSON.stringify(value)}`;
    return `${this.name(option)}\` with \`${value[0]} = ${JSON.stringify(value[1])}`;
  },
  call(task, option) {
    return LIBRARY.call.call(this, snakeCase(task), option);
  },
};

let spelling = LIBRARY;

export function spellAs(chosen: Spelling): void {
  spelling = chosen;
}

/** Without backticks, as the name of a source whose text an option gave. */
export function optionName(name: string): string {
  return spelling.name(name);
}

/** In the text of a result, where a flag needs no backticks to stand out. Only the command has `json`. */
export function flag(name: string): string {
  if (spelling === COMMAND_LINE) return spelling.name(name);
  return name === "json" ? "the result" : option(name);
}

/** For a message, in backticks: `--points 21` or `points: 21`. */
export function option(name: string, value?: Given): string {
  return `\`${value === undefined ? spelling.name(name) : spelling.given(name, value)}\``;
}

/** For a message: `mdpc solve --save`, or `solve` with `save`. */
export function callOf(task: string, withOption?: string): string {
  return spelling.call(task, withOption);
}
