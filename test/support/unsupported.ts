// The combinations of features that mdpc refuses, although they have a meaning. The tests of crossed
// features skip these, and fail if one is no longer refused. Delete a line when it has been built.
export const UNSUPPORTED = [
  ["constraint", "hidden"],
  ["constraint", "active"],
  ["constraint", "passive"],
];

export function isSupported(features) {
  return !UNSUPPORTED.some((together) => together.every((feature) => features.includes(feature)));
}
