// Draws a prompt, a decision or a file as an entry of a list.

import { sum } from "./data.js";
import { count, day, el, excerpt, meter, route } from "./dom.js";

const SHARING = { local_only: "local only", uncommitted: "not committed" };

export function byline(intent) {
  return el(
    "p.byline",
    [day(intent.timestamp), intent.author, intent.agent].join(" · "),
    intent.plan && el("span.tag", "plan"),
    intent.category && el("span.tag", intent.category),
    SHARING[intent.sharing] && el("span.tag.warning", SHARING[intent.sharing]),
  );
}

export function labelled(label, ...content) {
  return el("p.labelled", el("b", `${label}: `), content);
}

export function promptCard(intent, words = []) {
  const lines = sum([...intent.owns.values()]);
  const reach = lines
    ? `${count(lines, "line")} in ${intent.owns.size > 2 ? count(intent.owns.size, "file") : [...intent.owns.keys()].join(" and ")}`
    : intent.files.length > 0 && `Changed ${count(intent.files.length, "file")}; no line here is traced to it`;
  return el(
    "article.card",
    el("a.headline", { href: route({ prompt: intent.id }) }, excerpt(intent.request, words)),
    intent.then && labelled("Then", excerpt(intent.then, words, 140)),
    intent.reason && labelled("Agent", excerpt(intent.reason, words, 200)),
    byline(intent),
    reach && el("p.byline", reach),
  );
}

export function decisionLink(decision, words = []) {
  return el("a", { href: route({ decision: decision.path }) }, excerpt(`${decision.id} ${decision.title}`, words));
}

export function decisionStatus(decision) {
  const tag = decision.status && el(decision.inForce ? "span.tag" : "span.tag.warning", decision.status);
  return el("p.byline", [decision.date, decision.path].filter(Boolean).join(" · "), tag);
}

export function decisionCard(decision, words = []) {
  const text = words.length ? decision.text : decision.summary;
  return el(
    "article.card",
    el("div.headline", decisionLink(decision, words)),
    text && el("p.labelled", excerpt(text, words, 200)),
    decisionStatus(decision),
  );
}

export function fileRow(file, words = []) {
  return el(
    "a.row",
    { href: route({ file: file.path }) },
    el("span.path", excerpt(file.path, words)),
    el("span.quiet", file.owned ? count(Object.keys(file.owned).length, "prompt") : "no prompt"),
    file.owned && meter(file.explained, file.lines),
  );
}
