// Wires the parts together.

import { commands, type ExtensionContext, window, workspace } from "vscode";
import { registerCommands } from "./commands";
import { decisionRows } from "./decisions";
import { findingRows } from "./findings";
import { reportFocus } from "./focus";
import { forwardDiagnostics } from "./forwarding";
import { Gutter } from "./gutter";
import { chosen } from "./middleware";
import { Origins } from "./origins";
import { Server } from "./server";
import { showStatus } from "./status";
import { timelineRows } from "./timeline";
import { Tree } from "./tree";

let running: Server | undefined;

export function activate(context: ExtensionContext): void {
  const server = new Server();
  const origins = new Origins(server);
  const gutter = new Gutter(origins);
  // Another file may belong to another project.
  const causes = [server.onChanged, window.onDidChangeActiveTextEditor];
  const findings = new Tree("ctx.findings", () => findingRows(server), ...causes);
  context.subscriptions.push(
    origins,
    gutter,
    findings,
    new Tree("ctx.decisions", () => decisionRows(server), ...causes),
    new Tree("ctx.timeline", () => timelineRows(origins), origins.onChanged),
    ...showStatus(server, findings.view),
    ...registerCommands(server, gutter, context.extension),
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
