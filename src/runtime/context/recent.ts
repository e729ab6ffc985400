/** The value for a key, which is made if it is not among the `most` that were last asked for. */
export function recent<Value>(
  kept: Map<string, Value>,
  most: number,
  key: string,
  make: () => Value,
): Value {
  const value = kept.get(key) ?? make();
  kept.delete(key);
  if (kept.set(key, value).size > most) kept.delete(kept.keys().next().value!);
  return value;
}
