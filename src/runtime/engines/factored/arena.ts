import type { Host } from "../../context/host.js";
import { aligned } from "./layout.js";

const PAGE = 65536;
/** All that 32-bit WebAssembly can address. */
const WASM_BYTES = PAGE * 65536;

export function arenaLimit({ memory, wasmMemory = WASM_BYTES }: Host): number {
  return Math.min(memory, wasmMemory);
}

/** Hands out the one memory that the kernels of all threads share. */
export class Arena {
  readonly memory = new WebAssembly.Memory({
    initial: 1,
    maximum: WASM_BYTES / PAGE,
    shared: true,
  });
  private end = 0;
  /** The memory has a new buffer each time that it grows, and views of the old ones stay good. */
  private readonly buffers = new WeakSet<ArrayBufferLike>();

  constructor(readonly limit: number) {}

  get used(): number {
    return this.end;
  }

  fits(bytes: number): boolean {
    return this.end + bytes + PAGE <= this.limit;
  }

  /** The address of `bytes` new, zeroed bytes, which must fit. */
  reserve(bytes: number): number {
    const address = this.end;
    this.end += aligned(bytes);
    const missing = Math.ceil((this.end - this.memory.buffer.byteLength) / PAGE);
    if (missing > 0) this.memory.grow(missing);
    return address;
  }

  /** Whether an array is a view that it gave, or a part of one. */
  holds({ buffer }: ArrayBufferView): boolean {
    return this.buffers.has(buffer);
  }

  private get buffer(): ArrayBufferLike {
    this.buffers.add(this.memory.buffer);
    return this.memory.buffer;
  }

  floats(address: number, length: number): Float64Array {
    return new Float64Array(this.buffer, address, length);
  }

  words(address: number, length: number): Int32Array {
    return new Int32Array(this.buffer, address, length);
  }
}
