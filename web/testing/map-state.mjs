// Runs the map's pure functions for tests/web. Reads a list of [name, ...arguments] as JSON, and
// prints each call's result.

import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const contents = `
import * as z from "zod";
import { merged } from "./conversation/merging";
import { joined } from "./panels/map/state/links";
import { MAP_RULES } from "./panels/map/state/rules";
import { PARTS } from "./panels/map/state/schema";
export { searchOf } from "./panels/map/alerts/searches";
export { flawOf } from "./panels/map/geo/flaws";
export { stateOf } from "./panels/map/state/links";
export { read } from "./panels/map/state/schema";
export const schema = () => z.toJSONSchema(z.object(PARTS), { io: "input" });
export const merge = (states, named) => merged(states, named, MAP_RULES);
export const link = (links, reading) => joined(links.map((each) => new URL(each)), reading);
`;
const { outputFiles } = await build({
  stdin: { contents, resolveDir: fileURLToPath(new URL("../src", import.meta.url)) },
  bundle: true,
  format: "esm",
  write: false,
});
// The map's words read the browser's languages as they load.
globalThis.navigator ??= { languages: [] };
const code = Buffer.from(outputFiles[0].contents).toString("base64");
const functions = await import(`data:text/javascript;base64,${code}`);

const calls = await json(process.stdin);
const results = await Promise.all(calls.map(([name, ...given]) => functions[name](...given)));
console.log(JSON.stringify(results));
