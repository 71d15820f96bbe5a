// Reads what report/data.c has packed into the page.

import { ensure } from "./plain.js";

const BLOCKS_KEPT = 8;

// A mark that reorders text is shown as its escape. In JSON it can only be inside a string.
function spellBidi(json) {
  const spell = (mark) => `\\\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return json.replace(/\p{Bidi_Control}/gu, spell);
}

async function unpack(script) {
  const text = atob(script.textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return spellBidi(await new Response(stream).text());
}

export async function unpackIndex() {
  return JSON.parse(await unpack(document.querySelector("script.index")));
}

// The objects themselves, of which a block is unpacked only when it is needed.
export class Archive {
  blocks = document.querySelectorAll("script.objects");
  unpacked = new Map();

  constructor(blockSize) {
    this.blockSize = blockSize;
  }

  async jsonOf(change) {
    const block = Math.floor(change.number / this.blockSize);
    if (!this.unpacked.has(block) && this.unpacked.size >= BLOCKS_KEPT) this.unpacked.clear();
    const read = async () => (await unpack(this.blocks[block])).split("\n");
    return (await ensure(this.unpacked, block, read))[change.number % this.blockSize];
  }
}
