// Draws one file's lines, coloured by prompt, beside those prompts.

import { byline, decisionLink, labelled } from "./cards.js";
import { decisions, intentById, intents, sourceOf } from "./data.js";
import { count, day, el, excerpt, route } from "./dom.js";

// Neighbours in the list get hues far apart.
const hueOf = (number) => Math.round(215 + 137.5 * number) % 360;

export function fileView(file, parameters) {
  const governing = file.decisions.map((number) => labelled("Decision", decisionLink(decisions[number])));
  if (!file.owned) {
    const note = el("p.quiet", "No line of this file has a recorded prompt, so the page does not hold its text.");
    return el("div.prose", el("h1.path", file.path), governing, note);
  }
  const source = sourceOf(file);
  const owners = intents.filter((intent) => intent.owns.has(file.path));
  const numbers = new Map(owners.map((intent, at) => [intent.id, owners.length - at]));
  const lines = source.text.split("\n");
  const blocks = source.ranges.map((range, at) =>
    blockOf(
      range,
      lines,
      summaryOf(source, [range]),
      numbers.get(range.intent),
      source.ranges[at - 1]?.intent !== range.intent,
    ),
  );
  const cards = new Map(
    owners.map((intent) => [intent.id, ownerCard(intent, numbers.get(intent.id), file, source, blocks)]),
  );
  const plain = el("article.card.plain", { hidden: true });
  const code = el("div.code", { tabIndex: 0, "--digits": String(lines.length).length }, el("div.sheet", blocks));

  function select(id, range) {
    code.classList.toggle("choosing", Boolean(id));
    for (const block of blocks) block.classList.toggle("chosen", Boolean(id) && block.range.intent === id);
    for (const [each, card] of cards) card.classList.toggle("chosen", each === id);
    plain.hidden = Boolean(id) || !range;
    if (!plain.hidden) plain.replaceChildren(...unexplained(source, range));
    (cards.get(id) ?? plain).scrollIntoView({ block: "nearest" });
    history.replaceState(null, "", route(id ? { file: file.path, prompt: id } : { file: file.path }));
  }
  function jumpTo(id) {
    select(id);
    blocks.find((block) => block.range.intent === id)?.scrollIntoView({ block: "start" });
  }
  code.onclick = (event) => {
    const block = event.target.closest(".block");
    if (block && getSelection().isCollapsed) {
      if (block.classList.contains("chosen")) select(null);
      else select(block.range.intent, block.range);
    }
  };
  for (const [id, card] of cards) {
    card.querySelector("button").onclick = () => (card.classList.contains("chosen") ? select(null) : jumpTo(id));
  }
  if (cards.has(parameters.get("prompt"))) queueMicrotask(() => jumpTo(parameters.get("prompt")));

  const summary = `${file.explained.toLocaleString("en")} of ${count(file.lines, "line")} from ${count(owners.length, "prompt")}`;
  const heading = el("p.byline", summary, file.changed && el("span.tag.warning", "has uncommitted changes"));
  return el(
    "div.file",
    el("div.heading", el("h1.path", file.path), heading, governing),
    code,
    el("aside", { ariaLabel: "The prompts of this file" }, plain, [...cards.values()]),
  );
}

/** Draws a whole range with two elements, not one for each line, so that a long file stays fast. */
function blockOf(range, lines, summary, number, isFirst) {
  const text = lines.slice(range.start - 1, range.end);
  const block = el(
    number ? "div.block.owned" : "div.block",
    { range, "--lines": text.length, "--hue": hueOf(number ?? 0) },
    el("span.badge", isFirst && number && String(number)),
    el("pre.numbers", { ariaHidden: true }, text.map((_, offset) => range.start + offset).join("\n")),
    el("pre.text", `${text.join("\n")}\n`),
  );
  if (summary) block.title = summary;
  return block;
}

function ownerCard(intent, number, file, source, blocks) {
  const ranges = source.ranges.filter((range) => range.intent === intent.id);
  const distinct = (pick) => [...new Set(ranges.flatMap(pick))].filter(Boolean);
  const earlier = (id) => el("a", { href: route({ prompt: id }) }, excerpt(intentById.get(id).request, [], 120));
  const summary = summaryOf(source, ranges) ?? intent.request;
  return el(
    "article.card.owned",
    { "--hue": hueOf(number) },
    el("button", el("span.badge", String(number)), el("span.headline", excerpt(summary))),
    el(
      "div.particulars",
      labelled("Lines", spansOf(intent, blocks)),
      summary !== intent.request && labelled("Request", excerpt(intent.request)),
      intent.then && labelled("Then", excerpt(intent.then)),
      intent.reason && labelled("Agent", excerpt(intent.reason)),
      distinct((range) => range.commit).map((sha) => commitLine(source.commits[sha], sha)),
      distinct((range) => range.earlier).map((id) => labelled("Earlier", earlier(id))),
      distinct((range) => range.caveat).map((caveat) => labelled("Evidence", caveat)),
      el("p.labelled", el("a", { href: route({ prompt: intent.id }) }, "The whole prompt, and its other files")),
    ),
    byline(intent),
    el("p.byline", count(intent.owns.get(file.path), "line")),
  );
}

/** Returns a button for each run of the prompt's lines. */
function spansOf(intent, blocks) {
  const runs = [];
  for (const block of blocks.filter((each) => each.range.intent === intent.id)) {
    if (runs.at(-1)?.end === block.range.start - 1) runs.at(-1).end = block.range.end;
    else runs.push({ ...block.range, block });
  }
  return runs.map(({ start, end, block }) =>
    el("button.span", { onclick: () => block.scrollIntoView() }, start === end ? `${start}` : `${start}–${end}`),
  );
}

function commitLine(commit, sha) {
  return labelled("Commit", el("code", sha.slice(0, 7)), ` ${commit.subject}`);
}

/** Returns the summary that explains most of these ranges' lines. */
function summaryOf(source, ranges) {
  source.summaryAt ??= new Map(
    source.summaries.flatMap(({ start, end, text, guess }) =>
      Array.from({ length: end - start + 1 }, (_, offset) => [start + offset, guess ? `Probably: ${text}` : text]),
    ),
  );
  const sizes = new Map();
  for (const { start, end } of ranges) {
    for (let line = start; line <= end; line++) {
      const text = source.summaryAt.get(line);
      if (text) sizes.set(text, (sizes.get(text) ?? 0) + 1);
    }
  }
  return [...sizes].sort((one, other) => other[1] - one[1])[0]?.[0];
}

function unexplained(source, range) {
  const [commit, summary] = [source.commits[range.commit], summaryOf(source, [range])];
  const heading = [summary && el("div.headline", summary), el("p.byline", "No prompt for these lines")].filter(Boolean);
  if (!commit) return [...heading, el("p.byline", "They are not committed.")];
  return [...heading, commitLine(commit, range.commit), el("p.byline", `${day(commit.timestamp)} · ${commit.author}`)];
}
