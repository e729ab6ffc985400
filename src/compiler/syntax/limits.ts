/** The most characters that a file may hold. */
export const MAX_SOURCE_LENGTH = 2 * 1024 * 1024;

/** The most characters in a name; normalising a run of accents takes quadratic time. */
export const MAX_NAME_LENGTH = 1000;

/** The most brackets, unary operators, powers, `if`s and stages that may be open at once. */
export const MAX_NESTING = 100;

/** The most levels in an expression's tree, which later passes walk recursively. */
export const MAX_TREE_DEPTH = 500;

/** Parsing stops at this many errors. */
export const MAX_ERRORS = 20;

/** A unit stands beside numbers in tables and on axes. */
export const MAX_UNIT_LENGTH = 60;
