// Shows the view that the address names, so that each one can be linked to and gone back to.

import { commits, decisions, fileByPath, intentById, intents } from "./data.js";
import { count, route } from "./dom.js";
import { fileView } from "./source.js";
import { markInTree, openTree, startTree } from "./tree.js";
import { commitView, decisionList, decisionView, message, overview, promptView, results, timeline } from "./views.js";

const main = document.querySelector("main");
const box = document.getElementById("search");
const addressed = () => new URLSearchParams(location.hash.slice(1));

function viewFor(parameters) {
  const shown = (item, view) => (item ? view(item, parameters) : message("Not found", "That is not in this report."));
  if (parameters.has("file")) return shown(fileByPath.get(parameters.get("file")), fileView);
  if (parameters.has("prompt")) return shown(intentById.get(parameters.get("prompt")), promptView);
  if (parameters.get("commit")) {
    return shown(
      commits.find((each) => each.sha.startsWith(parameters.get("commit"))),
      commitView,
    );
  }
  if (parameters.has("decision")) {
    return shown(
      decisions.find((each) => each.path === parameters.get("decision")),
      decisionView,
    );
  }
  if (parameters.has("timeline")) return timeline(parameters);
  if (parameters.has("decisions")) return decisionList();
  return parameters.get("search")?.trim() ? results(parameters.get("search")) : overview();
}

function show() {
  const parameters = addressed();
  openTree(false);
  main.replaceChildren(viewFor(parameters));
  main.scrollTop = 0;
  markInTree(parameters.get("file"));
  const query = parameters.get("search") ?? "";
  if (box.value !== query) box.value = query;
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = parameters.has(link.hash.slice(1)) ? "page" : null;
  }
}

function focusContent() {
  (main.querySelector(".code") ?? main).focus({ preventScroll: true });
}

function warnOfUnshared() {
  const kinds = { local_only: "local-only prompt", uncommitted: "uncommitted prompt" };
  const held = Object.entries(kinds).flatMap(([sharing, noun]) => {
    const number = intents.filter((intent) => intent.sharing === sharing).length;
    return number ? count(number, noun) : [];
  });
  const drafts = decisions.filter((decision) => decision.uncommitted).length;
  if (drafts) held.push(count(drafts, "uncommitted decision"));
  const note = document.getElementById("unshared");
  note.hidden = !held.length;
  note.textContent = `This page holds what the repository does not share: ${new Intl.ListFormat("en").format(held)}. Each is marked.`;
}

box.oninput = () => {
  // A search adds one entry to the browser's history, not one for each letter.
  history[addressed().has("search") ? "replaceState" : "pushState"](null, "", route({ search: box.value }));
  show();
};
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== box) {
    event.preventDefault();
    box.focus();
  }
});
box.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  main.querySelector("a[href]")?.focus();
};
document.getElementById("skip").onclick = focusContent;
addEventListener("hashchange", () => {
  // A filter is drawn anew when it changes, and must keep the focus.
  const filter = document.activeElement.closest("select")?.id;
  show();
  if (filter && document.getElementById(filter)) document.getElementById(filter).focus();
  else focusContent();
});
warnOfUnshared();
startTree();
show();
if (addressed().has("line")) focusContent();
