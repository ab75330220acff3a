/** Splits a streaming answer into blocks. Parsing all of it for each new word is quadratic. */

const FENCE = /^\s*(`{3,}|~{3,})(.*)$/;
const SHORT_BLOCK_CHARS = 2048;

/** Splits Markdown at blank lines. Only the last block changes as the text grows. */
export function blocksSoFar(text: string): string[] {
  const blocks: string[] = [];
  let block = "";
  let fence = "";
  let afterBlank = false;
  for (const line of text.split("\n")) {
    if (!fence && afterBlank && /^\S/.test(line)) {
      blocks.push(block);
      block = "";
    }
    block += `${line}\n`;
    fence = fenceAfter(line, fence);
    afterBlank = line.trim() === "";
  }
  return [...blocks, inSteps(block)];
}

function fenceAfter(line: string, open: string): string {
  const [, marker, rest] = FENCE.exec(line) ?? [];
  if (!marker) return open;
  if (!open) return marker;
  return marker.startsWith(open) && !rest?.trim() ? "" : open;
}

/** Trims a long block, such as a table, so that it is parsed only 16 times as its length doubles. */
function inSteps(block: string): string {
  if (block.length <= SHORT_BLOCK_CHARS) return block;
  const step = 2 ** (Math.floor(Math.log2(block.length)) - 4);
  return block.slice(0, block.length - (block.length % step));
}
