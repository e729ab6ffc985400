// The limits that Linux puts on this process's memory. Elsewhere none of these files exists.
import { readFileSync } from "node:fs";
import { posix } from "node:path";

/** Gives the text of a file, or nothing. */
type Read = (path: string) => string;

const WASM_PAGE = 2 ** 16;
const MOST_WASM_PAGES = 2 ** 16;
const PAGES_FLAG = "--wasm-max-mem-pages=";
/** The addresses that Node takes before any work: 0.7 to 1.1 GB of VmSize under Node 20 to 24. */
const NODE_ADDRESSES = 1.2e9;
/** Above this there is room for the 10 GB that Node reserves around each WebAssembly memory. */
const AMPLE_ADDRESSES = 1e12;
/** The kernels' assembler, the linear solver and an engine each have a memory, and the heap needs as much. */
const WASM_SHARE = 1 / 4;

function readIfThere(path: string): string {
  try {
    return process.platform === "linux" ? readFileSync(path, "latin1") : "";
  } catch {
    return "";
  }
}

/** Words such as "max" and "unlimited" are no limit. */
function limitIn(text = ""): number {
  return Number(text) || Infinity;
}

/** In bytes, what `ulimit -v` and `ulimit -d` allow. */
export function processLimits(read: Read = readIfThere): { addresses: number; data: number } {
  const table = read("/proc/self/limits");
  return {
    addresses: limitIn(/^Max address space +(\S+)/m.exec(table)?.[1]),
    data: limitIn(/^Max data size +(\S+)/m.exec(table)?.[1]),
  };
}

/**
 * The least memory that this process's cgroup or any that encloses it allows. Node looks only at the
 * innermost, and Slurm limits the job, some levels above.
 */
export function cgroupMemory(read: Read = readIfThere): number {
  const groups = read("/proc/self/cgroup");
  const first = /^\d+:(?:[^:]*,)?memory(?:,[^:]*)?:(\/.*)$/m.exec(groups)?.[1];
  const [mount, own, files] = first
    ? ["/sys/fs/cgroup/memory", first, ["memory.limit_in_bytes"]]
    : ["/sys/fs/cgroup", /^0::(\/.*)$/m.exec(groups)?.[1] ?? "/", ["memory.max", "memory.high"]];
  let least = Infinity;
  // In a container only the top of the path exists, and it is the container's own group.
  for (let group = own; ; group = posix.dirname(group)) {
    for (const file of files)
      least = Math.min(least, limitIn(read(posix.join(mount, group, file))));
    if (group === "/") return least;
  }
}

/** What is left of a limit on addresses once Node has started. */
export function freeOf(addresses: number): number {
  return Math.max(addresses - NODE_ADDRESSES, addresses / 4);
}

/** The options without which Node has no room for WebAssembly under `ulimit -v`. */
export function limitOptions(): string[] {
  const { addresses } = processLimits();
  if (addresses > AMPLE_ADDRESSES) return [];
  const pages = Math.min(MOST_WASM_PAGES, Math.floor((WASM_SHARE * freeOf(addresses)) / WASM_PAGE));
  return ["--disable-wasm-trap-handler", PAGES_FLAG + pages];
}

/** The most that one WebAssembly memory may hold, if Node was started with a limit on it. */
export function wasmLimit(): number | undefined {
  const flag = process.execArgv.findLast((option) => option.startsWith(PAGES_FLAG));
  return flag === undefined ? undefined : WASM_PAGE * Number(flag.slice(PAGES_FLAG.length));
}
