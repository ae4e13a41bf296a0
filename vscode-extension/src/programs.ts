// Finds the server, and the `ctx` beside it. A repository has no say in either.

import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { Uri, workspace } from "vscode";

const SUFFIX = process.platform === "win32" ? ".exe" : "";

export class NotInstalled extends Error {}

export function findServer(): string {
  const chosen = workspace.getConfiguration("ctx").inspect<string>("serverPath")?.globalValue?.trim();
  if (chosen) {
    const path = chosen.replace(/^~(?=[/\\])/, homedir);
    if (isAbsolute(path) && isProgram(path)) return path;
    throw new NotInstalled(`The setting ctx.serverPath should be the full path of a program, and ${chosen} is not.`);
  }
  // An editor that was not started from a shell may lack the folder that uv and pipx install into.
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".local", "bin")];
  const found = folders
    .filter((folder) => isAbsolute(folder) && (workspace.isTrusted || !workspace.getWorkspaceFolder(Uri.file(folder))))
    .map((folder) => join(folder, `ctx-ls${SUFFIX}`))
    .find(isProgram);
  if (found) return found;
  throw new NotInstalled('The server is not installed. Run "uv tool install ." in a clone of its repository.');
}

export function findCli(): string {
  const server = findServer();
  const found = [realpathSync(server), server].map((path) => join(dirname(path), `ctx${SUFFIX}`)).find(isProgram);
  if (found) return found;
  throw new NotInstalled(`There is no ctx program beside ${server}.`);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
