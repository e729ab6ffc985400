import type { Backup, Engine } from "./backup.js";

/** As much of an engine as one solve needs. */
export type Solvable = Backup & Pick<Engine, "kind" | "space" | "setTime" | "codesOf">;
