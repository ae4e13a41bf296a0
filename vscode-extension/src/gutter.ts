// The why gutter: a colour for each prompt, and its words where its lines begin.

import { type DecorationOptions, OverviewRulerLane, Range, type TextEditor, ThemeColor, window } from "vscode";
import { barIcon, COLOURS, coloured } from "./colours";
import type { Origins } from "./origins";
import type { Why } from "./protocol";
import { oneLine } from "./wording";

export class Gutter {
  private isOn = false;
  private readonly bars = new Map(COLOURS.map((colour) => [colour, barType(colour)]));
  private readonly label = window.createTextEditorDecorationType({
    after: { color: new ThemeColor("editorGhostText.foreground"), fontStyle: "italic", margin: "0 0 0 3ch" },
  });
  private readonly subscription;

  constructor(private readonly origins: Origins) {
    this.subscription = origins.onChanged(() => this.isOn && this.draw());
  }

  toggle(): void {
    this.isOn = !this.isOn;
    this.draw();
    window.setStatusBarMessage(`The why gutter is ${this.isOn ? "on" : "off"}.`, 3000);
  }

  dispose(): void {
    for (const each of [this.subscription, this.label, ...this.bars.values()]) each.dispose();
  }

  private draw(): void {
    for (const editor of window.visibleTextEditors) {
      const why = this.isOn ? this.origins.of(editor.document) : undefined;
      // Until the answer for the newest text comes, VS Code moves the old marks with the edits.
      if (!why || (why.version ?? editor.document.version) === editor.document.version) this.mark(editor, why);
    }
  }

  private mark(editor: TextEditor, why: Why | undefined): void {
    const ranges = why?.ranges ?? [];
    const colours = new Map(why && coloured(why).map(([intent, colour]) => [intent.id, colour]));
    for (const [colour, type] of this.bars) {
      const own = ranges.filter((range) => colours.get(range.intent) === colour);
      editor.setDecorations(
        type,
        own.map(({ start, end }) => new Range(start - 1, 0, end - 1, 0)),
      );
    }
    editor.setDecorations(this.label, why ? labels(editor, why) : []);
  }
}

function barType(colour: string) {
  return window.createTextEditorDecorationType({
    isWholeLine: true,
    gutterIconPath: barIcon(colour),
    gutterIconSize: "cover",
    backgroundColor: `${colour}14`,
    overviewRulerColor: `${colour}99`,
    overviewRulerLane: OverviewRulerLane.Left,
  });
}

function labels({ document }: TextEditor, why: Why): DecorationOptions[] {
  return why.ranges.flatMap(({ start, end, intent: id, summary }, at) => {
    const intent = why.intents[id];
    if (!intent || why.ranges[at - 1]?.intent === id || end > document.lineCount) return [];
    let line = document.lineAt(start - 1);
    while (line.isEmptyOrWhitespace && line.lineNumber < end - 1) line = document.lineAt(line.lineNumber + 1);
    const range = new Range(line.range.end, line.range.end);
    return { range, renderOptions: { after: { contentText: oneLine(summary, 50) } } };
  });
}
