// Colours and cursor movements, then titles and links, then the choice of a character set.
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
const ESCAPES = /\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z])/g;

/** Removes the codes that are meant for a terminal, and gives each redrawing of a line its own. */
export function withoutEscapes(output: string): string {
  return output.replace(ESCAPES, "").replace(/\r\n?/g, "\n");
}
