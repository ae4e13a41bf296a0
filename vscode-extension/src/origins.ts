// The prompts behind the files on screen, kept current for the gutter and the timeline.

import { commands, Disposable, EventEmitter, type TextDocument, window, workspace } from "vscode";
import { currentEditor } from "./place";
import type { Why } from "./protocol";
import type { Server } from "./server";
import { coalesced } from "./timing";

export class Origins {
  private known = new Map<TextDocument, Why | undefined>();
  private readonly changed = new EventEmitter<void>();
  private readonly subscriptions: Disposable;
  readonly onChanged = this.changed.event;

  constructor(private readonly server: Server) {
    const update = coalesced(250, () => this.update());
    this.subscriptions = Disposable.from(
      server.onChanged(update),
      window.onDidChangeVisibleTextEditors(update),
      window.onDidChangeActiveTextEditor(update),
      workspace.onDidChangeTextDocument(({ document }) => this.known.has(document) && update()),
    );
  }

  of(document: TextDocument | undefined): Why | undefined {
    return document && this.known.get(document);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async update(): Promise<void> {
    const known = new Map<TextDocument, Why | undefined>();
    for (const { document } of window.visibleTextEditors) {
      if (document.uri.scheme !== "file" || known.has(document)) continue;
      known.set(document, await this.server.ask("ctx/why", { uri: document.uri.toString() }));
    }
    this.known = known;
    this.changed.fire();
    await commands.executeCommand(
      "setContext",
      "ctx.hasPrompts",
      Boolean(this.of(currentEditor()?.document)?.ranges.length),
    );
  }
}
