// Draws the cards beside a file: one for each commit, and one for each prompt within a commit.

import { byline, commitByline, labelled } from "./cards.js";
import { commitById, intentById, sum } from "./data.js";
import { count, el, excerpt, route } from "./dom.js";

const MAX_SPANS = 12;
const sizeOf = ({ start, end }) => end - start + 1;

// Neighbours in the list get hues far apart.
export const hueOf = (number) => Math.round(215 + 137.5 * number) % 360;

/** Gives each range its group, and returns the groups: those of prompts first, and each kind the latest first. */
export function groupsOf(ranges) {
  const groups = new Map();
  for (const range of ranges) {
    const key = [range.intent, range.withheld, range.commit].join();
    if (!groups.has(key)) {
      const [intent, commit] = [intentById.get(range.intent), commitById.get(range.commit)];
      groups.set(key, { intent, commit, withheld: range.withheld, ranges: [] });
    }
    range.group = groups.get(key);
    range.group.ranges.push(range);
  }
  const timeOf = (group) => Date.parse((group.intent ?? group.commit)?.timestamp) || Date.now();
  const sorted = [...groups.values()].sort((a, b) => !a.intent - !b.intent || timeOf(b) - timeOf(a));
  const prompts = [...new Set(sorted.map((group) => group.intent).filter(Boolean))].reverse();
  for (const group of sorted) group.number = prompts.indexOf(group.intent) + 1;
  return sorted;
}

export function headlineOf(range) {
  if (range.summary) return range.guess ? `Probably: ${range.summary}` : range.summary;
  const { intent, commit, withheld } = range.group;
  return intent?.request || commit?.subject || (withheld ? "A withheld prompt" : commit?.id || "Not committed yet");
}

/** Returns the range whose headline explains most of a group's lines. */
function typicalOf(group) {
  const sizes = new Map();
  for (const range of group.ranges) sizes.set(headlineOf(range), (sizes.get(headlineOf(range)) ?? 0) + sizeOf(range));
  return group.ranges.reduce((best, range) =>
    sizes.get(headlineOf(range)) > sizes.get(headlineOf(best)) ? range : best,
  );
}

/** `select` takes a line's number, or null. The card's `tell` opens it at one of its ranges, or closes it. */
export function groupCard(group, select) {
  const { intent, commit, withheld, number } = group;
  const typical = typicalOf(group);
  const [headline, particulars] = [el("span.headline"), el("div.particulars")];
  const onclick = () => select(card.classList.contains("chosen") ? null : typical.start);
  const button = el("button", { onclick }, number && el("span.badge", String(number)), headline);
  const lines = count(sum(group.ranges.map(sizeOf)), "line");
  const card = el(
    intent ? "article.card.owned" : "article.card.plain",
    { "--hue": hueOf(number) },
    button,
    particulars,
    intent ? byline(intent) : commit && commitByline(commit),
    el(
      "p.byline",
      intent ? `${lines}${commit ? ` in ${commit.id.slice(0, 7)}` : ", not committed"}` : lines,
      withheld && el("span.tag.warning", "prompt withheld"),
    ),
  );
  card.tell = (range) => {
    card.classList.toggle("chosen", Boolean(range));
    button.ariaExpanded = Boolean(range);
    headline.replaceChildren(...excerpt(headlineOf(range ?? typical)));
    particulars.replaceChildren(...(range ? el("div", storyOf(range), spansOf(group, select)).childNodes : []));
  };
  card.tell(null);
  return card;
}

function storyOf(range) {
  const { intent, commit, withheld } = range.group;
  const earlier = (id) => el("a", { href: route({ prompt: id }) }, excerpt(intentById.get(id).request, [], 120));
  return [
    withheld &&
      el("p.labelled", "The prompt behind these lines is withheld, because the repository does not share it."),
    intent && [
      headlineOf(range) !== intent.request && labelled("Request", excerpt(intent.request)),
      intent.then && labelled("Then", excerpt(intent.then)),
      intent.reason && labelled("Agent", excerpt(intent.reason)),
    ],
    !intent && commit?.body && el("p.labelled", excerpt(commit.body)),
    commitsOf(range),
    range.edited && labelled("Changed", "since the last commit"),
    range.unseen && el("p.labelled", range.unseen),
    (range.earlier ?? []).map((id) => labelled("Earlier", earlier(id))),
    range.caveat && labelled("Evidence", range.caveat),
    intent &&
      el("p.labelled", el("a", { href: route({ prompt: intent.id }) }, "The whole prompt, and its other files")),
  ];
}

/** Lists the commits of this very line, from its origin on. */
function commitsOf(range) {
  const life = range.life ?? (range.commit ? [range.commit] : []);
  const origin = range.unsure ? "Probably added" : life.length > 1 ? "Added" : "Commit";
  return life.map((id, at) => {
    const commit = commitById.get(id);
    const link = el("a", { href: route({ commit: id }) }, el("code", id.slice(0, 7)));
    return labelled(at ? "Changed" : origin, link, commit.subject !== headlineOf(range) && ` ${commit.subject}`);
  });
}

/** Returns a button for each run of a group's lines. */
function spansOf(group, select) {
  const runs = [];
  for (const { start, end } of group.ranges) {
    if (runs.at(-1)?.end === start - 1) runs.at(-1).end = end;
    else runs.push({ start, end });
  }
  const button = ({ start, end }) =>
    el(
      "button.span",
      { onclick: () => select(start, { toCode: true }) },
      start === end ? `${start}` : `${start}–${end}`,
    );
  const rest = runs.length > MAX_SPANS && `and ${runs.length - MAX_SPANS} more`;
  return labelled("Lines", runs.slice(0, MAX_SPANS).map(button), rest);
}
