// The prompts behind the current file, newest first. A tree would cut each to a few words, so this view wraps them.

import { commands, Disposable, Range, type TextDocument, type WebviewView, window } from "vscode";
import { coloured } from "./colours";
import { allowing, commandUri, escaped, framed } from "./html";
import type { Origins } from "./origins";
import { currentEditor, projectUri } from "./place";
import type { Intent, Status, Why } from "./protocol";
import { showLines } from "./reveal";
import type { Server } from "./server";
import style from "./timeline.css";
import { coalesced } from "./timing";
import { age, byline, count, oneLine } from "./wording";

const SHOW_LINES = "ctx-ls.showLinesOf";

export function showTimeline(server: Server, origins: Origins): Disposable {
  let view: WebviewView | undefined;
  const draw = coalesced(50, async () => {
    const uri = projectUri();
    const document = currentEditor()?.document;
    const why = origins.of(document);
    if (!view?.visible) return;
    const body =
      document && why?.ranges.length ? list(document, why, uri) : welcome(await server.ask("ctx/status", { uri }));
    // The same text does not make the view load again.
    if (view) view.webview.html = framed(style, body);
  });

  function resolveWebviewView(resolved: WebviewView): void {
    view = resolved;
    resolved.webview.options = allowing(SHOW_LINES, "ctx.openIntent", "ctx-ls.init", "ctx-ls.search");
    const follow = () => {
      origins.isListed = view?.visible ?? false;
      origins.update();
    };
    resolved.onDidChangeVisibility(follow);
    resolved.onDidDispose(() => {
      if (view === resolved) view = undefined;
      follow();
    });
    follow();
  }

  /** Each click goes on to the prompt's next run of lines. */
  async function showLinesOf(id: string): Promise<void> {
    const editor = currentEditor();
    const own = origins.of(editor?.document)?.ranges.filter((range) => range.intent === id) ?? [];
    const at = own.findIndex(({ start }) => !editor?.selection.isEmpty && start - 1 === editor?.selection.start.line);
    const next = own[(at + 1) % own.length];
    if (editor && next) await showLines(editor.document.uri.toString(), next.start, next.end);
  }

  return Disposable.from(
    window.registerWebviewViewProvider("ctx.timeline", { resolveWebviewView }),
    commands.registerCommand(SHOW_LINES, showLinesOf),
    origins.onChanged(draw),
  );
}

function list(document: TextDocument, why: Why, uri: string | undefined): string {
  const size = ({ start, end }: Why["ranges"][number]) =>
    document.getText(new Range(start - 1, 0, end, 0)).match(/\S.*/g)?.length ?? 0;

  function item([intent, colour]: [Intent, string]): string {
    const own = why.ranges.filter((range) => range.intent === intent.id).sort((a, b) => size(b) - size(a));
    const lines = own.reduce((total, range) => total + size(range), 0);
    const summary = escaped(oneLine(own[0]?.summary ?? "", 200));
    const kind = intent.agent === "manual" ? "Note" : "Conversation";
    return `<li style="border-color: ${colour}">
      <a class="summary" title="Show its lines" href="${commandUri(SHOW_LINES, intent.id)}">${summary}</a>
      <small><span title="${escaped(byline(intent))}">${age(intent.timestamp)}</span> · ${count(lines, "line")} ·
      <a href="${commandUri("ctx.openIntent", uri, intent.id)}">${kind}</a></small></li>`;
  }

  return `<ul>${coloured(why).reverse().map(item).join("")}</ul>`;
}

function welcome(status: Status | undefined): string {
  const button = (title: string, command: string) => `<a class="button" href="${commandUri(command)}">${title}</a>`;
  // The view has no `when` to hide it meanwhile, because VS Code leaves it blank when it comes back.
  if (!status) return "<p>Prompts are listed here once the server runs, and a folder is open.</p>";
  const capture = status.capturing ? "" : button("Capture My Prompts", "ctx-ls.init");
  if (!status.initialised) {
    return `<p>See which prompt wrote each line, from your coding agents' logs. You are told what is stored, and asked first.</p>${capture}`;
  }
  const own = capture && " Your own are not captured until you agree to it in this clone.";
  return `<p>No line of the current file has a recorded prompt.${own}</p>${capture}${button("Search Past Prompts", "ctx-ls.search")}`;
}
