// Builds DOM elements. A string only ever becomes a text node, never markup.

const PAGE_SIZE = 100;

/** Builds an element, as in `el("a.quiet", {href}, "text")`. Attributes are optional; falsy children are skipped. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else node[name] = value;
  }
  for (const child of children.flat(3)) if (child) node.append(child);
  return node;
}

export function route(parameters) {
  return `#${new URLSearchParams(parameters)}`.replaceAll("%2F", "/");
}

/** Links to the web, if there is an address. */
export function webLink(label, href) {
  return href ? el("a", { href, target: "_blank", rel: "noreferrer" }, label) : el("span", label);
}

export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function day(timestamp) {
  return new Date(timestamp).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export function meter(part, whole) {
  const share = `${Math.round((100 * part) / whole)}%`;
  return el("span.meter", { "--share": share, title: `${share} of its lines have a prompt` });
}

/** Draws a long list a page at a time. */
export function paged(items, draw, size = PAGE_SIZE) {
  const more = el("button.more", { onclick: grow });
  const list = el("div", more);
  let shown = 0;
  function grow() {
    const page = items.slice(shown, shown + size);
    const nodes = page.flatMap((item, offset) => draw(item, shown + offset));
    more.before(...nodes);
    // The keyboard goes on from the first new entry, not from below them all.
    if (shown)
      nodes
        .map((node) => (node.href ? node : node.querySelector("a, summary")))
        .find(Boolean)
        ?.focus();
    shown += page.length;
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    if (shown === items.length) more.remove();
  }
  grow();
  return list;
}

/** Returns the start of a text, or the part around the first match of `terms`, with the matches highlighted. */
export function excerpt(text, terms = [], length = 280) {
  const flat = text.replace(/\s+/g, " ");
  const pattern = terms.length ? new RegExp(`(${terms.map((term) => term.source).join("|")})`, "i") : null;
  const found = pattern ? flat.search(pattern) : 0;
  const start = found > length / 2 ? flat.lastIndexOf(" ", found - 40) + 1 : 0;
  // The cut may fall in the middle of an emoji.
  const piece = flat.slice(start, start + length).replace(/\p{Surrogate}$/u, "");
  const cut = (start ? "…" : "") + piece + (flat.length > start + length ? "…" : "");
  return pattern ? cut.split(pattern).map((part, at) => (at % 2 ? el("mark", part) : part)) : [cut];
}
