// Tells the server which tabs are open and where the cursor is, for which LSP has no message.

import { type Disposable, type Tab, TabInputNotebook, TabInputText, TabInputTextDiff, type Uri, window } from "vscode";
import { currentEditor } from "./place";
import type { Server } from "./server";
import { coalesced } from "./timing";

export function reportFocus(server: Server): Disposable[] {
  const reportCursor = coalesced(150, () => {
    const active = window.activeTextEditor;
    const editor = active?.document.isUntitled ? active : currentEditor();
    const range = editor && server.client?.code2ProtocolConverter.asRange(editor.selection);
    server.tell("ctx/focus", { uri: editor?.document.uri.toString() ?? null, range });
  });
  // VS Code keeps a document open long after its tab has closed, and opens none for a tab that it has restored.
  let sent = "";
  function reportTabs(): void {
    const tabs = window.tabGroups.all
      .flatMap((group) => group.tabs)
      .flatMap((tab) => uriOf(tab).map((uri) => ({ uri: uri.toString(), dirty: tab.isDirty })));
    if (JSON.stringify(tabs) === sent) return;
    sent = JSON.stringify(tabs);
    server.tell("ctx/tabs", { tabs });
    reportCursor();
  }
  return [
    server.onStarted(() => {
      sent = "";
      reportTabs();
    }),
    window.tabGroups.onDidChangeTabs(reportTabs),
    window.onDidChangeActiveTextEditor(reportCursor),
    window.onDidChangeVisibleTextEditors(reportCursor),
    window.onDidChangeTextEditorSelection(reportCursor),
    window.onDidChangeWindowState(({ focused }) => focused && reportCursor()),
  ];
}

function uriOf({ input }: Tab): Uri[] {
  if (input instanceof TabInputText || input instanceof TabInputNotebook) return [input.uri];
  return input instanceof TabInputTextDiff ? [input.modified] : [];
}
