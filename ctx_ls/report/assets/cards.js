// Draws a prompt, a commit, a decision or a file as an entry of a list.

import { decisions, sum } from "./data.js";
import { count, day, el, excerpt, meter, route, webLink } from "./dom.js";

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

/** Says where an entry's lines are. After a search for a file, it names that file. */
function reachOf(owner, terms) {
  const named = owner.paths.filter((path) => terms.some((term) => term.test(path)));
  if (named.length) return labelled("Changed", excerpt(named.join(", "), terms, 160));
  const lines = sum([...owner.owns.values()]);
  const places = owner.owns.size > 2 ? count(owner.owns.size, "file") : [...owner.owns.keys()].join(" and ");
  if (lines) return el("p.byline", `${count(lines, "line")} in ${places}`);
  return (
    owner.paths.length > 0 &&
    el("p.byline", `Changed ${count(owner.paths.length, "file")}; no line here is traced to it`)
  );
}

export function promptCard(intent, terms = []) {
  return el(
    "article.card",
    el("a.headline", { href: route({ prompt: intent.id }) }, excerpt(intent.request, terms)),
    intent.then && labelled("Then", excerpt(intent.then, terms, 140)),
    intent.reason && labelled("Agent", excerpt(intent.reason, terms, 200)),
    byline(intent),
    reachOf(intent, terms),
  );
}

export function commitByline(commit) {
  const links = [[commit.id.slice(0, 7), commit.url], ...commit.references.slice(0, 4)];
  return el(
    "p.byline",
    `${day(commit.timestamp)} · ${commit.author}`,
    links.map((link) => ["·", webLink(...link)].map((part) => el("span", part))),
  );
}

export function commitCard(commit, terms = []) {
  return el(
    "article.card",
    el("a.headline", { href: route({ commit: commit.id }) }, excerpt(commit.subject || commit.id, terms)),
    commit.body && el("p.labelled", excerpt(commit.body, terms, 200)),
    commitByline(commit),
    reachOf(commit, terms),
  );
}

/** Takes the numbers of decisions on this page, and the ids of others. */
export function relatives(list) {
  return list.map((each, at) => [at > 0 && ", ", typeof each === "number" ? decisionLink(decisions[each]) : each]);
}

export function decisionLink(decision, terms = []) {
  return el("a", { href: route({ decision: decision.path }) }, excerpt(`${decision.id} ${decision.title}`, terms));
}

export function decisionStatus(decision) {
  const tag = decision.status && el(decision.inForce ? "span.tag" : "span.tag.warning", decision.status);
  return el(
    "p.byline",
    [decision.date, decision.path].filter(Boolean).join(" · "),
    tag,
    decision.uncommitted && el("span.tag.warning", SHARING.uncommitted),
  );
}

export function decisionCard(decision, terms = []) {
  const text = terms.length ? decision.text : decision.summary;
  return el(
    "article.card",
    el("div.headline", decisionLink(decision, terms)),
    text && el("p.labelled", excerpt(text, terms, 200)),
    decision.supersededBy.length > 0 && labelled("Superseded by", relatives(decision.supersededBy)),
    decisionStatus(decision),
  );
}

export function fileRow(file, terms = []) {
  const noun = file.owned ? "prompt" : "commit";
  const sources = Object.keys(file.owned ?? file.commits ?? {}).length;
  return el(
    "a.row",
    { href: route({ file: file.path }) },
    el("span.path", excerpt(file.path, terms)),
    el("span.quiet", sources ? count(sources, noun) : "only named"),
    file.owned && meter(file.explained, file.lines),
  );
}
