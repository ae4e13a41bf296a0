// The server's process, and the connection to it.

import { homedir } from "node:os";
import { commands, EventEmitter, window, workspace } from "vscode";
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  type LanguageClientOptions,
  MessageType,
  RevealOutputChannelOn,
  ShowMessageNotification,
  State,
} from "vscode-languageclient/node";
import { middleware } from "./middleware";
import { complain } from "./notices";
import { findServer, NotInstalled } from "./programs";
import type { Answers } from "./protocol";
import { serverSettings } from "./settings";
import { withoutLinks } from "./wording";

export type Phase = "starting" | "running" | "stopped" | "missing";

export class Server {
  readonly log = window.createOutputChannel("ctx-ls", { log: true });
  phase: Phase = "starting";
  client: LanguageClient | undefined;
  private readonly started = new EventEmitter<void>();
  private readonly changed = new EventEmitter<void>();
  private queue = Promise.resolve();
  /** Also after a restart: the new process knows nothing of what the last one was told. */
  readonly onStarted = this.started.event;
  /** Any earlier answer may be stale. */
  readonly onChanged = this.changed.event;

  restart(): Promise<void> {
    this.queue = this.queue.then(async () => {
      try {
        await this.stop();
        await this.start();
      } catch (error) {
        this.enter(error instanceof NotInstalled ? "missing" : "stopped");
        void complain(error);
      }
    });
    return this.queue;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // One that crashed, or never started, cannot be stopped.
    await client?.dispose(5000).catch((error) => this.log.warn(String(error)));
  }

  /** Undefined if the server is not running, or has no answer for that file. */
  async ask<M extends keyof Answers>(method: M, parameters: object): Promise<Answers[M] | undefined> {
    try {
      return this.phase === "running" ? await this.client?.sendRequest<Answers[M]>(method, parameters) : undefined;
    } catch (error) {
      this.log.warn(`${method}: ${error}`);
      return undefined;
    }
  }

  tell(method: string, parameters: object): void {
    if (this.phase !== "running") return;
    this.client?.sendNotification(method, parameters).catch((error) => this.log.warn(`${method}: ${error}`));
  }

  reconfigure(): void {
    this.tell(DidChangeConfigurationNotification.method, { settings: { ctx: serverSettings() } });
  }

  private async start(): Promise<void> {
    this.enter("starting");
    const command = findServer();
    this.log.info(`Starting ${command}`);
    // Not from the workspace, whose files can steer a version manager's shim.
    const client = new LanguageClient("ctx", "ctx-ls", { command, options: { cwd: homedir() } }, this.options());
    this.client = client;
    client.onNotification("ctx/changed", () => this.changed.fire());
    client.onDidChangeState(({ newState }) => {
      if (this.client !== client) return;
      if (newState !== State.Running) return this.enter(newState === State.Starting ? "starting" : "stopped");
      // The client reports that it runs before it has opened the documents, and set its own handlers.
      client.start().then(() => {
        client.onNotification(ShowMessageNotification.type, ({ type, message }) => show(type, message));
        this.enter("running");
        this.started.fire();
      }, this.log.warn);
    });
    await client.start();
  }

  private options(): LanguageClientOptions {
    return {
      documentSelector: [{ scheme: "file" }, { notebook: { notebookType: "jupyter-notebook", scheme: "file" } }],
      // The status item and the side bar make the offer to initialise.
      initializationOptions: {
        trusted: workspace.isTrusted,
        notifyChanges: true,
        commandLinks: true,
        themed: true,
        offerInit: false,
      },
      markdown: {
        isTrusted: { enabledCommands: ["ctx.why", "ctx.openIntent", "ctx.openCommit", "ctx.openDecision"] },
        supportHtml: true,
        supportThemeIcons: true,
      },
      middleware,
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
    };
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    void commands.executeCommand("setContext", "ctx.phase", phase);
    this.changed.fire();
  }
}

function show(type: MessageType, message: string): void {
  const display = type <= MessageType.Warning ? window.showWarningMessage : window.showInformationMessage;
  void display(withoutLinks(message));
}
