// Tasks only join and split the paths that they are given, so they need no system's rules for them.

/** The last part of a path. */
export function fileNameOf(path: string): string {
  return path.replace(/^.*[/\\]/s, "");
}

/** The path of the file `name` in the folder of `path`. */
export function beside(path: string, name: string): string {
  return path.slice(0, path.length - fileNameOf(path).length) + name;
}

/** In lower case, with its dot; empty if there is none. */
export function extensionOf(path: string): string {
  return /(?<=.)\.[^.]*$/s.exec(fileNameOf(path))?.[0].toLowerCase() ?? "";
}
