// A view of the side bar, filled from the server.

import { Disposable, type Event, EventEmitter, TreeItem, type TreeView, window } from "vscode";
import { coalesced } from "./timing";

export type Row = TreeItem & { rows?: Row[] };

export function row(label: string, details: Partial<Row>): Row {
  return Object.assign(new TreeItem(label), details);
}

/** Loads only while it is visible, and redraws only on a difference: a redraw shows a spinner and closes a tooltip. */
export class Tree {
  readonly view: TreeView<Row>;
  private rows: Row[] | undefined;
  private shown = "";
  private readonly changed = new EventEmitter<void>();
  private readonly subscriptions: Disposable;

  constructor(
    id: string,
    private readonly load: () => Row[] | Promise<Row[]>,
    ...causes: Event<unknown>[]
  ) {
    this.view = window.createTreeView<Row>(id, {
      treeDataProvider: {
        onDidChangeTreeData: this.changed.event,
        getTreeItem: (item) => item,
        getChildren: (parent) => (parent ? parent.rows : (this.rows ?? this.load())),
      },
    });
    const update = coalesced(100, () => this.view.visible && this.update());
    const events: Event<unknown>[] = [...causes, this.view.onDidChangeVisibility];
    this.subscriptions = Disposable.from(this.view, ...events.map((event) => event(update)));
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async update(): Promise<void> {
    const rows = await this.load();
    const shown = JSON.stringify(rows);
    if (shown === this.shown) return;
    [this.rows, this.shown] = [rows, shown];
    this.changed.fire();
  }
}
