// Tells the server where the cursor and the selection are, for which LSP has no message.

import { type Disposable, window } from "vscode";
import { fileOf } from "./place";
import type { Server } from "./server";
import { coalesced } from "./timing";

export function reportFocus(server: Server): Disposable[] {
  const report = coalesced(150, () => {
    const editor = window.activeTextEditor;
    if (!editor || !fileOf(editor.document.uri)) return;
    const range = server.client?.code2ProtocolConverter.asRange(editor.selection);
    server.tell("ctx/focus", { uri: editor.document.uri.toString(), range });
  });
  return [
    server.onStarted(report),
    window.onDidChangeActiveTextEditor(report),
    window.onDidChangeTextEditorSelection(report),
    window.onDidChangeWindowState(({ focused }) => focused && report()),
  ];
}
