// The findings, by tier.

import { Range, ThemeColor, ThemeIcon, TreeItemCollapsibleState, Uri, window, workspace } from "vscode";
import { projectUri } from "./place";
import type { Finding, Tier } from "./protocol";
import type { Server } from "./server";
import { type Row, row } from "./tree";
import { oneLine } from "./wording";

const MOST_IN_A_TIER = 500;
const TIERS: [Tier, label: string, tooltip: string][] = [
  ["immediate", "Immediate", "Needs you now"],
  ["relevant", "Relevant", "For your next pause"],
  ["background", "Background", "Old, or far from your work"],
];
const ICONS = {
  error: new ThemeIcon("error", new ThemeColor("problemsErrorIcon.foreground")),
  warning: new ThemeIcon("warning", new ThemeColor("problemsWarningIcon.foreground")),
  info: new ThemeIcon("info", new ThemeColor("problemsInfoIcon.foreground")),
  style: new ThemeIcon("info"),
};

export async function findingRows(server: Server): Promise<Row[]> {
  const findings = (await server.ask("ctx/findings", { uri: projectUri() }))?.findings ?? [];
  return TIERS.flatMap(([tier, label, tooltip]) => {
    const own = findings.filter((finding) => finding.tier === tier);
    if (!own.length) return [];
    const { Collapsed, Expanded } = TreeItemCollapsibleState;
    const cut = own.length > MOST_IN_A_TIER ? `the first ${MOST_IN_A_TIER} of ` : "";
    return row(label, {
      id: tier,
      tooltip,
      description: `${cut}${own.length.toLocaleString("en")}`,
      collapsibleState: tier === "background" ? Collapsed : Expanded,
      rows: own.slice(0, MOST_IN_A_TIER).map(findingRow),
    });
  });
}

function findingRow(finding: Finding): Row {
  const { uri, file, line, column, cell, message } = finding;
  const place = cell ? [finding.cell_line ?? 1, finding.cell_column ?? 1, cell] : [line, column];
  return row(oneLine(message, 200), {
    description: `${file.split("/").at(-1)}${cell ? `, cell ${cell}` : `:${line}`}`,
    tooltip: `${message}\n${file}:${line} · ${finding.agent} ${finding.code}`,
    iconPath: ICONS[finding.severity],
    command: { title: "Open", command: "ctx-ls.reveal", arguments: [uri, ...place] },
  });
}

/** A finding's column counts characters, and VS Code's counts UTF-16 units. */
export async function reveal(uri: string, line: number, column: number, cell?: number): Promise<void> {
  const document = cell
    ? (await workspace.openNotebookDocument(Uri.parse(uri))).cellAt(cell - 1).document
    : await workspace.openTextDocument(Uri.parse(uri));
  const { text, lineNumber } = document.lineAt(Math.min(line, document.lineCount) - 1);
  const character = [...text].slice(0, column - 1).join("").length;
  await window.showTextDocument(document, { selection: new Range(lineNumber, character, lineNumber, character) });
}
