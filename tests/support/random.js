/** Seeded choices, so that a failure repeats. */
export function random(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  const below = (count) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 4) % count;
  };
  const pick = (list) => list[below(list.length)];
  return {
    below,
    pick,
    some: (list) => list.filter(() => below(3) === 0),
    many: (most, make) => Array.from({ length: below(most + 1) }, make),
    shuffled: (list) =>
      list
        .map((item) => [below(1 << 20), item])
        .toSorted(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
