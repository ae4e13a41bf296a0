// Searches past prompts as the person types.

import { commands, type QuickPickItem, window } from "vscode";
import { projectUri } from "./place";
import type { Server } from "./server";
import { coalesced } from "./timing";
import { byline, headline, oneLine, withoutIcons } from "./wording";

export function searchPrompts(server: Server): void {
  const uri = projectUri();
  const pick = window.createQuickPick<QuickPickItem & { id?: string }>();
  pick.placeholder = "Search past prompts and the agents' reasons";
  const update = coalesced(80, async () => {
    pick.busy = true;
    const intents = (await server.ask("ctx/search", { uri, query: pick.value, limit: 50 }))?.intents ?? [];
    const items = intents.map((intent) => ({
      id: intent.id,
      label: withoutIcons(headline(intent, 200)),
      detail: withoutIcons(oneLine([byline(intent), ...intent.files.slice(0, 3)].join(" · "), 200)),
      // The server has matched it, perhaps by a stem or by the reason.
      alwaysShow: true,
    }));
    pick.items = items.length ? items : [{ label: "No prompt matches.", alwaysShow: true }];
    pick.busy = false;
  });
  pick.onDidChangeValue(update);
  pick.onDidAccept(() => {
    const id = pick.selectedItems[0]?.id;
    pick.hide();
    if (id) void commands.executeCommand("ctx.openIntent", uri, id);
  });
  pick.onDidHide(() => pick.dispose());
  pick.show();
  update();
}
