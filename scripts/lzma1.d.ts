// lzma1 gives its source as its types, and that source fails our stricter checks.
export function compress(data: Uint8Array): Uint8Array<ArrayBuffer>;
