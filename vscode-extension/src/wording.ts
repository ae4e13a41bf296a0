// People's text in VS Code's widgets, where it must stay text.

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

const UNITS: [unit: string, short: string, seconds: number][] = [
  ["year", "y", 365 * 86_400],
  ["month", "mo", 30 * 86_400],
  ["day", "d", 86_400],
  ["hour", "h", 3600],
  ["minute", "m", 60],
];

function elapsed(timestamp: string): [number: number, unit: string, short: string] | undefined {
  const seconds = (Date.now() - Date.parse(timestamp)) / 1000;
  const found = UNITS.find((each) => seconds >= each[2]);
  return found && [Math.floor(seconds / found[2]), found[0], found[1]];
}

export function age(timestamp: string): string {
  const found = elapsed(timestamp);
  return found ? `${count(found[0], found[1])} ago` : "just now";
}

export function shortAge(timestamp: string): string {
  const found = elapsed(timestamp);
  return found ? `${found[0]}${found[2]}` : "now";
}

/** Breaks text between words into at most `most` lines. */
export function wrapped(text: string, width: number, most: number): string[] {
  const lines: string[] = [];
  let rest = oneLine(text, 1000);
  while (rest.length > width && lines.length < most - 1) {
    const space = rest.lastIndexOf(" ", width);
    const line = space > width / 3 ? rest.slice(0, space) : rest.slice(0, width).replace(/\p{Surrogate}$/u, "");
    lines.push(line);
    rest = rest.slice(line.length).trimStart();
  }
  return [...lines, oneLine(rest, width)];
}
