// The frame of a page or a view that we draw ourselves. It runs no script and loads nothing: its links are commands.

import type { WebviewOptions } from "vscode";

export function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function commandUri(command: string, ...args: unknown[]): string {
  // VS Code decodes the query twice, which would undo the escapes of a URI among the arguments.
  return escaped(`command:${command}?${encodeURIComponent(JSON.stringify(args).replaceAll("%", "\\u0025"))}`);
}

export function allowing(...commands: string[]): WebviewOptions {
  return { enableCommandUris: commands, localResourceRoots: [] };
}

export function framed(style: string, body: string): string {
  return `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
    <style>${style}</style></head><body>${body}</body></html>`;
}
