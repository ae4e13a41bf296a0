// Turns what a person typed into terms, and finds the entries that hold them all.

import { commits, decisions, files, intents } from "./data.js";

const TERM = /["“]([^"“”]*)["”]?|\badr[-_ ]?#?0*(\d+)(?![\w.-])|\S+/gi;
const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** A term is a word, a quoted phrase, or a decision's id, which matches with any number of leading zeros. */
export function termsOf(query) {
  const sources = [...query.matchAll(TERM)].map(([word, phrase, number]) =>
    number ? `adr[-_ ]?#?0*${number}(?!\\d)` : literal((phrase ?? word).trim()).replace(/\s+/g, "\\s+"),
  );
  return sources.filter(Boolean).map((source) => new RegExp(source, "i"));
}

/** Returns first the items whose name, which is their first text, has a term. */
function matching(items, terms, textsOf) {
  const found = items.filter((item) => {
    // No phrase can run from one text into the next.
    item.searched ??= textsOf(item).join("\0");
    return terms.length > 0 && terms.every((term) => term.test(item.searched));
  });
  const isNamed = (item) => terms.some((term) => term.test(textsOf(item)[0]));
  return [...found.filter(isNamed), ...found.filter((item) => !isNamed(item))];
}

export function search(terms) {
  return {
    decisions: matching(decisions, terms, (it) => [`${it.id} ${it.title}`, it.text, it.path, ...it.paths]),
    files: matching(files, terms, (it) => [it.path.split("/").at(-1), it.path]),
    intents: matching(intents, terms, (it) => [
      it.request,
      it.id,
      it.then,
      it.reason,
      it.author,
      it.agent,
      ...it.paths,
    ]),
    commits: matching(commits, terms, (it) => [
      it.subject,
      it.sha,
      it.body,
      it.author,
      ...it.references.map(([label]) => label),
      ...it.paths,
    ]),
  };
}
