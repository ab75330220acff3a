// Builds the page into mothership/page, where the broker finds it. Each asset is also gzipped.

import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { landTiles } from "./land.mjs";

const web = fileURLToPath(new URL("..", import.meta.url));
const page = process.argv[2] ?? join(web, "../mothership/page");
const partial = `${page}.${process.pid}.partial`;

const common = {
  absWorkingDir: web,
  outdir: "assets",
  publicPath: "/assets",
  entryNames: "[name]-[hash]",
  assetNames: "[name]-[hash]",
  bundle: true,
  format: "esm",
  target: "es2022",
  minify: true,
  legalComments: "linked",
  metafile: true,
  write: false,
};

function outputOf(result, entryPoint) {
  const outputs = Object.entries(result.metafile.outputs);
  const [path, about] = outputs.find(([, each]) => each.entryPoint?.endsWith(entryPoint));
  return { script: `/${path}`, style: about.cssBundle && `/${about.cssBundle}` };
}

// The policy allows no worker from a blob, so MapLibre's is a file of its own.
const workerEntry = "maplibre-gl/dist/maplibre-gl-worker.mjs";
const worker = await build({ ...common, entryPoints: [workerEntry] });
const land = await landTiles();
const app = await build({
  ...common,
  entryPoints: ["src/main.tsx"],
  splitting: true,
  // `import url from "./x.svg"` gives an address, and the file is fetched when it is needed.
  loader: { ".svg": "file", ".woff2": "file" },
  define: {
    MAP_WORKER_URL: JSON.stringify(outputOf(worker, workerEntry).script),
    LAND_TILES: JSON.stringify({ address: `/assets/${land.pattern}`, maxZoom: land.maxZoom }),
  },
});

await mkdir(join(partial, "assets"), { recursive: true });
for (const { path, contents } of [...worker.outputFiles, ...app.outputFiles, ...land.files]) {
  const target = join(partial, "assets", basename(path));
  await writeFile(target, contents);
  if (contents.length) await writeFile(`${target}.gz`, gzipSync(contents));
}
const { script, style } = outputOf(app, "src/main.tsx");
const icon = Object.keys(app.metafile.outputs).find((path) => path.startsWith("assets/mark-"));
const html = await readFile(join(web, "index.html"), "utf8");
await writeFile(
  join(partial, "index.html"),
  html.replace("%SCRIPT%", script).replace("%STYLE%", style).replace("%ICON%", `/${icon}`),
);
// The broker serves the page at /NAME for each of these, which is where a panel's links lead.
const entries = await readdir(join(web, "src/panels"), { withFileTypes: true });
const panels = entries.filter((each) => each.isDirectory()).map((each) => each.name);
await writeFile(join(partial, "panels.txt"), panels.join("\n"));
await rm(page, { recursive: true, force: true });
await rename(partial, page);
