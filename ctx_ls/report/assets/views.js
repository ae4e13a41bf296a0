// Draws the overview, the timeline, prompts, decisions and search results.

import { byline, decisionCard, decisionStatus, fileRow, promptCard } from "./cards.js";
import { about, decisions, explained, fileByPath, files, intents, search, sum } from "./data.js";
import { count, day, el, paged, route } from "./dom.js";

const section = (title, items, draw, size) => items.length > 0 && [el("h2", title), paged(items, draw, size)];

export function message(text) {
  return el("div.prose", el("p.quiet", text));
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
      figure(explained.length, `Files with one, of ${files.length.toLocaleString("en")}`),
      figure(decisions.length, "Decisions"),
    ),
    !intents.length &&
      el("p", "No prompts are recorded here. ", el("code", "ctx init --import-history"), " captures them."),
    section("Files with the most prompts", busiest.slice(0, 8), (file) => fileRow(file)),
    section("Latest prompts", intents.slice(0, 5), (intent) => promptCard(intent)),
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
    return el("select", { onchange, ariaLabel: field }, el("option", { value: "" }, `Any ${field}`), options);
  });
  const entry = (intent, at) => {
    const isNewDay = at === 0 || day(shown[at - 1].timestamp) !== day(intent.timestamp);
    return isNewDay ? [el("h2", day(intent.timestamp)), promptCard(intent)] : promptCard(intent);
  };
  return el(
    "div.prose",
    el("h1", "Timeline"),
    el("div.filters", filters, el("span.quiet", count(shown.length, "prompt"))),
    paged(shown, entry),
  );
}

export function promptView(intent) {
  const quoted = (title, text) => text && [el("h2", title), el("blockquote", text)];
  const owned = ([path, lines]) =>
    el(
      "a.row",
      { href: route({ file: path, prompt: intent.id }) },
      el("span.path", path),
      el("span.quiet", count(lines, "line")),
    );
  const other = (path) =>
    fileByPath.has(path) ? fileRow(fileByPath.get(path)) : el("div.row.quiet", el("span.path", path));
  return el(
    "div.prose",
    el("h1", "Prompt ", el("code", intent.id.slice(0, 8))),
    byline(intent),
    el("blockquote.request", intent.request),
    quoted("Then", intent.then),
    quoted("The agent's reason", intent.reason),
    section("Its lines today", [...intent.owns], owned),
    section(
      "It also changed",
      intent.files.filter((path) => !intent.owns.has(path)),
      other,
    ),
  );
}

export function decisionList() {
  if (!decisions.length) return message("There are no decision records in .context/decisions/.");
  return el(
    "div.prose",
    el("h1", "Decisions"),
    paged(decisions, (decision) => decisionCard(decision)),
  );
}

export function decisionView(decision) {
  const number = decisions.indexOf(decision);
  return el(
    "div.prose",
    el("h1", `${decision.id} ${decision.title}`),
    decisionStatus(decision),
    // The one place where markup is inserted. Its renderer escaped the record's own HTML.
    el("div.record", { innerHTML: decision.html }),
    section(
      "Files that it governs",
      files.filter((file) => file.decisions.includes(number)),
      (file) => fileRow(file),
      20,
    ),
  );
}

export function results(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const found = search(words);
  if (!Object.values(found).some((items) => items.length)) return message(`Nothing matches “${query}”.`);
  return el(
    "div.prose",
    section(count(found.decisions.length, "decision"), found.decisions, (each) => decisionCard(each, words), 3),
    section(count(found.files.length, "file"), found.files, (each) => fileRow(each, words), 6),
    section(count(found.intents.length, "prompt"), found.intents, (each) => promptCard(each, words), 50),
  );
}
