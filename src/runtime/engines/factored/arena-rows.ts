import type { Entries } from "../../mdp/row.js";
import { RowIndex } from "../row-store.js";
import type { Arena } from "./arena.js";
import { ENTRY_BYTES } from "./layout.js";

const CHUNK_BYTES = { first: 1 << 14, most: 1 << 25 };

/** Distinct rows, written straight into the kernels' memory. An entry's index is its offset in floats. */
export class ArenaRows extends RowIndex {
  /** By row, the addresses of its first entry and of what follows its last. */
  readonly spans: number[] = [];
  bytes = 0;
  private chunk = -1;
  private address = 0;
  private end = 0;
  private view: DataView;

  /** `chunks` are pieces of memory to fill first; it adds to them, or calls `onFull`. */
  constructor(
    private readonly arena: Arena,
    private readonly chunks: { address: number; bytes: number }[],
    private readonly onFull: () => never,
  ) {
    super();
    this.view = new DataView(arena.memory.buffer);
  }

  protected holds(row: number, { count, index, weight }: Entries): boolean {
    const { view, spans } = this;
    let at = spans[2 * row];
    if (spans[2 * row + 1] - at !== ENTRY_BYTES * count) return false;
    for (let k = 0; k < count; k++, at += ENTRY_BYTES) {
      if (
        !Object.is(view.getFloat64(at, true), weight[k]) ||
        view.getUint32(at + 8, true) !== 8 * index[k]
      )
        return false;
    }
    return true;
  }

  protected append({ count, index, weight }: Entries): void {
    const needed = ENTRY_BYTES * count;
    while (this.address + needed > this.end) this.nextChunk(needed);
    const { view } = this;
    for (let k = 0, at = this.address; k < count; k++, at += ENTRY_BYTES) {
      view.setFloat64(at, weight[k], true);
      view.setUint32(at + 8, 8 * index[k], true);
    }
    this.spans.push(this.address, (this.address += needed));
    this.bytes += needed;
  }

  private nextChunk(needed: number): void {
    const { arena, chunks } = this;
    if (++this.chunk === chunks.length) {
      const bytes = Math.max(
        needed,
        Math.min(CHUNK_BYTES.most, Math.max(CHUNK_BYTES.first, this.bytes)),
      );
      if (!arena.fits(bytes)) this.onFull();
      chunks.push({ address: arena.reserve(bytes), bytes });
      this.view = new DataView(arena.memory.buffer);
    }
    this.address = chunks[this.chunk].address;
    this.end = this.address + chunks[this.chunk].bytes;
  }
}
