// Which file and project the person is at.

import { type TextEditor, type Uri, window, workspace } from "vscode";

let last: TextEditor | undefined;
let lastInWorkspace: Uri | undefined;

/** The active editor of a file; or the last one, while a preview or a log has the focus beside it. */
export function currentEditor(): TextEditor | undefined {
  const editors = window.visibleTextEditors.filter((editor) => editor.document.uri.scheme === "file");
  last =
    editors.find((each) => each === window.activeTextEditor) ?? editors.find((each) => each === last) ?? editors[0];
  return last;
}

/** A URI that picks the project. A library's source, opened from elsewhere, does not change it. */
export function projectUri(): string | undefined {
  const file = currentEditor()?.document.uri;
  lastInWorkspace = [file, lastInWorkspace].find((each) => each && workspace.getWorkspaceFolder(each));
  return (lastInWorkspace ?? workspace.workspaceFolders?.[0]?.uri ?? file)?.toString();
}
