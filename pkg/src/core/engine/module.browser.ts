// Here size counts most. The bytes are compressed with LZMA, which leaves a fifth less than gzip does.
import { smallCore, smallExtension } from "../../../generated/inline.js";
import { bytesOf } from "./base64.js";
import { decompress } from "./lzma.js";

function unpack(compressed: string): WebAssembly.Module {
  return new WebAssembly.Module(decompress(bytesOf(compressed)));
}

export const loadCore = (): WebAssembly.Module => unpack(smallCore);
export const loadExtension = (): WebAssembly.Module => unpack(smallExtension);
