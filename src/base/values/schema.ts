// A schema converts between a type of the program and the form in which files hold it. Files then
// keep their names when the program's change, and a field that has no place in one is a type error.

export interface Schema<T> {
  write(value: T): unknown;
  read(stored: unknown): T;
}

/** These have no names inside them, so a file holds them as they are. */
type Plain = string | number | boolean | undefined | ArrayBufferView | Plain[];
type Stored = Record<string, unknown>;

/** A field's name in the file, with a schema unless it is plain; or null for one that is not stored. */
type Field<T> =
  | ([T] extends [Plain] ? string : never)
  | [name: string, schema: Schema<T>]
  | (undefined extends T ? null : never);
export type Fields<T> = { [Key in keyof Required<T>]: Field<T[Key]> };

/** This is for plain data, and for objects whose keys are the user's own names. */
export function verbatim<T extends Plain | Record<string, Plain>>(): Schema<T> {
  return { write: (value) => value, read: (stored) => stored as T };
}

export function optional<T>(schema: Schema<T>): Schema<T | undefined> {
  return {
    write: (value) => (value === undefined ? undefined : schema.write(value)),
    // In a list, JSON writes what is absent as null.
    read: (stored) => (stored === undefined || stored === null ? undefined : schema.read(stored)),
  };
}

export function listOf<T>(item: Schema<T>): Schema<T[]> {
  return {
    write: (values) => values.map((value) => item.write(value)),
    read: (stored) => (stored as unknown[]).map((value) => item.read(value)),
  };
}

export function mapOf<Key extends string | number, T>(item: Schema<T>): Schema<Map<Key, T>> {
  return {
    write: (map) => new Map([...map].map(([key, value]) => [key, item.write(value)])),
    read: (stored) =>
      new Map([...(stored as Map<Key, unknown>)].map(([key, value]) => [key, item.read(value)])),
  };
}

export function recordOf<T>(fields: Fields<T>): Schema<T> {
  const kept = Object.entries<string | [string, Schema<unknown>] | null>(fields).flatMap(
    ([key, field]) => {
      if (field === null) return [];
      const [name, schema] = typeof field === "string" ? [field, verbatim()] : field;
      return [{ key, name, schema: schema as Schema<unknown> }];
    },
  );
  const present = (entries: [string, unknown][]): Stored =>
    Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  return {
    write: (value) =>
      present(kept.map(({ key, name, schema }) => [name, schema.write((value as Stored)[key])])),
    read: (stored) =>
      present(
        kept.map(({ key, name, schema }) => [key, schema.read((stored as Stored)[name])]),
      ) as T,
  };
}
