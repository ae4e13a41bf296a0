// Notifications.

import { commands, window } from "vscode";
import type { MessageActionItem, ShowMessageRequestParams } from "vscode-languageclient/node";
import { NotInstalled } from "./programs";
import { withoutLinks } from "./wording";

export class NotInitialised extends Error {}
export class CannotInstall extends Error {}

export function inform(message: string): void {
  void window.showInformationMessage(withoutLinks(`ctx-ls: ${message}`));
}

export async function complain(error: unknown): Promise<void> {
  const message = withoutLinks(`ctx-ls: ${error instanceof Error ? error.message : error}`);
  const remedies = remediesFor(error);
  const remedy = remedies[(await window.showErrorMessage(message, ...Object.keys(remedies))) ?? ""];
  if (remedy) await commands.executeCommand(...remedy);
}

function remediesFor(error: unknown): Record<string, [string, ...unknown[]]> {
  if (error instanceof NotInitialised) return { Initialise: ["ctx-ls.init"] };
  if (error instanceof CannotInstall)
    return { "How to Install": ["ctx-ls.explainInstall"], "Show the Log": ["ctx-ls.showLog"] };
  if (!(error instanceof NotInstalled)) return {};
  return {
    "How to Install": ["ctx-ls.explainInstall"],
    "Set Its Path": ["workbench.action.openSettings", "ctx.serverPath"],
  };
}

/** A question of several lines is one that the person asked for, and must read whole: it gets a dialog. */
export function ask({ message, actions = [] }: ShowMessageRequestParams): Thenable<MessageActionItem | undefined> {
  const [title = "", ...rest] = withoutLinks(message).split("\n");
  if (!rest.length) return window.showInformationMessage(title, ...actions);
  return window.showInformationMessage(title, { modal: true, detail: rest.join("\n").trim() }, ...actions);
}
