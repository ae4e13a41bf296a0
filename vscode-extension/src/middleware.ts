// Where VS Code can do better than the protocol's plain way.

import { setTimeout } from "node:timers/promises";
import { commands, Uri, window } from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { PAGE_COMMANDS, type Pages } from "./pages";
import { chosen, serverSettings } from "./settings";

const LENSES_MS = 1500;

export function middlewareFor(pages: Pages): Middleware {
  return {
    workspace: { configuration: ({ items }) => items.map(serverSettings) },

    async executeCommand(command, args, next) {
      if (command === "ctx.setMode") chosen.mode = args[0];
      if (command === "ctx.restore" && !args[1]) return commands.executeCommand("ctx-ls.restore", args[0]);
      if (command === "ctx.ask" && !args[1]) {
        const question = await askFor("Ask the history", "In your own words, or an error's text.");
        return question && pages.open(command, [args[0], question]);
      }
      if (PAGE_COMMANDS.includes(command)) return pages.open(command, args);
      if (command !== "ctx.recordWhy" || args[3]) return next(command, args);
      const text = await askFor("Why are these lines here?", "Whoever hovers on them will read this.");
      return text && next(command, [...args.slice(0, 3), text]);
    },

    window: {
      async showDocument(parameters, token, next) {
        const result = await next(parameters, token);
        // The server points at a line only to show what it knows of it.
        if (parameters.selection) void showHover(Uri.parse(parameters.uri), parameters.selection.start.line);
        return result;
      },
    },
  };
}

async function askFor(title: string, prompt: string): Promise<string | undefined> {
  return (await window.showInputBox({ title, prompt, ignoreFocusOut: true }))?.trim();
}

async function showHover(uri: Uri, line: number): Promise<void> {
  // The file's new lenses push its lines down, which would close the hover.
  await setTimeout(LENSES_MS);
  const editor = window.activeTextEditor;
  if (editor?.document.uri.toString() !== uri.toString() || editor.selection.active.line !== line) return;
  await commands.executeCommand("editor.action.showHover", { focus: "noAutoFocus" });
}
