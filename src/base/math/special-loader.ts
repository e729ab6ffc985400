/**
 * A compiled module calls this if its model can need the functions of special.ts. The library's bundle
 * has their code inside this function, so that a bundler drops it from a page that has no such model.
 */
export function loadSpecialFunctions(): void {}
