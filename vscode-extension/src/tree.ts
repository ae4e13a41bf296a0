// A view of the side bar, filled from the server.

import { type Event, TreeItem, type TreeView, window } from "vscode";

export type Row = TreeItem & { rows?: Row[] };

export function row(label: string, details: Partial<Row>): Row {
  return Object.assign(new TreeItem(label), details);
}

/** VS Code calls `load` only while the view is visible. */
export function treeView(id: string, onChanged: Event<void>, load: () => Row[] | Promise<Row[]>): TreeView<Row> {
  return window.createTreeView<Row>(id, {
    treeDataProvider: {
      onDidChangeTreeData: onChanged,
      getTreeItem: (item) => item,
      getChildren: (parent) => (parent ? parent.rows : load()),
    },
  });
}
