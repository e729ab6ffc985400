import type { Host } from "../../runtime/context/host.js";

/** A page cannot learn how much memory it has, and loses its tab at about twice this. */
const MEMORY = 2e9;

/** The thread that calls does all the work. */
export const machine: Host = { cores: 1, memory: MEMORY, startThread: () => ({ stop() {} }) };
