// The prompts and commits behind the files on screen, kept current while the gutter or the timeline shows them.

import { setTimeout } from "node:timers/promises";
import { Disposable, EventEmitter, type TextDocument, window, workspace } from "vscode";
import { fileOf } from "./place";
import type { Why } from "./protocol";
import type { Server } from "./server";
import { chosen } from "./settings";
import { coalesced } from "./timing";

const PAUSE_MS = 600;

export class Origins {
  /** Whether the timeline is on screen. */
  isListed = false;
  readonly update = coalesced(50, () => (this.isListed || chosen.gutter) && this.fetch());
  private known = new Map<TextDocument, Why | undefined>();
  private editedAt = -Infinity;
  private readonly changed = new EventEmitter<void>();
  private readonly subscriptions: Disposable;
  readonly onChanged = this.changed.event;

  constructor(private readonly server: Server) {
    const update = this.update;
    this.subscriptions = Disposable.from(
      server.onChanged(update),
      window.onDidChangeVisibleTextEditors(update),
      window.onDidChangeActiveTextEditor(update),
      workspace.onDidChangeTextDocument(({ document }) => {
        if (!this.known.has(document)) return;
        this.editedAt = performance.now();
        update();
      }),
    );
  }

  of(document: TextDocument | undefined): Why | undefined {
    return document && this.known.get(document);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async fetch(): Promise<void> {
    // Blaming a long file at every key would hold up its diagnostics.
    while (performance.now() - this.editedAt < PAUSE_MS) await setTimeout(100);
    const known = new Map<TextDocument, Why | undefined>();
    for (const { document } of window.visibleTextEditors) {
      if (!fileOf(document.uri) || known.has(document)) continue;
      known.set(
        document,
        await this.server.ask("ctx/why", { uri: document.uri.toString(), commits: chosen.gutter ?? false }),
      );
    }
    this.known = known;
    this.changed.fire();
  }
}
