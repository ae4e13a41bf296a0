// Draws the folder tree at the side. A folder's entries are drawn when it is first opened.

import { explained, files } from "./data.js";
import { el, meter, paged, route } from "./dom.js";

const FEW_FILES = 25;
const panel = document.getElementById("tree");
const hasMore = !explained.length || files.some((file) => file.lines && !file.owned);
const everything = el("input", { type: "checkbox", checked: hasMore, onchange: () => drawTree() });
const list = el("div");
const toggle = document.getElementById("files");
let current = null;

function entries(inside, prefix, expanded) {
  const folders = new Map();
  const leaves = [];
  for (const file of inside) {
    const end = file.path.indexOf("/", prefix.length) + 1;
    const name = file.path.slice(0, end);
    if (!end) leaves.push(file);
    else if (folders.has(name)) folders.get(name).push(file);
    else folders.set(name, [file]);
  }
  const open = expanded || (folders.size === 1 && !leaves.length);
  const draw = (entry) => (entry.path ? leaf(entry, prefix) : folder(...entry, prefix, expanded, open));
  const reach = folders.size + leaves.findIndex((file) => file.path === current);
  return paged([...folders, ...leaves], draw, Math.max(500, reach + 1));
}

function folder(path, inside, prefix, expanded, open) {
  const node = el("details", el("summary", path.slice(prefix.length, -1)));
  const fill = () => node.children.length > 1 || node.append(entries(inside, path, expanded));
  node.open = open || Boolean(current?.startsWith(path));
  node.ontoggle = fill;
  if (node.open) fill();
  return node;
}

function leaf(file, prefix) {
  const link = el(
    file.lines ? "a" : "a.quiet",
    { href: route({ file: file.path }), title: file.path },
    el("span.path", file.path.slice(prefix.length)),
    file.owned && meter(file.explained, file.lines),
  );
  if (file.path === current) link.ariaCurrent = "page";
  return link;
}

function drawTree() {
  const shown = everything.checked ? files : explained;
  list.replaceChildren(entries(shown, "", shown.length <= FEW_FILES));
}

/** On a narrow screen, the tree takes the place of the content while it is open. */
export function openTree(isOpen) {
  toggle.ariaExpanded = isOpen;
  document.body.classList.toggle("browsing", isOpen);
}

export function startTree() {
  const hasChoice = explained.length > 0 && explained.length < files.length;
  panel.append(el("div", hasChoice && el("label.quiet", everything, "Also files without a prompt"), list));
  toggle.onclick = () => openTree(toggle.ariaExpanded !== "true");
  panel.onclick = (event) => {
    if (event.target.closest("a")) openTree(false);
  };
  drawTree();
}

export function markInTree(path) {
  current = path;
  const find = () => [...panel.querySelectorAll("a")].find((link) => link.title === path);
  panel.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (path && !find()) drawTree();
  const link = find();
  if (!link) return;
  link.ariaCurrent = "page";
  for (let node = link.closest("details"); node; node = node.parentElement.closest("details")) node.open = true;
  link.scrollIntoView({ block: "nearest" });
}
