// The server's process, and the connection to it.

import { homedir } from "node:os";
import { commands, EventEmitter, type ExtensionContext, window, workspace } from "vscode";
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  type LanguageClientOptions,
  MessageType,
  type Middleware,
  RevealOutputChannelOn,
  ShowMessageNotification,
  ShowMessageRequest,
  State,
} from "vscode-languageclient/node";
import { ask, complain } from "./notices";
import { findServer, NotInstalled, WrongPath } from "./programs";
import type { Answers } from "./protocol";
import { serverSettings } from "./settings";
import { withoutLinks } from "./wording";

export type Phase = "starting" | "running" | "stopped" | "missing";

export class Server {
  readonly log = window.createOutputChannel("ctx-ls", { log: true });
  phase: Phase = "starting";
  client: LanguageClient | undefined;
  /** The path of `ctx-ls`, once it has been found. */
  program = "";
  /** Whether the installer has already made the offer to import. */
  hasOffered = false;
  /** Set it before the first start. */
  middleware: Middleware = {};
  private readonly started = new EventEmitter<void>();
  private readonly changed = new EventEmitter<void>();
  private readonly missed = new EventEmitter<void>();
  private queue = Promise.resolve();
  /** Also after a restart: the new process knows nothing of what the last one was told. */
  readonly onStarted = this.started.event;
  /** Any earlier answer may be stale. */
  readonly onChanged = this.changed.event;
  readonly onMissing = this.missed.event;

  constructor(private readonly context: ExtensionContext) {}

  restart(): Promise<void> {
    this.queue = this.queue.then(async () => {
      try {
        await this.stop();
        await this.start();
      } catch (error) {
        this.enter(error instanceof NotInstalled ? "missing" : "stopped");
        // The installer makes an offer of its own.
        if (error instanceof WrongPath || !(error instanceof NotInstalled)) void complain(error);
        else this.missed.fire();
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

  /** For what the person asked for: a failure is thrown. */
  async require<M extends keyof Answers>(method: M, parameters: object): Promise<Answers[M]> {
    if (!this.client || this.phase !== "running") throw new Error("The server is not running.");
    return this.client.sendRequest<Answers[M]>(method, parameters);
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
    this.program = findServer(this.context);
    const command = this.program;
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
        client.onRequest(ShowMessageRequest.type, async (question) => (await ask(question)) ?? null);
        this.enter("running");
        this.started.fire();
      }, this.log.warn);
    });
    await client.start();
  }

  private options(): LanguageClientOptions {
    return {
      documentSelector: [{ scheme: "file" }, { notebook: { notebookType: "jupyter-notebook", scheme: "file" } }],
      initializationOptions: {
        trusted: workspace.isTrusted,
        notifyChanges: true,
        commandLinks: true,
        themed: true,
        // Where there is nothing to import, the side bar makes the offer.
        quietStart: true,
        ...(this.hasOffered && { offerInit: false }),
      },
      markdown: {
        isTrusted: {
          enabledCommands: ["ctx.why", "ctx.openIntent", "ctx.openCommit", "ctx.openDecision", "ctx.draftDecision"],
        },
        supportHtml: true,
        supportThemeIcons: true,
      },
      middleware: this.middleware,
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
