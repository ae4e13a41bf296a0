// The palette's commands, named `ctx-ls.*`. Those named `ctx.*` are the server's.

import { basename, join } from "node:path";
import { commands, type Disposable, type Extension, env, type TextEditor, Uri, window } from "vscode";
import { projectRoot, runCli } from "./cli";
import type { Gutter } from "./gutter";
import type { Installer } from "./install";
import { complain, inform } from "./notices";
import { currentEditor, projectUri } from "./place";
import { reveal } from "./reveal";
import { searchPrompts } from "./search";
import type { Server } from "./server";
import { count } from "./wording";

export function registerCommands(
  server: Server,
  gutter: Gutter,
  installer: Installer,
  extension: Extension<unknown>,
): Disposable[] {
  const actions: Record<string, (...args: never[]) => unknown> = {
    why: () => onSelection("ctx.why"),
    recordWhy: () => projectRoot(server, { needsStore: true }).then(() => onSelection("ctx.recordWhy")),
    toggleGutter: () => gutter.toggle(),
    search: () => searchPrompts(server),
    chooseMode: () => chooseMode(server, extension),
    ask: () => commands.executeCommand("ctx.ask", projectUri()),
    init: () => commands.executeCommand("ctx.init", projectUri()),
    install: () => installer.install(),
    logIntent: () => logIntent(server),
    addDecision: () => addDecision(server),
    draftDecision: () => projectRoot(server, { needsStore: true }).then(() => onSelection("ctx.draftDecision")),
    copyPack: () => copyPack(server),
    reveal,
    explainInstall: () =>
      commands.executeCommand("markdown.showPreview", Uri.joinPath(extension.extensionUri, "walkthrough/install.md")),
    restart: () => server.restart(),
    showLog: () => server.log.show(),
  };
  return Object.entries(actions).map(([name, action]) =>
    commands.registerCommand(`ctx-ls.${name}`, async (...args: never[]) => {
      try {
        await action(...args);
      } catch (error) {
        void complain(error);
      }
    }),
  );
}

function requireEditor(): TextEditor {
  const editor = currentEditor();
  if (!editor) throw new Error("Open a file first.");
  return editor;
}

async function askFor(title: string, placeHolder: string): Promise<string | undefined> {
  return (await window.showInputBox({ title, placeHolder, ignoreFocusOut: true }))?.trim();
}

async function onSelection(command: string): Promise<void> {
  const { document, selection } = requireEditor();
  // A selection of whole lines ends at the start of the next.
  const last = Math.max(selection.start.line, selection.end.line - Number(selection.end.character === 0));
  await commands.executeCommand(command, document.uri.toString(), selection.start.line, last);
}

async function chooseMode(server: Server, extension: Extension<unknown>): Promise<void> {
  const current = (await server.ask("ctx/status", { uri: projectUri() }))?.mode;
  const setting: { enum: string[]; enumDescriptions: string[] } =
    extension.packageJSON.contributes.configuration.properties["ctx.mode"];
  const modes = setting.enum.map((label, at) => ({
    label,
    description: label === current ? "current" : "",
    detail: setting.enumDescriptions[at],
  }));
  const chosen = await window.showQuickPick(modes, { title: "What may interrupt you in this window?" });
  if (chosen) await commands.executeCommand("ctx.setMode", chosen.label);
}

async function logIntent(server: Server): Promise<void> {
  const root = await projectRoot(server, { needsStore: true });
  const text = await askFor(`Log an intent in ${basename(root)}`, "What you are doing, and why");
  if (!text) return;
  await runCli(server, root, ["log"], text);
  inform("Logged the intent.");
}

async function addDecision(server: Server): Promise<void> {
  const root = await projectRoot(server, { needsStore: true });
  const title = await askFor(`Add a decision to ${basename(root)}`, "What was decided, in a few words");
  if (!title) return;
  const { path } = await runCli<{ path: string }>(server, root, ["add", "decision"], title);
  await window.showTextDocument(Uri.file(join(root, path)));
}

async function copyPack(server: Server): Promise<void> {
  const root = await projectRoot(server);
  const query = await askFor("Copy a context pack", "The task or question that you will give to a model");
  if (!query) return;
  const { text, tokens } = await runCli<{ text: string; tokens: number }>(server, root, ["pack"], query);
  if (!text.trim()) return inform("Nothing matches that, so nothing was copied.");
  await env.clipboard.writeText(text);
  inform(`Copied a context pack of about ${count(tokens, "token")}.`);
}
