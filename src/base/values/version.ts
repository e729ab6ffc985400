/** The package's version. Checkpoints, a sweep's work and compiled modules serve only the version that made them. */
export const VERSION = "0.2.0";
