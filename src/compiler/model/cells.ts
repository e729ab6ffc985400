import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { unqualified } from "./stage-scopes.js";

/** Past this depth of recursion, a definition is put off instead of being entered. */
const DEFER_DEPTH = 400;

/** A definition that is computed once, on first use. */
export interface Cell<T> {
  name: string;
  compute: () => T;
  outcome?: { value: T } | { failure: DiagnosticError };
  active?: boolean;
}

class Deferred {
  constructor(readonly cell: Cell<unknown>) {}
}

/**
 * Computes definitions in whatever order they need each other, and finds cycles. A long chain,
 * such as a recurrence over thousands of elements, is finished in pieces from its far end, so that
 * it cannot overflow the stack.
 */
export class Cells {
  /** How deep the caller's own recursion is; the caller keeps it up to date. */
  depth = 0;
  private readonly stack: Cell<unknown>[] = [];

  /** `onCycle` gets the names around the cycle, the first one again at the end. */
  get<T>(cell: Cell<T>, onCycle: (names: string[]) => T): T {
    if (cell.active) {
      return onCycle([...this.stack.slice(this.stack.indexOf(cell)), cell].map(({ name }) => name));
    }
    if (!cell.outcome) {
      if (this.stack.length === 0) this.drive(cell);
      else if (this.depth > DEFER_DEPTH) throw new Deferred(cell);
      else this.run(cell);
    }
    if ("failure" in cell.outcome!) throw cell.outcome.failure;
    return cell.outcome!.value;
  }

  private run(cell: Cell<unknown>): void {
    const depth = this.depth++;
    this.stack.push(cell);
    cell.active = true;
    try {
      cell.outcome = { value: cell.compute() };
    } catch (thrown) {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
      cell.outcome = { failure: thrown };
    }
    cell.active = false;
    this.stack.pop();
    this.depth = depth;
  }

  private drive(root: Cell<unknown>): void {
    const depth = this.depth;
    const waiting = [{ cell: root, height: 0 }];
    while (waiting.length > 0) {
      const { cell, height } = waiting[waiting.length - 1];
      for (const abandoned of this.stack.splice(height)) abandoned.active = false;
      this.depth = 0;
      try {
        this.run(cell);
        waiting.pop();
      } catch (thrown) {
        if (!(thrown instanceof Deferred)) throw thrown;
        waiting.push({ cell: thrown.cell, height: this.stack.length });
      }
    }
    this.depth = depth;
  }
}

export function describeCycle(qualified: string[]): string {
  const names = qualified.map(unqualified);
  const shown = names.length > 9 ? [...names.slice(0, 4), "…", ...names.slice(-4)] : names;
  return `\`${names[0]}\` depends on itself: ${shown.join(" → ")}.`;
}
