import { fail } from "../../base/diagnostics/diagnostic.js";
import { recent } from "./recent.js";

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

/** A sweep over parameters asks for the same few modules again and again. */
const KEPT = 4;
const modules = new Map<string, WebAssembly.Module>();

/** Compiles WebAssembly text. The assembler is loaded on first use. */
export async function assemble(text: string): Promise<WebAssembly.Module> {
  const known = modules.get(text);
  if (known) return known;
  requireWasmRoom();
  const wabt = await (await import("wabt")).default();
  const parsed = wabt.parseWat("kernels.wat", text, { simd: true, threads: true });
  try {
    const binary = parsed.toBinary({}).buffer as Uint8Array<ArrayBuffer>;
    return recent(modules, KEPT, text, () => new WebAssembly.Module(binary));
  } finally {
    parsed.destroy();
  }
}
