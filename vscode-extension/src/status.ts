// The status item: the mode, and how many findings are deferred.

import { commands, type Disposable, StatusBarAlignment, ThemeColor, type TreeView, window, workspace } from "vscode";
import { projectUri } from "./place";
import type { Status } from "./protocol";
import type { Phase, Server } from "./server";
import { coalesced } from "./timing";
import { count } from "./wording";

type Look = [text: string, tooltip: string, command: string];

const WITHOUT_STATUS: Record<Phase, Look> = {
  starting: ["$(loading~spin) ctx", "ctx-ls is starting.", "ctx-ls.showLog"],
  running: ["ctx", "Open a file or a folder for ctx-ls to work on.", "ctx-ls.showLog"],
  stopped: ["$(warning) ctx: stopped", "The server stopped. Click to start it again.", "ctx-ls.restart"],
  missing: ["$(warning) ctx: not installed", "The server was not found. Click to install it.", "ctx-ls.install"],
};

function lookOf({ mode, counts, deferred, initialised, capturing }: Status): Look {
  const lines = [
    `ctx-ls is in ${mode} mode. Click to switch.`,
    `Findings: ${counts.immediate} immediate, ${counts.relevant} relevant, ${counts.background} in the background.`,
    !initialised && "This repository is not initialised, so no prompts are captured.",
    initialised && !capturing && "Your own prompts are not captured until you initialise this clone.",
    !workspace.isTrusted && "This workspace is not trusted, so its own checkers do not run.",
  ];
  const text = `$(comment-discussion) ctx: ${mode}${deferred ? ` · ${deferred} deferred` : ""}`;
  return [text, lines.filter(Boolean).join("\n"), "ctx-ls.chooseMode"];
}

export function showStatus(server: Server, findings: TreeView<unknown>): Disposable[] {
  const item = window.createStatusBarItem("status", StatusBarAlignment.Left);
  item.name = "ctx-ls";
  const update = coalesced(50, async () => {
    const status = await server.ask("ctx/status", { uri: projectUri() });
    [item.text, item.tooltip, item.command] = status ? lookOf(status) : WITHOUT_STATUS[server.phase];
    const isBroken = server.phase === "stopped" || server.phase === "missing";
    item.backgroundColor = isBroken ? new ThemeColor("statusBarItem.warningBackground") : undefined;
    item.show();
    const urgent = status?.counts.immediate ?? 0;
    findings.badge = { value: urgent, tooltip: urgent ? count(urgent, "immediate finding") : "" };
    await commands.executeCommand("setContext", "ctx.capturing", status?.capturing);
  });
  return [item, server.onChanged(update), window.onDidChangeActiveTextEditor(update)];
}
