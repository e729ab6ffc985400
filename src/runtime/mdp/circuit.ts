/**
 * The equations as a graph of operations, from which the runtime writes a kernel for the parameters'
 * present values. Every number below is the position of a node.
 */
export interface Circuit {
  /** A "constant" has its position in `constants`, and a "variable" its slot. Others have earlier nodes. */
  nodes: [op: string, ...args: number[]][];
  constants: unknown[];
  stages: CircuitStage[];
}

export interface CircuitStage {
  stops: number[];
  terminal: number;
  allows: number;
  next: number[];
  /** As drawn, rather than its mean. */
  duration: number;
  rowKey: number;
  /** By `CHANNEL`, the means with the model's own signs. */
  channels: number[];
}
