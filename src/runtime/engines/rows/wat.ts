// Pieces of WebAssembly text for the kernels on explicit rows.

export const get = (local: string): string => `(local.get $${local})`;
export const set = (local: string, value: string): string => `(local.set $${local} ${value})`;
export const plus = (local: string, amount: number): string =>
  `(i32.add ${get(local)} (i32.const ${amount}))`;
export const increment = (local: string): string => set(local, plus(local, 1));
