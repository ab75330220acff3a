// Runs the page's fold for tests/web. Reads named lists of events as JSON, and prints their runs.

import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const { outputFiles } = await build({
  entryPoints: [fileURLToPath(new URL("../src/conversation/runs.ts", import.meta.url))],
  bundle: true,
  format: "esm",
  write: false,
});
const code = Buffer.from(outputFiles[0].contents).toString("base64");
const { withEvent } = await import(`data:text/javascript;base64,${code}`);

function runsOf(events) {
  let transcript = { ended: [], open: null };
  for (const [index, event] of events.entries()) {
    transcript = withEvent(transcript, { seq: index + 1, event });
  }
  const runs = transcript.open ? [...transcript.ended, transcript.open] : transcript.ended;
  return runs.map(({ id, question, startedAt = null, parts, ending }) => ({
    id,
    question,
    startedAt,
    parts,
    ending: ending instanceof Error ? { code: ending.code, message: ending.message } : ending,
  }));
}

const cases = Object.entries(await json(process.stdin));
const folded = cases.map(([name, events]) => [name, runsOf(events)]);
console.log(JSON.stringify(Object.fromEntries(folded)));
