// The settings that the server gets.

import { workspace } from "vscode";

const FOR_SERVER = ["mode", "gitHover", "codeLens", "inlayHints", "showBackground", "hideSources", "autoFix.enabled"];

/** What was picked in this window, which a restarted server must be told again. */
export const chosen: { mode?: string; gutter?: boolean } = {};

/** Only those that someone has set: a default of ours must not override the person's own settings.yaml. */
export function serverSettings(): Record<string, unknown> {
  const configuration = workspace.getConfiguration("ctx");
  const settings: Record<string, unknown> = {};
  for (const key of FOR_SERVER) {
    const values = configuration.inspect(key);
    const value = values?.workspaceValue ?? values?.globalValue;
    const [name = key, inner] = key.split(".");
    if (value !== undefined) settings[name] = inner ? { [inner]: value } : value;
  }
  // Lenses would break up the gutter's column, which says the same.
  return chosen.gutter ? { ...settings, codeLens: false } : settings;
}
