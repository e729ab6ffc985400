import { fail } from "../../base/diagnostics/diagnostic.js";

/** The command starts Node so that there is room. A program that uses the library must do so itself. */
export function requireWasmRoom(): void {
  try {
    new WebAssembly.Memory({ initial: 1, maximum: 1 });
  } catch {
    fail(
      "too-large",
      "There is no room for WebAssembly's memory. Under a limit such as `ulimit -v`, start Node with --disable-wasm-trap-handler.",
    );
  }
}

/** Compiles WebAssembly text. The assembler is loaded on first use. */
export async function assemble(text: string): Promise<WebAssembly.Module> {
  requireWasmRoom();
  const wabt = await (await import("wabt")).default();
  const parsed = wabt.parseWat("kernels.wat", text, { simd: true, threads: true });
  try {
    return new WebAssembly.Module(parsed.toBinary({}).buffer as Uint8Array<ArrayBuffer>);
  } finally {
    parsed.destroy();
  }
}
