// The model's text in CodeMirror, with its errors and lints in the margin and in a list.
import type { CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { StreamLanguage } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Text } from "@codemirror/state";
import { basicSetup, EditorView } from "codemirror";
import { fail } from "../../../base/diagnostics/diagnostic.js";
import { element } from "../../../report/dom/chart.js";
import { DECLARATION_WORDS, RESERVED_WORDS } from "../../../compiler/syntax/tokens.js";
import { complete } from "../../language/complete.js";
import type { Finding } from "../../language/findings.js";
import { Names } from "../../language/names.js";
import { button, prose } from "./prose.js";

const MOST_LISTED = 50;

const language = StreamLanguage.define({
  languageData: {
    commentTokens: { line: "#" },
    // A bracket that closes itself is left over once its author types the end on a later line.
    closeBrackets: { brackets: [] },
    indentOnInput: /^\s*[)\]}]$/,
  },
  startState: () => ({ depth: 0 }),
  indent: ({ depth }, after, { unit }) => unit * Math.max(0, depth - Number(/^[)\]}]/.test(after))),
  token(stream, state) {
    if (stream.eatSpace()) return null;
    const startsLine = stream.column() === stream.indentation();
    if (stream.match(/^#.*/)) return "comment";
    if (stream.match(/^"[^"]*"?/)) return "string";
    if (stream.match("..")) return null;
    if (stream.match(/^(\d*\.\d+|\d+)(e[+-]?\d+)?/i)) return "number";
    if (!stream.match(/^[\p{L}\p{M}\p{Nd}_]+/u)) stream.next();
    if ("([{".includes(stream.current())) state.depth++;
    if (")]}".includes(stream.current())) state.depth = Math.max(0, state.depth - 1);
    const keywords: readonly string[] = startsLine
      ? [...DECLARATION_WORDS, ...RESERVED_WORDS]
      : RESERVED_WORDS;
    return keywords.includes(stream.current()) ? "keyword" : null;
  },
});

const theme = EditorView.theme({
  "&": { fontSize: "12.5px" },
  "&.cm-focused": { outline: "2px solid #0072b2", outlineOffset: "-2px" },
  ".cm-content": { minHeight: "12em" },
  ".cm-scroller": { fontFamily: "ui-monospace, Menlo, Consolas, monospace" },
  ".cm-diagnosticText": { whiteSpace: "pre-wrap" },
});

export class Editor {
  private readonly view: EditorView;

  constructor(
    place: HTMLElement,
    private readonly list: HTMLElement,
    private readonly standards: Record<string, string>,
    private readonly onChange: (text: string) => void,
  ) {
    // In a shadow root CodeMirror needs no inline style, which the page's policy forbids.
    const root = place.attachShadow({ mode: "open" });
    this.view = new EditorView({ parent: root, root });
  }

  /** With a history of its own. Gives the text with its line ends as the editor has them. */
  open(doc: string): string {
    const extensions = [
      basicSetup,
      language,
      language.data.of({ autocomplete: (context: CompletionContext) => this.completions(context) }),
      lintGutter(),
      theme,
      EditorView.lineWrapping,
      // The list of errors lies over the foot of the text, and on a phone the status over its head.
      EditorView.scrollMargins.of(() => ({ top: 80, bottom: this.list.offsetHeight + 8 })),
      EditorView.contentAttributes.of({ "aria-label": "The model" }),
      EditorView.updateListener.of(
        ({ docChanged, state }) => docChanged && this.onChange(state.doc.toString()),
      ),
    ];
    this.view.setState(EditorState.create({ doc, extensions }));
    this.list.replaceChildren();
    return this.view.state.doc.toString();
  }

  private completions({ state, pos, explicit }: CompletionContext): CompletionResult | null {
    const read = (name: string): { identity: string; path: string; bytes: Uint8Array } => {
      const text = this.standards[name.replace(/^std:|\.mdp$/g, "")] ?? fail("file", name);
      return { identity: name, path: name, bytes: new TextEncoder().encode(text) };
    };
    const names = new Names({ path: "", text: state.doc.toString() }, { read });
    const { start, items } = complete(names, pos, Object.keys(this.standards));
    const options = items.map(({ label, description }) => ({ label, info: description }));
    // After a whole word, Enter must begin a new line.
    const isPartial =
      start < pos && !items.some(({ label }) => label === state.sliceDoc(start, pos));
    return explicit || isPartial ? { from: start, options } : null;
  }

  /** A fix's offsets hold only for the text that was checked. */
  private mend(checked: Text, { edits }: Finding["fixes"][number]): void {
    if (this.view.state.doc !== checked) return;
    this.view.dispatch({
      changes: edits.map(({ start, end, text }) => ({ from: start, to: end, insert: text })),
      selection: { anchor: Math.min(...edits.map(({ start }) => start)) },
      scrollIntoView: true,
    });
    this.view.focus();
  }

  show(all: Finding[]): void {
    const { view } = this;
    const { doc } = view.state;
    const findings = all.slice(0, MOST_LISTED);
    const marks = findings.map(({ start, end, severity, message, fixes }) => ({
      from: start,
      to: end,
      severity,
      message,
      actions: fixes.map((fix) => ({ name: fix.title, apply: () => this.mend(doc, fix) })),
    }));
    view.dispatch(setDiagnostics(view.state, marks));
    const goTo = (offset: number): void => {
      view.dispatch({
        selection: { anchor: Math.min(offset, view.state.doc.length) },
        scrollIntoView: true,
      });
      view.focus();
    };
    this.list.replaceChildren(
      ...findings.map(({ start, severity, code, message, fixes }) =>
        element(
          "li",
          severity,
          button(`Line ${doc.lineAt(start).number}`, () => goTo(start), "link"),
          severity === "error" ? " error: " : ` warning [${code}]: `,
          ...prose(message),
          ...fixes.map((fix) => button(fix.title, () => this.mend(doc, fix), "fix")),
        ),
      ),
    );
    // The list may have grown over the line that is being typed.
    if (view.hasFocus && findings.length > 0) view.dispatch({ scrollIntoView: true });
  }
}
