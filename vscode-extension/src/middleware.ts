// Where VS Code can do better than the protocol's plain way.

import { commands, TabInputWebview, Uri, window } from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { serverSettings } from "./settings";

const INTENT_PAGE = /\/pages\/why-[\w-]+\.md$/;
const PAGE_TITLE = /\bwhy-[\w-]+\.md\b/;

/** The one picked in this window, which a restarted server must be told again. */
export const chosen: { mode?: string } = {};

export const middleware: Middleware = {
  workspace: { configuration: ({ items }) => items.map(serverSettings) },

  async executeCommand(command, args, next) {
    if (command === "ctx.setMode") chosen.mode = args[0];
    if (command !== "ctx.recordWhy" || args[3]) return next(command, args);
    const text = await window.showInputBox({
      title: "Why are these lines here?",
      prompt: "Whoever hovers on them will read this.",
      ignoreFocusOut: true,
    });
    return text?.trim() && next(command, [...args.slice(0, 3), text]);
  },

  window: {
    async showDocument(parameters, token, next) {
      if (!INTENT_PAGE.test(parameters.uri)) return next(parameters, token);
      // Or each page would open in a new column, beside the last.
      const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
      const pages = tabs.filter((tab) => tab.input instanceof TabInputWebview && PAGE_TITLE.test(tab.label));
      if (pages.length) await window.tabGroups.close(pages);
      await commands.executeCommand("markdown.showPreviewToSide", Uri.parse(parameters.uri));
      return { success: true };
    },
  },
};
