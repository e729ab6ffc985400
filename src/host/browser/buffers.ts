// The library's bundle uses this in place of the global. A page that is not isolated has no shared
// buffers, and on its one thread needs none.
const Buffers = globalThis.SharedArrayBuffer ?? ArrayBuffer;

export { Buffers as SharedArrayBuffer };
