// `JSON.parse` reads any depth, but `JSON.stringify` overflows the stack at a few thousand levels.

export function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((part) => isDeeperThan(levels - 1, part));
}

/** JSON text with `null` in place of each object or list that lies deeper than `levels`. */
export function stringifyUpTo(levels: number, root: object): string {
  const depths = new Map<unknown, number>();
  return JSON.stringify(root, function (this: unknown, _, value: unknown) {
    if (typeof value !== "object" || value === null) return value;
    const depth = (depths.get(this) ?? 0) + 1;
    depths.set(value, depth);
    return depth > levels ? null : value;
  });
}
