// Draws the overview, the timeline, prompts, commits, decisions and search results.

import {
  byline,
  commitByline,
  commitCard,
  decisionCard,
  decisionStatus,
  fileRow,
  labelled,
  promptCard,
  relatives,
} from "./cards.js";
import { about, commits, decisions, explained, fileByPath, files, intents, sum } from "./data.js";
import { count, day, el, paged, route } from "./dom.js";
import { search, termsOf } from "./search.js";

const section = (title, items, draw, size) => items.length > 0 && [el("h2", title), paged(items, draw, size)];

export function message(title, text) {
  return el("div.prose", el("h1", title), el("p.quiet", text));
}

/** Lists the files that have lines of a prompt or a commit. Each link selects the first of those lines. */
function linesToday(owner, parameters) {
  const row = ([path, lines]) =>
    el(
      "a.row",
      { href: route({ file: path, ...parameters }) },
      el("span.path", path),
      el("span.quiet", count(lines, "line")),
    );
  return section("Its lines today", [...owner.owns], row);
}

export function overview() {
  const figure = (number, label) => el("div", el("b", number.toLocaleString("en")), label);
  const busiest = explained.toSorted((a, b) => Object.keys(b.owned).length - Object.keys(a.owned).length);
  const state = [about.branch, about.commit?.slice(0, 7), about.places.join(", "), `made ${day(about.made)}`];
  const hidden = `${count(about.sensitive, "sensitive file")} and ${count(about.secrets, "secret")}`;
  return el(
    "div.prose",
    el("h1", `Why ${about.name} is as it is`),
    el("p.byline", state.filter(Boolean).join(" · ")),
    el(
      "div.figures",
      figure(intents.length, "Prompts"),
      figure(sum(explained.map((file) => file.explained)), "Lines with a prompt"),
      figure(commits.length, "Commits behind the lines"),
      figure(decisions.length, "Decisions"),
    ),
    about.withheld > 0 && el("p", `Withheld: ${count(about.withheld, "prompt")} that the repository does not share.`),
    about.unreached > 0 && el("p", `Only named, for lack of time or room: ${count(about.unreached, "file")}.`),
    !(intents.length || about.withheld) &&
      el("p", "No prompts are recorded here. ", el("code", "ctx init --import-history"), " captures them."),
    section("Files with the most prompts", busiest.slice(0, 8), (file) => fileRow(file)),
    section("Latest prompts", intents.slice(0, 5), (intent) => promptCard(intent)),
    section("Latest commits", commits.slice(0, 5), (commit) => commitCard(commit)),
    el("p.byline.colophon", `Made by ctx-ls ${about.version}, which left out ${hidden}.`),
  );
}

export function timeline(parameters) {
  const chosen = Object.fromEntries(parameters);
  const fields = ["author", "agent", "category"];
  const shown = intents.filter((intent) => fields.every((field) => !chosen[field] || intent[field] === chosen[field]));
  const filters = fields.map((field) => {
    const values = [...new Set(intents.map((intent) => intent[field]))].filter(Boolean).sort();
    const options = values.map((value) => el("option", { value, selected: value === chosen[field] }, value));
    const onchange = (event) => location.assign(route({ ...chosen, [field]: event.target.value }));
    return el(
      "select",
      { onchange, id: `by-${field}`, ariaLabel: field },
      el("option", { value: "" }, `Any ${field}`),
      options,
    );
  });
  const entry = (intent, at) => {
    const isNewDay = at === 0 || day(shown[at - 1].timestamp) !== day(intent.timestamp);
    return isNewDay ? [el("h2", day(intent.timestamp)), promptCard(intent)] : promptCard(intent);
  };
  return el(
    "div.prose",
    el("h1", "Timeline"),
    el("div.filters", filters, el("span.quiet", count(shown.length, "prompt"))),
    about.withheld > 0 && el("p.quiet", `Withheld: ${count(about.withheld, "prompt")}.`),
    paged(shown, entry),
  );
}

export function promptView(intent) {
  const quoted = (title, text) => text && [el("h2", title), el("blockquote", { tabIndex: 0 }, text)];
  const other = (path) =>
    fileByPath.has(path) ? fileRow(fileByPath.get(path)) : el("div.row.quiet", el("span.path", path));
  return el(
    "div.prose",
    el("h1", "Prompt ", el("code", intent.id.slice(0, 8))),
    byline(intent),
    el("blockquote.request", { tabIndex: 0 }, intent.request),
    quoted("Then", intent.then),
    quoted("The agent's reason", intent.reason),
    linesToday(intent, { prompt: intent.id }),
    section(
      "It also changed",
      intent.files.filter((path) => !intent.owns.has(path)),
      other,
    ),
  );
}

export function commitView(commit) {
  return el(
    "div.prose",
    el("h1", commit.subject || commit.id),
    commitByline(commit),
    commit.body && el("blockquote.request", { tabIndex: 0 }, commit.body),
    linesToday(commit, { commit: commit.id }),
  );
}

export function decisionList() {
  if (!decisions.length) return message("Decisions", `No decision is ${about.sharedOnly ? "committed" : "recorded"}.`);
  return el(
    "div.prose",
    el("h1", "Decisions"),
    paged(decisions, (decision) => decisionCard(decision)),
  );
}

export function decisionView(decision) {
  const number = decisions.indexOf(decision);
  // The one place where markup is inserted. Its renderer escaped the record's own HTML.
  const record = el("div.record", { innerHTML: decision.html });
  for (const wide of record.querySelectorAll("pre, table")) wide.tabIndex = 0;
  return el(
    "div.prose",
    el("h1", `${decision.id} ${decision.title}`),
    decisionStatus(decision),
    decision.supersededBy.length > 0 && el("div.notice", labelled("Superseded by", relatives(decision.supersededBy))),
    decision.supersedes.length > 0 && labelled("Supersedes", relatives(decision.supersedes)),
    record,
    section(
      "Files that it governs",
      files.filter((file) => file.decisions.includes(number)),
      (file) => fileRow(file),
      20,
    ),
  );
}

export function results(query) {
  const terms = termsOf(query);
  const found = search(terms);
  const total = sum(Object.values(found).map((items) => items.length));
  if (!total) return message("No results", `Nothing matches “${query}”.`);
  const isPath = /\w[./]\w/.test(query);
  const rows = section(count(found.files.length, "file"), found.files, (each) => fileRow(each, terms), 6);
  return el(
    "div.prose",
    el("h1", count(total, "result")),
    isPath && rows,
    section(count(found.decisions.length, "decision"), found.decisions, (each) => decisionCard(each, terms), 3),
    !isPath && rows,
    section(count(found.intents.length, "prompt"), found.intents, (each) => promptCard(each, terms), 20),
    section(count(found.commits.length, "commit"), found.commits, (each) => commitCard(each, terms), 20),
  );
}
