// Bundles src/ into dist/, with the licences of all that the bundle holds.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outdir: "dist",
  bundle: true,
  minify: true,
  metafile: true,
  platform: "node",
  target: "node20",
  loader: { ".css": "text" },
  external: ["vscode"],
});

const packages = Object.keys(metafile.inputs).flatMap((path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
const licences = ["..", ...new Set(packages)].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map(
      (name) => `${folder.replace(/.*node_modules\/|^\.\.$/, "") || "ctx-ls"}\n\n${readFileSync(`${folder}/${name}`)}`,
    ),
);
writeFileSync("dist/LICENSES.txt", licences.join("\n\n"));
