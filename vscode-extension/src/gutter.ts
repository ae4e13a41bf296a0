// The why gutter: a column before the code, which says when and why each run of lines was written.

import {
  type DecorationOptions,
  DecorationRangeBehavior,
  OverviewRulerLane,
  Range,
  type TextDocument,
  type TextEditor,
  ThemeColor,
  window,
} from "vscode";
import { COLOURS, coloured } from "./colours";
import type { Origins } from "./origins";
import type { Why } from "./protocol";
import type { Server } from "./server";
import { chosen } from "./settings";
import { shortAge, wrapped } from "./wording";

const AGE_WIDTH = 5;
const TEXT_WIDTH = 34;
const FROM_GIT = "#88888880";
const UNKNOWN = "#00000000";

interface Run {
  start: number;
  end: number;
  summary: string;
  timestamp: string;
  colour: string;
}

export class Gutter {
  private readonly cells = new Map([...COLOURS, FROM_GIT, UNKNOWN].map((colour) => [colour, cellType(colour)]));
  private readonly subscription;

  constructor(
    private readonly server: Server,
    private readonly origins: Origins,
  ) {
    this.subscription = origins.onChanged(() => chosen.gutter && this.draw());
  }

  toggle(): void {
    chosen.gutter = !chosen.gutter;
    this.server.reconfigure();
    if (chosen.gutter) this.origins.update();
    else this.draw();
    window.setStatusBarMessage(`The why gutter is ${chosen.gutter ? "on" : "off"}.`, 3000);
  }

  dispose(): void {
    for (const each of [this.subscription, ...this.cells.values()]) each.dispose();
  }

  private draw(): void {
    for (const editor of window.visibleTextEditors) {
      const why = chosen.gutter ? this.origins.of(editor.document) : undefined;
      // Until the answer for the newest text comes, VS Code moves the old cells with the edits.
      if (!why || (why.version ?? editor.document.version) === editor.document.version) this.fill(editor, why);
    }
  }

  /** Every line gets a cell, or the code would not line up. */
  private fill(editor: TextEditor, why: Why | undefined): void {
    const rows = why ? rowsOf(editor.document, runsOf(why)) : [];
    const byColour = new Map<string, DecorationOptions[]>([...this.cells.keys()].map((colour) => [colour, []]));
    for (const [line, { colour, text }] of rows.entries()) {
      const range = new Range(line, 0, line, 0);
      byColour.get(colour)?.push(text ? { range, renderOptions: { before: { contentText: text } } } : { range });
    }
    for (const [colour, type] of this.cells) editor.setDecorations(type, byColour.get(colour) ?? []);
  }
}

function runsOf(why: Why): Run[] {
  const colours = new Map(coloured(why).map(([intent, colour]) => [intent.id, colour]));
  const prompted = why.ranges.map((range) => ({
    ...range,
    timestamp: why.intents[range.intent]?.timestamp ?? "",
    colour: colours.get(range.intent) ?? UNKNOWN,
  }));
  return [...prompted, ...why.commits.map((range) => ({ ...range, colour: FROM_GIT }))].sort(
    (a, b) => a.start - b.start,
  );
}

/** A summary flows over as many of its run's lines as it needs. */
function rowsOf(document: TextDocument, runs: Run[]): { colour: string; text: string }[] {
  const rows = Array.from({ length: document.lineCount }, () => ({ colour: UNKNOWN, text: "" }));
  for (const { start, end, summary, timestamp, colour } of joined(document, runs)) {
    const words = wrapped(summary, TEXT_WIDTH, Math.min(3, end - start + 1));
    for (const [at, row] of rows.slice(start - 1, end).entries()) {
      row.colour = colour;
      if (words[at]) row.text = (at ? "" : shortAge(timestamp)).padEnd(AGE_WIDTH) + words[at];
    }
  }
  return rows;
}

/** Blank lines neither start a run nor part two that say the same. */
function joined(document: TextDocument, runs: Run[]): Run[] {
  const isBlank = (line: number) => line > document.lineCount || document.lineAt(line - 1).isEmptyOrWhitespace;
  const found: Run[] = [];
  for (let { start, end, ...told } of runs) {
    while (start <= end && isBlank(start)) start++;
    while (start <= end && isBlank(end)) end--;
    if (start > end) continue;
    const last = found.at(-1);
    let gap = start - 1;
    while (last && gap > last.end && isBlank(gap)) gap--;
    if (last?.end === gap && last.summary === told.summary && last.timestamp === told.timestamp) last.end = end;
    else found.push({ start, end, ...told });
  }
  return found;
}

function cellType(colour: string) {
  const isPrompt = COLOURS.includes(colour);
  return window.createTextEditorDecorationType({
    rangeBehavior: DecorationRangeBehavior.ClosedClosed,
    before: {
      contentText: " ",
      width: `${AGE_WIDTH + TEXT_WIDTH + 3}ch`,
      height: "100%",
      margin: "0 2ch 0 0",
      color: new ThemeColor(isPrompt ? "editor.foreground" : "descriptionForeground"),
      backgroundColor: new ThemeColor("editorWidget.background"),
      fontStyle: "normal",
      fontWeight: "normal",
      // The API has no field for the rest, and a wide glyph must not widen its cell.
      textDecoration: `none; border-left: 4px solid ${colour}; padding-left: 1ch; font-size: 0.85em;
        white-space: pre; overflow: hidden; text-overflow: ellipsis; vertical-align: top`,
    },
    ...(isPrompt && { overviewRulerColor: `${colour}99`, overviewRulerLane: OverviewRulerLane.Left }),
  });
}
