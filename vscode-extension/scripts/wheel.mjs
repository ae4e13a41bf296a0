// Builds the server's wheel into dist/, from where the extension installs it.

import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";

for (const name of readdirSync("dist").filter((each) => each.endsWith(".whl"))) rmSync(`dist/${name}`);
execFileSync("uv", ["build", "--quiet", "--wheel", "--no-create-gitignore", "--out-dir", "dist", ".."], {
  stdio: "inherit",
});
