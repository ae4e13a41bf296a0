// The panel beside the code that shows a line's story, an intent, a commit or the answers to a question.

import { commands, Disposable, type Memento, ProgressLocation, ViewColumn, type WebviewPanel, window } from "vscode";
import { allowing, commandUri, escaped, framed } from "./html";
import { complain } from "./notices";
import style from "./pages.css";
import type { Page } from "./protocol";
import type { Server } from "./server";
import { oneLine } from "./wording";

export const PAGE_COMMANDS = ["ctx.why", "ctx.openIntent", "ctx.openCommit", "ctx.ask"];
const VIEW_TYPE = "ctx.page";
const BACK = "ctx-ls.previousPage";
const OPTIONS = allowing("ctx.openIntent", "ctx.openCommit", "ctx.showLines", BACK);
const LONGEST_TRAIL = 20;

interface Address {
  command: string;
  arguments: unknown[];
}

/** Only addresses are kept over a reload, so that text which was redacted meanwhile does not come back. */
export class Pages {
  private panel: WebviewPanel | undefined;
  /** Whether the panel awaits the server, after a reload. */
  private isStale = false;
  private trail: Address[];
  private latestRequest = 0;
  private readonly subscriptions: Disposable;

  constructor(
    private readonly server: Server,
    private readonly state: Memento,
  ) {
    this.trail = state.get("pages", []);
    this.subscriptions = Disposable.from(
      window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: async (panel) => this.revive(panel),
      }),
      commands.registerCommand(BACK, () => this.visit(this.trail.slice(0, -1)).catch(complain)),
      // A page of a notebook's cell can be written only once that is open again.
      server.onChanged(() => this.refill()),
    );
  }

  open(command: string, args: unknown[]): Promise<void> {
    const address = { command, arguments: args };
    const earlier = this.panel ? this.trail.filter((each) => JSON.stringify(each) !== JSON.stringify(address)) : [];
    return this.visit([...earlier, address].slice(-LONGEST_TRAIL)).catch(complain);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async visit(trail: Address[]): Promise<void> {
    const request = ++this.latestRequest;
    const progress = { location: ProgressLocation.Window, title: "Reading the history" };
    const page = await window.withProgress(progress, () => this.server.require("ctx/page", trail.at(-1) ?? {}));
    if (request !== this.latestRequest) return;
    this.trail = trail;
    void this.state.update("pages", trail);
    this.isStale = false;
    // A hover whose link was clicked would lie over the page. Older versions lack this command.
    commands.executeCommand("editor.action.hideHover").then(undefined, () => {});
    if (this.panel) this.panel.reveal();
    else {
      const options = { ...OPTIONS, enableFindWidget: true };
      this.adopt(window.createWebviewPanel(VIEW_TYPE, page.title, ViewColumn.Beside, options));
    }
    this.draw(page);
  }

  private adopt(panel: WebviewPanel): void {
    this.panel = panel;
    panel.onDidDispose(() => {
      if (this.panel === panel) this.panel = undefined;
    });
  }

  private revive(panel: WebviewPanel): void {
    // A hidden tab is revived only when it is shown, by which time another may have been opened.
    this.panel?.dispose();
    this.adopt(panel);
    panel.webview.options = OPTIONS;
    panel.webview.html = framed(style, "<p>Waiting for ctx-ls to start…</p>");
    this.isStale = true;
    void this.refill();
  }

  private async refill(): Promise<void> {
    if (!this.isStale || !this.panel || this.server.phase !== "running") return;
    this.isStale = false;
    const [request, title] = [++this.latestRequest, this.panel.title];
    try {
      const page = await this.server.require("ctx/page", this.trail.at(-1) ?? {});
      if (request === this.latestRequest) this.draw(page);
    } catch (error) {
      if (request !== this.latestRequest) return;
      this.isStale = true;
      this.draw({ title, html: `<p>${escaped(error instanceof Error ? error.message : String(error))}</p>` });
    }
  }

  private draw({ title, html }: Page): void {
    if (!this.panel) return;
    const back = this.trail.length > 1 ? `<nav><a href="${commandUri(BACK)}">← Back</a></nav>` : "";
    this.panel.title = oneLine(title, 32);
    this.panel.webview.html = framed(style, `${back}<main aria-label="${escaped(title)}">${html}</main>`);
  }
}
