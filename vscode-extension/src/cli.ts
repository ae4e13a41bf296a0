// Runs `ctx`, never through a shell.

import { execFile } from "node:child_process";
import { basename } from "node:path";
import { ProgressLocation, window } from "vscode";
import { NotInitialised } from "./notices";
import { projectUri } from "./place";
import { findCli } from "./programs";
import type { Server } from "./server";

/** Call it before asking for text, which would be lost where a store is needed and there is none. */
export async function projectRoot(server: Server, { needsStore = false } = {}): Promise<string> {
  const status = await server.ask("ctx/status", { uri: projectUri() });
  if (!status) throw new Error("Open a repository first.");
  if (needsStore && !status.initialised) throw new NotInitialised(`${basename(status.root)} is not initialised yet.`);
  return status.root;
}

/** The JSON of `ctx WORDS TEXT`. The person's text is never read as an option. */
export async function runCli<T>(server: Server, root: string, words: string[], text: string): Promise<T> {
  const program = findCli(server.program);
  const running = new Promise<string>((resolve, reject) => {
    const options = { cwd: root, maxBuffer: 64_000_000 };
    const child = execFile(program, [...words, "--json", "--", text], options, (error, output, messages) => {
      if (error)
        reject(
          new Error(
            messages
              .trim()
              .split("\n")
              .at(-1)
              ?.replace(/^ctx: /, "") || error.message,
          ),
        );
      else resolve(output);
    });
    child.stdin?.end();
  });
  const title = `ctx ${words.join(" ")}`;
  return JSON.parse(await window.withProgress({ location: ProgressLocation.Window, title }, () => running));
}
