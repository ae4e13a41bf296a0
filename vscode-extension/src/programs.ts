// Finds the server, and the `ctx` beside it. A repository has no say in either.

import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { type ExtensionContext, Uri, workspace } from "vscode";

const SUFFIX = process.platform === "win32" ? ".exe" : "";

export class NotInstalled extends Error {}
export class WrongPath extends NotInstalled {}

export function findServer(context: ExtensionContext): string {
  const chosen = workspace.getConfiguration("ctx").inspect<string>("serverPath")?.globalValue?.trim();
  if (chosen) {
    const path = chosen.replace(/^~(?=[/\\])/, homedir);
    if (isAbsolute(path) && isProgram(path)) return path;
    throw new WrongPath(`The setting ctx.serverPath should be the full path of a program, and ${chosen} is not.`);
  }
  const found = findProgram("ctx-ls") ?? [programIn(ownEnvironment(context), "ctx-ls")].find(isProgram);
  if (found) return found;
  throw new NotInstalled("The server is not installed.");
}

export function findProgram(name: string): string | undefined {
  // An editor that was not started from a shell may lack the folder that uv and pipx install into.
  const { PATH = "", UV_TOOL_BIN_DIR = "", XDG_BIN_HOME = "" } = process.env;
  return [...PATH.split(delimiter), UV_TOOL_BIN_DIR, XDG_BIN_HOME, join(homedir(), ".local", "bin")]
    .filter((folder) => isAbsolute(folder) && (workspace.isTrusted || !workspace.getWorkspaceFolder(Uri.file(folder))))
    .map((folder) => join(folder, `${name}${SUFFIX}`))
    .find(isProgram);
}

/** The virtual environment that the server is installed in where there is no uv. */
export function ownEnvironment(context: ExtensionContext): string {
  return join(context.globalStorageUri.fsPath, `server-${context.extension.packageJSON.version}`);
}

export function programIn(environment: string, name: string): string {
  return join(environment, process.platform === "win32" ? "Scripts" : "bin", `${name}${SUFFIX}`);
}

export function findCli(server: string): string {
  const found = [realpathSync(server), server].map((path) => join(dirname(path), `ctx${SUFFIX}`)).find(isProgram);
  if (found) return found;
  throw new WrongPath(`There is no ctx program beside ${server}.`);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
