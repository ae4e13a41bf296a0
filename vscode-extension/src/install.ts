// Installs the server from the wheel that ships inside the extension.

import { execFile } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { commands, type ExtensionContext, ProgressLocation, window, workspace } from "vscode";
import { CannotInstall, complain } from "./notices";
import { findProgram, findServer, ownEnvironment, programIn, WrongPath } from "./programs";
import type { Server } from "./server";

const DECLINED = "declinedInstall";
const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"];
const IS_SUPPORTED = "import sys, venv, ensurepip; sys.exit(not (3, 11) <= sys.version_info < (3, 15))";

const COUNT = `import sys; sys.path.insert(0, sys.argv[1])
from ctx_ls.queries.conversations import found_before_install as found; print(found(sys.argv[2]))`;

export class Installer {
  private installing: Promise<void> | undefined;

  constructor(
    private readonly server: Server,
    private readonly context: ExtensionContext,
  ) {}

  /** Where there are conversations, this one offer leads on to their import. */
  async offer(): Promise<void> {
    if (this.context.globalState.get(DECLINED)) return;
    const folder = workspace.workspaceFolders?.[0]?.uri;
    const found = folder && (await this.conversationsIn(folder.fsPath));
    if (this.server.phase !== "missing") return;
    const purpose = found
      ? `ctx-ls: ${found} Install the server and import them, to see each line's prompt?`
      : "ctx-ls shows why each line is there, from git and your agents' conversations. Install its server?";
    const question = `${purpose} This downloads its Python libraries.`;
    const answer = await window.showInformationMessage(question, "Install", "No Thanks");
    if (answer === "No Thanks") await this.context.globalState.update(DECLINED, true);
    if (answer !== "Install") return;
    this.server.hasOffered = Boolean(found);
    try {
      await this.install();
      if (found && this.server.client) await commands.executeCommand("ctx.init", folder.toString(), true);
    } catch (error) {
      this.server.hasOffered = false;
      void complain(error);
    }
  }

  /** The server's own code counts them, straight from the wheel. Without a Python, it does so once it is installed. */
  private async conversationsIn(folder: string): Promise<string | undefined> {
    for (const python of pythons()) {
      try {
        return (await this.run(python, "-I", "-S", "-B", "-c", COUNT, this.wheel(), folder)).trim();
      } catch {
        // The log has the cause, which is usually an old Python.
      }
    }
    return undefined;
  }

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
    const wheel = this.wheel();
    const uv = findProgram("uv");
    // uv also puts `ctx` on PATH, for terminals and agents, and fetches a Python if there is none.
    if (uv) return void (await this.run(uv, "tool", "install", "--force", wheel));
    const python = await this.findPython();
    if (!python)
      throw new CannotInstall("Installing the server needs uv, or Python 3.11 to 3.14 with its venv module.");
    const environment = ownEnvironment(this.context);
    try {
      await this.run(python, "-m", "venv", "--clear", environment);
      await this.run(programIn(environment, "python"), "-m", "pip", "install", "--no-input", wheel);
    } catch (error) {
      rmSync(environment, { recursive: true, force: true });
      throw error;
    }
  }

  private wheel(): string {
    const folder = this.context.asAbsolutePath("dist");
    const name = readdirSync(folder).find((each) => each.endsWith(".whl"));
    if (!name) throw new CannotInstall("This build of the extension holds no server.");
    return join(folder, name);
  }

  private async findPython(): Promise<string | undefined> {
    for (const python of pythons()) {
      if ((await this.run(python, "-I", "-c", IS_SUPPORTED).catch(() => undefined)) !== undefined) return python;
    }
    return undefined;
  }

  private async run(program: string, ...args: string[]): Promise<string> {
    this.server.log.info([program, ...args].join(" "));
    try {
      // Not from the workspace, whose files could name another package index.
      const options = { cwd: homedir(), maxBuffer: 64_000_000, timeout: 900_000 };
      return (await promisify(execFile)(program, args, options)).stdout;
    } catch (error) {
      const lines = String((error as { stderr?: string }).stderr || error).trim();
      this.server.log.warn(lines);
      const cause = lines.match(/^\s*(?:error:|×).*/im)?.[0] ?? lines.split("\n").at(-1);
      throw new CannotInstall(`The server could not be installed. ${cause?.trim()}`);
    }
  }
}

function pythons(): string[] {
  return PYTHONS.flatMap((name) => findProgram(name) ?? []);
}
