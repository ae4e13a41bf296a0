// People's text in VS Code's widgets, where it must stay text.

import { MarkdownString } from "vscode";
import type { Intent } from "./protocol";

export function oneLine(text: string, limit: number): string {
  const line = text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ").trim();
  // The cut may fall in the middle of an emoji.
  return line.length > limit ? `${line.slice(0, limit - 1).replace(/[\s\p{Surrogate}]$/u, "")}…` : line;
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** A notification makes a link of `[text](command:...)`, and runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** A quick pick draws `$(name)` as an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

export function headline(intent: Intent, limit: number): string {
  return oneLine(intent.request, limit) || `(${intent.category ?? "other"} work; the prompt was not stored)`;
}

const AGENTS = new Map([
  ["manual", "by hand"],
  ["claude-code", "Claude Code"],
  ["codex", "Codex"],
  ["gemini", "Gemini CLI"],
  ["cursor", "Cursor"],
  ["copilot", "Copilot"],
]);

function day(intent: Intent): string {
  return new Date(intent.timestamp).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export function byline(intent: Intent): string {
  return oneLine([day(intent), intent.author, AGENTS.get(intent.agent) ?? intent.agent].join(" · "), 120);
}

export function tooltip(intent: Intent): MarkdownString {
  const text = new MarkdownString();
  const parts = { Why: headline(intent, 600), Agent: oneLine(intent.reason ?? "", 400), By: byline(intent) };
  for (const [label, value] of Object.entries(parts)) {
    if (value) text.appendMarkdown(`**${label}:** ${value.replace(/[!-/:-@[-`{-~]/g, "\\$&")}\n\n`);
  }
  return text;
}
