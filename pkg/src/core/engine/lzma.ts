// Unpacks the build's own LZMA streams, and nothing else: it checks no input and reads no settings.
// The decoder of lzma1, which packs them, takes twice as long and adds 3 KB to every browser bundle.

const LENGTH_AT = 5;
/** After the header and one unused byte. */
const CODE_AT = 14;
/** The states from this one up follow a match, and the ones below it a literal. */
const AFTER_MATCH = 7;
const RANGE = 0;
const CODE = 1;

// Where each group of probabilities starts. Each has more room than it needs.
const IS_MATCH = 0;
const IS_REPEAT = 64;
const IS_OLDER = 128;
const IS_LONG = 192;
const DISTANCE_SLOT = 256;
const NEAR_DISTANCE = 512;
const FAR_DISTANCE = 768;
const MATCH_LENGTH = 1024;
const REPEAT_LENGTH = 1536;
const LITERAL = 2048;
const LITERAL_TREES = 768;

export function decompress(input: Uint8Array): Uint8Array<ArrayBuffer> {
  const view = new DataView(input.buffer, input.byteOffset);
  const output = new Uint8Array(view.getUint32(LENGTH_AT, true));
  /** The chance, out of 2048, that a bit is 0. */
  const probabilities = new Uint16Array(LITERAL + 8 * LITERAL_TREES).fill(1024);
  /** The range and the code. As variables they would not fit a small integer, and each change would allocate. */
  const coder = Uint32Array.of(-1, view.getUint32(CODE_AT));
  let read = CODE_AT + 4;

  function refill(): void {
    if (coder[RANGE]! >>> 24 !== 0) return;
    coder[RANGE]! <<= 8;
    coder[CODE] = (coder[CODE]! << 8) | input[read++]!;
  }

  /** Reads a bit by its probability, and moves that towards what it read. */
  function bit(model: number): number {
    refill();
    const chance = probabilities[model]!;
    const bound = (coder[RANGE]! >>> 11) * chance;
    if (coder[CODE]! < bound) {
      coder[RANGE] = bound;
      probabilities[model] = chance + ((2048 - chance) >> 5);
      return 0;
    }
    coder[RANGE]! -= bound;
    coder[CODE]! -= bound;
    probabilities[model] = chance - (chance >> 5);
    return 1;
  }

  /** Reads a bit that is as likely 0 as 1. */
  function evenBit(): number {
    refill();
    coder[RANGE]! >>>= 1;
    if (coder[CODE]! < coder[RANGE]!) return 0;
    coder[CODE]! -= coder[RANGE]!;
    return 1;
  }

  /** Reads a number whose every bit is predicted from the ones before it. */
  function tree(model: number, bits: number, lowestFirst = false): number {
    let node = 1;
    let reversed = 0;
    for (let index = 0; index < bits; index++) {
      node = 2 * node + bit(model + node);
      reversed |= (node & 1) << index;
    }
    return lowestFirst ? reversed : node - (1 << bits);
  }

  /** Predicts from the byte that the last match would have given, for as long as its bits agree. */
  function literal(previous: number, expected: number | undefined): number {
    const model = LITERAL + (previous >> 5) * LITERAL_TREES;
    let agrees = expected !== undefined;
    let node = 1;
    for (let shift = 7; shift >= 0; shift--) {
      const guess = agrees ? (expected! >> shift) & 1 : -1;
      node = 2 * node + bit(model + 256 * (guess + 1) + node);
      agrees = guess === (node & 1);
    }
    return node;
  }

  function matchLength(model: number, alignment: number): number {
    if (!bit(model)) return 2 + tree(model + 8 + 8 * alignment, 3);
    if (!bit(model + 1)) return 10 + tree(model + 64 + 8 * alignment, 3);
    return 18 + tree(model + 256, 8);
  }

  /** One less than the number of bytes to go back. */
  function matchDistance(length: number): number {
    const slot = tree(DISTANCE_SLOT + 64 * Math.min(length - 2, 3), 6);
    if (slot < 4) return slot;
    let bits = (slot >> 1) - 1;
    let distance = (2 | (slot & 1)) << bits;
    if (slot < 14) return distance + tree(NEAR_DISTANCE + distance - slot, bits, true);
    while (--bits >= 4) distance += evenBit() << bits;
    return distance + tree(FAR_DISTANCE, 4, true);
  }

  /** The last four distances, the latest first. */
  const distances = [0, 0, 0, 0];
  let state = 0;
  let written = 0;

  function decodeNext(): void {
    const alignment = written & 3;
    const afterMatch = state >= AFTER_MATCH;
    if (!bit(IS_MATCH + 4 * state + alignment)) {
      const expected = afterMatch ? output[written - distances[0]! - 1] : undefined;
      output[written] = literal(written && output[written - 1]!, expected);
      written++;
      state = state < 4 ? 0 : state - (state < 10 ? 3 : 6);
      return;
    }
    let length = 1;
    // Which of the last distances it uses. A new one takes the place of the oldest.
    let age = 0;
    if (bit(IS_REPEAT + state)) {
      while (age < 3 && bit(IS_OLDER + 16 * age + state)) age++;
      if (age > 0 || bit(IS_LONG + 4 * state + alignment)) length = matchLength(REPEAT_LENGTH, alignment);
      state = afterMatch ? 11 : length === 1 ? 9 : 8;
    } else {
      length = matchLength(MATCH_LENGTH, alignment);
      distances[(age = 3)] = matchDistance(length);
      state = afterMatch ? 10 : 7;
    }
    const distance = distances[age]!;
    for (; age > 0; age--) distances[age] = distances[age - 1]!;
    distances[0] = distance;
    for (; length > 0; length--, written++) output[written] = output[written - distance - 1]!;
  }

  while (written < output.length) decodeNext();
  return output;
}
