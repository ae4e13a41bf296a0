// Wires the parts together.

import { EventEmitter, type ExtensionContext, window, workspace } from "vscode";
import { registerCommands } from "./commands";
import { decisionRows } from "./decisions";
import { findingRows } from "./findings";
import { reportFocus } from "./focus";
import { forwardDiagnostics } from "./forwarding";
import { Gutter } from "./gutter";
import { Origins } from "./origins";
import { Server } from "./server";
import { showStatus } from "./status";
import { timelineRows } from "./timeline";
import { treeView } from "./tree";

let running: Server | undefined;

export function activate(context: ExtensionContext): void {
  const server = new Server();
  const origins = new Origins(server);
  const gutter = new Gutter(origins);
  // Another file may belong to another project.
  const stale = new EventEmitter<void>();
  const findings = treeView("ctx.findings", stale.event, () => findingRows(server));
  context.subscriptions.push(
    origins,
    gutter,
    findings,
    treeView("ctx.decisions", stale.event, () => decisionRows(server)),
    treeView("ctx.timeline", origins.onChanged, () => timelineRows(origins)),
    ...showStatus(server, findings),
    ...registerCommands(server, gutter, context.extension),
    ...reportFocus(server),
    ...forwardDiagnostics(server),
    server.onChanged(() => stale.fire()),
    window.onDidChangeActiveTextEditor(() => stale.fire()),
    // The server learns of trust only when it starts.
    workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    workspace.onDidChangeConfiguration((event) => {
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
