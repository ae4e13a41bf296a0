// Searches past prompts as the person types.

import { commands, type QuickPickItem, window } from "vscode";
import { projectUri } from "./place";
import type { Server } from "./server";
import { coalesced } from "./timing";
import { byline, headline, oneLine, withoutIcons } from "./wording";

export function searchPrompts(server: Server): void {
  const uri = projectUri();
  const pick = window.createQuickPick<QuickPickItem & { id?: string; question?: string }>();
  pick.placeholder = "Search past prompts and the agents' reasons";
  const update = coalesced(80, async () => {
    pick.busy = true;
    const question = pick.value.trim();
    const intents = (await server.ask("ctx/search", { uri, query: question, limit: 50 }))?.intents ?? [];
    const items = intents.map((intent) => ({
      id: intent.id,
      label: withoutIcons(headline(intent, 200)),
      detail: withoutIcons(oneLine([byline(intent), ...intent.files.slice(0, 3)].join(" · "), 200)),
      // The server has matched it, perhaps by a stem or by the reason.
      alwaysShow: true,
    }));
    const asking = {
      question,
      label: "$(question) Ask the history",
      detail: `${items.length ? "" : "No prompt matches. "}This also searches commits and decisions.`,
      alwaysShow: true,
    };
    if (question) pick.items = [...items, asking];
    else pick.items = items.length ? items : [{ label: "No prompt is recorded. Type a question.", alwaysShow: true }];
    pick.busy = false;
  });
  pick.onDidChangeValue(update);
  pick.onDidAccept(() => {
    const { id, question } = pick.selectedItems[0] ?? {};
    pick.hide();
    if (id) void commands.executeCommand("ctx.openIntent", uri, id);
    else if (question) void commands.executeCommand("ctx.ask", uri, question);
  });
  pick.onDidHide(() => pick.dispose());
  pick.show();
  update();
}
