const ID_LENGTH = 36;
const IDS_AT_ONCE = 256;
const HYPHEN = 45;
const DIGITS = "0123456789abcdef";
let pool = "";
let used = 0;

/**
 * 128 random bits in the form of a UUID. They are made in bulk, since each call takes several, and
 * `crypto.randomUUID` is missing on a page served over plain HTTP.
 */
export function newId(): string {
  if (used === pool.length) {
    const bytes = crypto.getRandomValues(new Uint8Array(ID_LENGTH * IDS_AT_ONCE));
    for (let index = 0; index < bytes.length; index++)
      bytes[index] = DIGITS.charCodeAt((bytes[index] as number) & 15);
    for (let start = 0; start < bytes.length; start += ID_LENGTH)
      bytes[start + 8] = bytes[start + 13] = bytes[start + 18] = bytes[start + 23] = HYPHEN;
    pool = new TextDecoder().decode(bytes);
    used = 0;
  }
  return pool.slice(used, (used += ID_LENGTH));
}
