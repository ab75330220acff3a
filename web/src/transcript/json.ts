/** Reading the JSON that tools take and print. It comes from a sandbox, and may be anything. */

const TOKEN = /"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;
const DEEPEST_INDENT = 12;

export function fieldsOf(text: string | null): Record<string, unknown> {
  const value = parsed(text ?? "");
  return value && !Array.isArray(value) ? (value as Record<string, unknown>) : {};
}

export function textIn(fields: Record<string, unknown>, name: string): string | null {
  const value = fields[name];
  return typeof value === "string" ? value : null;
}

/** Why a call failed, if its result is the runtime's `{"error": ...}`. */
export function failureIn(result: string | null): string | null {
  const fields = fieldsOf(result);
  return Object.keys(fields).length === 1 ? textIn(fields, "error") : null;
}

/** The output as one JSON document if it is one, and otherwise line by line. */
export function piecesOf(output: string): string[] {
  return parsed(output) ? [output] : output.trimEnd().split("\n");
}

/** Indents JSON token by token, because parsing and printing it would round long numbers. */
export function indented(piece: string): string {
  if (!parsed(piece)) return piece;
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}`;
  const tokens = Array.from(piece.matchAll(TOKEN), ([token]) => {
    if (token === "{" || token === "[") {
      depth += 1;
      return token + newLine();
    }
    if (token === "}" || token === "]") {
      depth -= 1;
      return newLine() + token;
    }
    if (token === ",") return token + newLine();
    if (token === ":") return ": ";
    return token.startsWith('"') ? JSON.stringify(JSON.parse(token)) : token;
  });
  return tokens.join("");
}

function parsed(text: string): object | null {
  if (!/^\s*[{[]/.test(text)) return null;
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
