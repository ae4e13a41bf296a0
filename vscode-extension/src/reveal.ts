// Shows a place in the code, in the column that has the code and not over a page.

import { Range, type TextDocument, Uri, ViewColumn, window, workspace } from "vscode";
import { currentEditor } from "./place";

/** A finding's column counts characters, and VS Code's counts UTF-16 units. Lines and cells count from 1. */
export async function reveal(uri: string, line: number, column: number, cell?: number): Promise<void> {
  const document = await documentOf(uri, cell);
  const { text, lineNumber } = document.lineAt(Math.min(line, document.lineCount) - 1);
  const character = [...text].slice(0, column - 1).join("").length;
  await show(document, new Range(lineNumber, character, lineNumber, character));
}

export async function showLines(uri: string, first: number, last: number, cell?: number | null): Promise<void> {
  const document = await documentOf(uri, cell);
  await show(document, document.validateRange(new Range(first - 1, 0, last - 1, Number.MAX_SAFE_INTEGER)));
}

async function documentOf(uri: string, cell?: number | null): Promise<TextDocument> {
  if (!cell) return workspace.openTextDocument(Uri.parse(uri));
  return (await workspace.openNotebookDocument(Uri.parse(uri))).cellAt(cell - 1).document;
}

async function show(document: TextDocument, selection: Range): Promise<void> {
  await window.showTextDocument(document, { selection, viewColumn: currentEditor()?.viewColumn ?? ViewColumn.One });
}
