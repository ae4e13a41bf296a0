// Draws one file's lines, coloured by prompt, and keeps the selected line in the address.

import { decisionLink, labelled } from "./cards.js";
import { about, decisions, sourceOf } from "./data.js";
import { count, el, route } from "./dom.js";
import { groupCard, groupsOf, headlineOf, hueOf } from "./panel.js";

const PAGE_LINES = 20;
const KEYS = "↑ ↓ line · N P next or previous source · Enter card · Esc back";

export function fileView(file, parameters) {
  const governing = file.decisions.map((number) => labelled("Decision", decisionLink(decisions[number])));
  if (!file.lines) return el("div.prose", el("h1.path", file.path), governing, el("p.quiet", whyOnlyNamed()));
  const { lines, ranges } = sourceOf(file);
  const groups = groupsOf(ranges);
  const runs = runsOf(ranges);
  for (const run of runs) run.block = blockOf(run, lines);
  for (const group of groups) group.card = groupCard(group, select);
  const cursor = el("div.cursor", { hidden: true });
  const spoken = el("p.spoken", { role: "status" });
  const sheet = el(
    "div.sheet",
    runs.map((run) => run.block),
    cursor,
  );
  const code = el(
    "div.code",
    { tabIndex: 0, role: "group", ariaLabel: `Code. Keys: ${KEYS}`, "--digits": String(lines.length).length },
    sheet,
  );
  const panel = el(
    "aside",
    { ariaLabel: "The prompts and commits of this file" },
    groups.map((group) => group.card),
  );
  const holding = (spans, line) => spans.find(({ start, end }) => start <= line && line <= end);
  const lineHeight = () => runs[0].block.offsetHeight / (runs[0].end - runs[0].start + 1);
  let [current, chosen] = [null, null];

  function keepInAddress() {
    history.replaceState(null, "", route(current ? { file: file.path, line: current } : { file: file.path }));
  }

  function select(line, { toCode = false, isHeld = false, block = "nearest" } = {}) {
    const range = holding(ranges, line);
    current = range ? line : null;
    if (chosen !== range?.group) chosen?.card.tell(null);
    chosen = range?.group;
    chosen?.card.tell(range);
    code.classList.toggle("choosing", Boolean(range));
    for (const run of runs) run.block.classList.toggle("chosen", run.group === chosen);
    cursor.hidden = !range;
    cursor.style.setProperty("--at", current);
    spoken.textContent = range ? `Line ${line}: ${lines[line - 1]}. ${headlineOf(range)}` : "";
    cursor.scrollIntoView({ block });
    chosen?.card.scrollIntoView({ block: chosen.card.offsetHeight > panel.clientHeight - 20 ? "start" : "nearest" });
    if (toCode) code.focus();
    // Browsers refuse to change the address as often as a held key repeats.
    if (!isHeld) keepInAddress();
  }

  function lineAfter(key) {
    const step = (size) => (current ? Math.min(lines.length, Math.max(1, current + size)) : firstInView());
    const beside = (size) =>
      current ? (runs[runs.indexOf(holding(runs, current)) + size]?.start ?? current) : firstInView();
    const steps = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: PAGE_LINES, PageUp: -PAGE_LINES };
    return key in steps
      ? step(steps[key])
      : { Home: 1, End: lines.length, n: beside(1), p: beside(-1), Escape: null }[key];
  }
  const firstInView = () => Math.ceil(code.scrollTop / lineHeight()) + 1;

  code.onclick = (event) => {
    const line = Math.floor((event.clientY - sheet.getBoundingClientRect().top) / lineHeight()) + 1;
    if (event.target.closest(".block") && getSelection().isCollapsed) select(line === current ? null : line);
  };
  code.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const line = lineAfter(event.key.length === 1 ? event.key.toLowerCase() : event.key);
    if (event.key === "Enter") (chosen ?? groups[0]).card.querySelector("button").focus();
    else if (line !== undefined) select(line, { isHeld: event.repeat });
    else return;
    event.preventDefault();
  };
  code.onkeyup = keepInAddress;
  panel.onkeydown = (event) => {
    if (event.key === "Escape") code.focus();
  };
  const wanted = addressedLine(parameters, ranges, lines);
  if (wanted) queueMicrotask(() => select(wanted, { block: "center" }));
  return el("div.file", el("div.heading", el("h1.path", file.path), totalsOf(file), governing), code, panel, spoken);
}

function whyOnlyNamed() {
  if (about.quick)
    return "The page does not hold its text: it was made with --quick, which shows only files that have a prompt.";
  const kinds = "empty, binary, generated or very long files, links and notebooks";
  return `The page does not hold its text. It leaves out ${kinds}${about.unreached ? ", and those for which it had no time or room" : ""}.`;
}

/** An address names a line, or a prompt or a commit, which stands for its first line that is not blank. */
function addressedLine(parameters, ranges, lines) {
  if (parameters.has("line")) return Number.parseInt(parameters.get("line"), 10);
  const [prompt, commit] = [parameters.get("prompt"), parameters.get("commit")];
  const own = ranges.filter((range) => range.intent === prompt || range.commit === commit);
  const found = own.length ? own : ranges.filter((range) => range.life?.includes(commit));
  const numbers = found.flatMap(({ start, end }) => Array.from({ length: end - start + 1 }, (_, at) => start + at));
  return numbers.find((line) => lines[line - 1].trim()) ?? numbers[0];
}

function totalsOf(file) {
  const [prompts, commits] = [file.owned, file.commits].map((each) => Object.keys(each ?? {}).length);
  const parts = [
    prompts
      ? `${file.explained.toLocaleString("en")} of ${count(file.lines, "line")} from ${count(prompts, "prompt")}`
      : count(file.lines, "line"),
    file.withheld && `${count(file.withheld, "line")} from withheld prompts`,
    commits && count(commits, "commit"),
  ];
  const changed = about.sharedOnly ? "uncommitted changes withheld" : "has uncommitted changes";
  return el(
    "p.byline",
    parts.filter(Boolean).join(" · "),
    file.changed && el("span.tag.warning", changed),
    el("span.keys", KEYS),
  );
}

/** Joins neighbouring ranges of one group. */
function runsOf(ranges) {
  const runs = [];
  for (const range of ranges) {
    if (runs.at(-1)?.group === range.group) runs.at(-1).end = range.end;
    else runs.push({ ...range });
  }
  return runs;
}

/** Draws a whole run with a few elements, not one for each line, so that a long file stays fast. */
function blockOf(run, lines) {
  const { number, commit, withheld } = run.group;
  const text = lines.slice(run.start - 1, run.end);
  return el(
    number ? "div.block.owned" : "div.block",
    { "--lines": text.length, "--hue": hueOf(number) },
    el("span.gutter", number ? el("span.badge", String(number)) : withheld ? "withheld" : commit?.id.slice(0, 7)),
    el("pre.numbers", { ariaHidden: true }, text.map((_, offset) => run.start + offset).join("\n")),
    el("pre.text", `${text.join("\n")}\n`),
  );
}
