// The formatter writes out a file's own tokens, in order, and chooses only what goes between them.
// So numbers and brackets stay as written, and a comment stays between the same two tokens.
import type { Doc } from "prettier";
import { builders } from "prettier/doc";
import { tokenize } from "./lexer.js";

const { breakParent, hardline, indent, line, lineSuffix, softline } = builders;

/** A token other than a comma, with what lies between it and the one before. */
interface Piece {
  image: string;
  start: number;
  /** A list's last comma is not counted, since the layout decides on that. */
  afterComma: boolean;
  /** The comment that ends the line of the token before, or "". */
  trailing: string;
  /** The whole lines between the two: a comment, or "" for a blank one. */
  lines: string[];
  startsLine: boolean;
  /** What goes before it where the line does not break, once that has been chosen. */
  flatGap?: string;
}

export type Separator = "" | " " | typeof line;

function piecesOf(text: string): Piece[] {
  const { tokens } = tokenize(text);
  let end = 0;
  return tokens
    .filter(({ image }) => image !== ",")
    .map(({ image, startOffset, index, startsLine }) => {
      const between = `${end === 0 ? "\n" : ""}${text.slice(end, startOffset)}${image ? "" : "\n"}`;
      const [trailing, ...lines] = between.split("\n").map((row) => /#.*/s.exec(row)?.[0] ?? "");
      const afterComma = tokens[index - 1]?.image === "," && !")]}".includes(image);
      end = startOffset + image.length;
      lines.pop();
      return { image, start: startOffset, afterComma, trailing, lines, startsLine };
    });
}

function commentsOf({ trailing, lines }: Piece): string[] {
  return [trailing, ...lines].filter(Boolean);
}

export abstract class TokenPrinter {
  private readonly pieces: Piece[];
  /** The index of the next token. */
  protected at = 0;
  private commaAt = -1;

  /** Lines end in "\n" alone. */
  constructor(text: string) {
    this.pieces = piecesOf(text);
  }

  protected peek(ahead = 0): Piece {
    return this.pieces[this.at + ahead];
  }

  protected comma(): Doc {
    if (!this.peek().afterComma || this.commaAt === this.at) return "";
    this.commaAt = this.at;
    return ",";
  }

  /** The comments before the next token. The caller breaks the line after them. */
  protected comments(): Doc[] {
    const { trailing, lines } = this.peek();
    const own = lines.filter(Boolean).map((comment) => [hardline, comment]);
    return trailing ? [lineSuffix([" ", trailing]), breakParent, own] : own;
  }

  /** What goes before the next token. The first to ask decides, which is the outermost. */
  protected gap(separator: Separator): Doc {
    const piece = this.peek();
    if (piece.flatGap !== undefined) return "";
    const space = separator === "" || separator === softline ? "" : " ";
    piece.flatGap = (piece.afterComma ? "," : "") + space;
    const comments = this.comments();
    if (comments.length === 0) return [this.comma(), separator];
    const broken = [this.comma(), comments, hardline];
    return typeof separator === "string" ? indent(broken) : broken;
  }

  /** The next token, without what goes before it. */
  protected bare(): string {
    this.peek().flatGap ??= "";
    return this.pieces[this.at++].image;
  }

  protected word(separator: Separator = " "): Doc {
    return [this.gap(separator), this.bare()];
  }

  /** An operator starts its line, so a comment after one that ended a line moves before it. */
  protected operator(): Doc {
    const [operator, operand] = [this.peek(), this.peek(1)];
    if (commentsOf(operator).length === 0) operator.trailing = operand.trailing;
    else operator.lines.push(operand.trailing);
    operator.lines = operator.lines.concat(operand.lines);
    [operand.trailing, operand.lines] = ["", []];
    return this.word(line);
  }

  /** The lines before an item of a block, or before its end, with no two blank ones in a row. */
  protected linesBefore({ isFirst, isEnd }: { isFirst: boolean; isEnd: boolean }): Doc[] {
    const piece = this.peek();
    const { trailing, lines } = piece;
    const last = lines.findLastIndex(Boolean);
    const kept = lines.filter(
      (row, k) => row || ((k === 0 ? !isFirst : lines[k - 1]) && (!isEnd || k < last)),
    );
    piece.flatGap = "";
    const rows = (isEnd ? kept : [...kept, ""]).flatMap((row) => [hardline, row]);
    if (this.at === 0) return rows.slice(1);
    return trailing ? [lineSuffix([" ", trailing]), rows] : rows;
  }

  /** Whether there is a comment before any token from `from` up to, but not at, `to`. */
  protected hasComments(from: number, to: number): boolean {
    return this.pieces.slice(from, to).some((piece) => commentsOf(piece).length > 0);
  }

  /** Those tokens, which have been printed, again on one line. */
  protected flat(from: number, to: number): string {
    return this.pieces
      .slice(from, to)
      .map(({ flatGap, image }) => flatGap + image)
      .join("");
  }
}
