// Which file and project the person is at.

import { type TextEditor, type Uri, window, workspace } from "vscode";

let last: TextEditor | undefined;
let lastInWorkspace: Uri | undefined;

/** The file that a document shows, which for a cell is its notebook. */
export function fileOf(uri: Uri): Uri | undefined {
  if (uri.scheme !== "vscode-notebook-cell") return uri.scheme === "file" ? uri : undefined;
  return workspace.notebookDocuments.find((each) => each.uri.scheme === "file" && each.uri.path === uri.path)?.uri;
}

/** The active editor of a file or cell; or the last one, while a preview or a log has the focus beside it. */
export function currentEditor(): TextEditor | undefined {
  const editors = window.visibleTextEditors.filter((editor) => fileOf(editor.document.uri));
  last =
    editors.find((each) => each === window.activeTextEditor) ?? editors.find((each) => each === last) ?? editors[0];
  return last;
}

/** A URI that picks the project. A library's source, opened from elsewhere, does not change it. */
export function projectUri(): string | undefined {
  const editor = currentEditor();
  const file = editor && fileOf(editor.document.uri);
  lastInWorkspace = [file, lastInWorkspace].find((each) => each && workspace.getWorkspaceFolder(each));
  return (lastInWorkspace ?? workspace.workspaceFolders?.[0]?.uri ?? file)?.toString();
}
