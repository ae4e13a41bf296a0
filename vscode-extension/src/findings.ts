// The findings, by tier and file.

import { posix } from "node:path";
import { ThemeColor, ThemeIcon, TreeItemCollapsibleState } from "vscode";
import { projectUri } from "./place";
import type { Finding, Tier } from "./protocol";
import type { Server } from "./server";
import { type Row, row } from "./tree";
import { oneLine } from "./wording";

const MOST_IN_A_TIER = 500;
const ROOM_IN_A_ROW = 25;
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
      rows: fileRows(own.slice(0, MOST_IN_A_TIER)),
    });
  });
}

/** A file has a row of its own, which leaves a finding's row the whole width for its line and its message. */
function fileRows(findings: Finding[]): Row[] {
  const byFile = new Map<string, Finding[]>();
  for (const finding of findings) byFile.set(finding.uri, [...(byFile.get(finding.uri) ?? []), finding]);
  return [...byFile].map(([uri, own]) => {
    const path = own[0]?.file ?? "";
    return row(posix.basename(path), {
      id: `${own[0]?.tier} ${uri}`,
      description: path.includes("/") && posix.dirname(path),
      tooltip: path,
      collapsibleState: TreeItemCollapsibleState.Expanded,
      rows: own.map(findingRow),
    });
  });
}

function findingRow(finding: Finding): Row {
  const { uri, file, line, column, cell, message } = finding;
  const place = cell ? [finding.cell_line ?? 1, finding.cell_column ?? 1, cell] : [line, column];
  const where = cell ? `Cell ${cell}, line ${place[0]}` : line;
  const text = oneLine(message, 200);
  // The name that a message quotes tells it from its like, so it comes first if a side bar would cut it off.
  const quoted = /(?<!\w)([`'"])(\S+?)\1/.exec(text);
  const name = quoted && quoted.index + quoted[0].length > ROOM_IN_A_ROW ? quoted[2] : undefined;
  return row(`${where}: ${name ?? text}`, {
    description: name ? text : finding.code,
    tooltip: `${message}\n${file}${cell ? `, ${where}` : `:${line}`} · ${finding.agent} ${finding.code}`,
    contextValue: `finding ${finding.id}`,
    iconPath: ICONS[finding.severity],
    command: { title: "Open", command: "ctx-ls.reveal", arguments: [uri, ...place] },
  });
}
