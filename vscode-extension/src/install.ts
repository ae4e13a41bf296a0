// Installs the server from the wheel that ships inside the extension.

import { execFile } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { commands, type ExtensionContext, ProgressLocation, window } from "vscode";
import { CannotInstall } from "./notices";
import { findProgram, findServer, ownEnvironment, programIn, WrongPath } from "./programs";
import type { Server } from "./server";

const DECLINED = "declinedInstall";
const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"];
const IS_SUPPORTED = "import sys, venv, ensurepip; sys.exit(not (3, 11) <= sys.version_info < (3, 15))";

export class Installer {
  private installing: Promise<void> | undefined;

  constructor(
    private readonly server: Server,
    private readonly context: ExtensionContext,
  ) {}

  async offer(): Promise<void> {
    if (this.context.globalState.get(DECLINED)) return;
    const answer = await window.showInformationMessage(
      "ctx-ls shows why each line is there, from git and your agents' conversations. Install its server? This downloads its Python libraries.",
      "Install",
      "No Thanks",
    );
    if (answer === "Install") await commands.executeCommand("ctx-ls.install");
    else if (answer) await this.context.globalState.update(DECLINED, true);
  }

  /** The new server makes its own offer to import what it finds. */
  install(): Promise<void> {
    const progress = { location: ProgressLocation.Notification, title: "Installing the ctx-ls server…" };
    this.installing ??= (async () => {
      try {
        const isMissing = this.isMissing();
        if (isMissing) await window.withProgress(progress, () => this.installWheel());
        await this.server.restart();
        if (isMissing) window.setStatusBarMessage("ctx-ls is installed. Hover on any line.", 15_000);
      } finally {
        this.installing = undefined;
      }
    })();
    return this.installing;
  }

  /** The person may have installed it themselves meanwhile. A wrong setting is an error that no install mends. */
  private isMissing(): boolean {
    try {
      findServer(this.context);
      return false;
    } catch (error) {
      if (error instanceof WrongPath) throw error;
      return true;
    }
  }

  private async installWheel(): Promise<void> {
    const folder = this.context.asAbsolutePath("dist");
    const wheel = readdirSync(folder).find((name) => name.endsWith(".whl"));
    if (!wheel) throw new CannotInstall("This build of the extension holds no server.");
    const uv = findProgram("uv");
    // uv also puts `ctx` on PATH, for terminals and agents, and fetches a Python if there is none.
    if (uv) return void (await this.run(uv, "tool", "install", "--force", join(folder, wheel)));
    const python = await this.findPython();
    if (!python)
      throw new CannotInstall("Installing the server needs uv, or Python 3.11 to 3.14 with its venv module.");
    const environment = ownEnvironment(this.context);
    try {
      await this.run(python, "-m", "venv", "--clear", environment);
      await this.run(programIn(environment, "python"), "-m", "pip", "install", "--no-input", join(folder, wheel));
    } catch (error) {
      rmSync(environment, { recursive: true, force: true });
      throw error;
    }
  }

  private async findPython(): Promise<string | undefined> {
    for (const python of PYTHONS.flatMap((name) => findProgram(name) ?? [])) {
      if (await this.run(python, "-c", IS_SUPPORTED).catch(() => false)) return python;
    }
    return undefined;
  }

  private async run(program: string, ...args: string[]): Promise<true> {
    this.server.log.info([program, ...args].join(" "));
    try {
      // Not from the workspace, whose files could name another package index.
      await promisify(execFile)(program, args, { cwd: homedir(), maxBuffer: 64_000_000, timeout: 900_000 });
      return true;
    } catch (error) {
      const lines = String((error as { stderr?: string }).stderr || error).trim();
      this.server.log.warn(lines);
      throw new CannotInstall(`The server could not be installed: ${lines.split("\n").at(-1)?.trim()}`);
    }
  }
}
