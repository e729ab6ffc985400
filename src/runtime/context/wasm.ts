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
