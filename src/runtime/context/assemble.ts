import { requireWasmRoom } from "./wasm.js";

/** A sweep over parameters asks for the same few modules again and again. */
const KEPT = 4;
const modules = new Map<string, WebAssembly.Module>();

/** Compiles WebAssembly text. */
export async function assemble(text: string): Promise<WebAssembly.Module> {
  const known = modules.get(text);
  if (known) return known;
  requireWasmRoom();
  const wabt = await (await import("wabt")).default();
  const parsed = wabt.parseWat("kernels.wat", text, { simd: true, threads: true });
  try {
    const module = new WebAssembly.Module(parsed.toBinary({}).buffer as Uint8Array<ArrayBuffer>);
    if (modules.size === KEPT) modules.delete(modules.keys().next().value!);
    modules.set(text, module);
    return module;
  } finally {
    parsed.destroy();
  }
}
