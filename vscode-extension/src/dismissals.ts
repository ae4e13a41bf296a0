// Dismisses a finding from its row, and restores dismissed ones from a list.

import { commands, type Disposable, window } from "vscode";
import { inform } from "./notices";
import { projectUri } from "./place";
import type { Server } from "./server";
import type { Row } from "./tree";
import { oneLine } from "./wording";

export function registerDismissals(server: Server): Disposable[] {
  return [
    commands.registerCommand("ctx-ls.dismiss", ({ command, contextValue }: Row) =>
      commands.executeCommand("ctx.dismiss", command?.arguments?.[0], contextValue?.replace(/^finding /, "")),
    ),
    commands.registerCommand("ctx-ls.restore", (given?: unknown) =>
      restore(server, typeof given === "string" ? given : projectUri()),
    ),
  ];
}

async function restore(server: Server, uri: string | undefined): Promise<void> {
  const answer = await server.ask("ctx/dismissals", { uri });
  if (!answer) return inform("Open a file or a folder first.");
  if (!answer.dismissals.length) return inform("Nothing is dismissed.");
  const items = answer.dismissals.map(({ id, label, file, until }) => ({
    id,
    // A quick pick would draw `$(name)` as an icon.
    label: oneLine(file ? label.slice(file.length + 2) : label, 120).replaceAll("$(", "\\$("),
    description: [file, until && `snoozed until ${new Date(until).toLocaleString()}`].filter(Boolean).join(" · "),
  }));
  const options = { title: "Restore which findings?", canPickMany: true, matchOnDescription: true } as const;
  for (const { id } of (await window.showQuickPick(items, options)) ?? [])
    await commands.executeCommand("ctx.restore", uri, id);
}
