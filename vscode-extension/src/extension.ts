// Wires the parts together.

import { commands, type ExtensionContext, window, workspace } from "vscode";
import { registerCommands } from "./commands";
import { decisionRows } from "./decisions";
import { registerDismissals } from "./dismissals";
import { findingRows } from "./findings";
import { reportFocus } from "./focus";
import { forwardDiagnostics } from "./forwarding";
import { Gutter } from "./gutter";
import { Installer } from "./install";
import { middlewareFor } from "./middleware";
import { Origins } from "./origins";
import { Pages } from "./pages";
import { showLines } from "./reveal";
import { Server } from "./server";
import { chosen } from "./settings";
import { showStatus } from "./status";
import { showTimeline } from "./timeline";
import { Tree } from "./tree";

let running: Server | undefined;

export function activate(context: ExtensionContext): void {
  const server = new Server(context);
  const installer = new Installer(server, context);
  const pages = new Pages(server, context.workspaceState);
  server.middleware = middlewareFor(pages);
  const origins = new Origins(server);
  const gutter = new Gutter(server, origins);
  // Another file may belong to another project.
  const causes = [server.onChanged, window.onDidChangeActiveTextEditor];
  const findings = new Tree("ctx.findings", () => findingRows(server), ...causes);
  context.subscriptions.push(
    origins,
    gutter,
    findings,
    new Tree("ctx.decisions", () => decisionRows(server), ...causes),
    pages,
    showTimeline(server, origins),
    server.onMissing(() => installer.offer()),
    commands.registerCommand("ctx.showLines", showLines),
    ...showStatus(server, findings.view),
    ...registerCommands(server, gutter, installer, context.extension),
    ...registerDismissals(server),
    ...reportFocus(server),
    ...forwardDiagnostics(server),
    server.onStarted(() => chosen.mode && commands.executeCommand("ctx.setMode", chosen.mode, true)),
    // The server learns of trust only when it starts.
    workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("ctx.mode")) delete chosen.mode;
      if (event.affectsConfiguration("ctx.serverPath")) void server.restart();
      else if (event.affectsConfiguration("ctx")) server.reconfigure();
    }),
  );
  running = server;
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
