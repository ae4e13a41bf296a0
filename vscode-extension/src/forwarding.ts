// Passes other extensions' diagnostics to the server, which tiers them for agents and withholds its own twins.

import { type Diagnostic, type Disposable, languages, type Uri, workspace } from "vscode";
import { fileOf } from "./place";
import type { Server } from "./server";

const OURS = /^ctx(?: |$)/;

export function forwardDiagnostics(server: Server): Disposable[] {
  const sent = new Map<string, Diagnostic[]>();

  function forward(uri: Uri, { again = false } = {}): void {
    if (!fileOf(uri) || server.phase !== "running") return;
    const key = uri.toString();
    const document = workspace.textDocuments.find((each) => each.uri.toString() === key);
    const isWanted =
      workspace.getConfiguration("ctx").get("forwardDiagnostics") && (document || workspace.getWorkspaceFolder(uri));
    const others = isWanted ? languages.getDiagnostics(uri).filter((each) => !OURS.test(each.source ?? "")) : [];
    const before = sent.get(key) ?? [];
    // Our own diagnostics raise the event too. The others are then the same objects, and speak of an older text.
    const isOld = others.length === before.length && others.every((each, at) => each === before[at]);
    if (isOld && !(again && others.length)) return;
    if (others.length) sent.set(key, others);
    else sent.delete(key);
    const diagnostics = others.map((each) => server.client?.code2ProtocolConverter.asDiagnostic(each));
    server.tell("ctx/diagnostics", { uri: key, version: document?.version, diagnostics });
  }

  function forwardAll(): void {
    for (const [uri] of languages.getDiagnostics()) forward(uri, { again: true });
  }

  return [
    server.onStarted(forwardAll),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("ctx.forwardDiagnostics") && forwardAll()),
    languages.onDidChangeDiagnostics(({ uris }) => {
      for (const uri of uris) forward(uri);
    }),
  ];
}
