/** Puts together the items whose bits overlap, directly or through others. */
export function joined<T>(items: T[], bitsOf: (item: T) => bigint): T[][] {
  let groups: { members: T[]; bits: bigint }[] = [];
  for (const item of items) {
    const own = bitsOf(item);
    const sharing = groups.filter(({ bits }) => bits & own);
    const merged = {
      members: [...sharing.flatMap(({ members }) => members), item],
      bits: sharing.reduce((all, { bits }) => all | bits, own),
    };
    groups = [...groups.filter((group) => !sharing.includes(group)), merged];
  }
  return groups.map(({ members }) => members);
}
