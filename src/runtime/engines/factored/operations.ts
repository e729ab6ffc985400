// The operations that kernels compute, with the instruction of each that has one.
export const UNARY: Record<string, string> = { negate: "neg", abs: "abs", sqrt: "sqrt" };
export const BINARY: Record<string, string> = {
  add: "add",
  subtract: "sub",
  multiply: "mul",
  divide: "div",
};
const OTHERS = ["min", "max", "equal", "less", "atMost", "if"];

/** Whether kernels can compute an operation; anything else must be tabulated. */
export function isKernelOperation(op: string): boolean {
  return op in UNARY || op in BINARY || OTHERS.includes(op);
}
