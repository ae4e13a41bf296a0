// The prompts behind the current file, newest first.

import { Range } from "vscode";
import { barIcon, coloured } from "./colours";
import type { Origins } from "./origins";
import { currentEditor } from "./place";
import { type Row, row } from "./tree";
import { count, headline, tooltip } from "./wording";

/** A row's id is its intent's. */
export function timelineRows(origins: Origins): Row[] {
  const document = currentEditor()?.document;
  const why = origins.of(document);
  if (!document || !why) return [];
  return coloured(why)
    .reverse()
    .map(([intent, colour]) => {
      const ranges = why.ranges.filter((range) => range.intent === intent.id);
      const lines = ranges.reduce((total, { start, end }) => total + end - start + 1, 0);
      const selection = ranges[0] && new Range(ranges[0].start - 1, 0, ranges[0].end, 0);
      // First, because a side bar is too narrow for what follows a prompt.
      const day = new Date(intent.timestamp).toLocaleDateString(undefined, { month: "short", day: "numeric" });
      return row(`${day} · ${headline(intent, 120)}`, {
        id: intent.id,
        description: count(lines, "line"),
        tooltip: tooltip(intent),
        iconPath: barIcon(colour),
        command: { title: "Show Its Lines", command: "vscode.open", arguments: [document.uri, { selection }] },
      });
    });
}
