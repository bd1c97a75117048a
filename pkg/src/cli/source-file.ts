import { type Node, parseTree } from "jsonc-parser";

export interface Position {
  readonly line: number;
  readonly column: number;
}

/** A JSON file's text, which can say where a JSON Pointer leads. */
export class SourceFile {
  readonly name: string;
  readonly text: string;
  #root: Node | undefined;
  #lineStarts: number[] | undefined;

  constructor(name: string, text: string) {
    this.name = name;
    this.text = text;
  }

  /** Where the value is, or the nearest value around it that exists. Both count from 1. */
  position(pointer: string): Position {
    const offset = pointer === "" ? 0 : this.#offset(pointer);
    const starts = (this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\r\n?|\n/g), endOf)]);
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  }

  /** `file:line:column`, which editors and CI logs turn into a link. */
  place(pointer: string): string {
    const { line, column } = this.position(pointer);
    return `${this.name}:${line}:${column}`;
  }

  #offset(pointer: string): number {
    let node = (this.#root ??= parseTree(this.text));
    let offset = node?.offset ?? 0;
    for (const segment of pointer.split("/").slice(1)) {
      const key = segment.replaceAll("~1", "/").replaceAll("~0", "~");
      const child =
        node?.type === "array"
          ? node.children?.[Number(key)]
          : node?.children?.findLast((property) => property.children?.[0]?.value === key);
      if (child === undefined) break;
      offset = child.offset;
      node = child.type === "property" ? child.children?.[1] : child;
    }
    return offset;
  }
}

function endOf(match: RegExpExecArray): number {
  return match.index + match[0].length;
}
