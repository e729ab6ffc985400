// The entry `mdpc/prettier`, for `prettier --plugin mdpc/prettier`.
export { plugin as default } from "./compiler/syntax/plugin.js";
