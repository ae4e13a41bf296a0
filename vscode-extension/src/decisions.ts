// The project's decision records.

import { ThemeColor, ThemeIcon, Uri } from "vscode";
import { projectUri } from "./place";
import type { Server } from "./server";
import { type Row, row } from "./tree";
import { oneLine } from "./wording";

export async function decisionRows(server: Server): Promise<Row[]> {
  const decisions = (await server.ask("ctx/decisions", { uri: projectUri() }))?.decisions ?? [];
  return decisions.map(({ id, title, status, date, path, uri }) => {
    const isAccepted = !status || status === "accepted";
    return row(oneLine(title, 200), {
      description: isAccepted ? id : `${id} · ${status}`,
      tooltip: `${id} ${title}\n${[status, date, path].filter(Boolean).join(" · ")}`,
      iconPath: new ThemeIcon("law", isAccepted ? undefined : new ThemeColor("disabledForeground")),
      command: { title: "Open", command: "vscode.open", arguments: [Uri.parse(uri)] },
    });
  });
}
