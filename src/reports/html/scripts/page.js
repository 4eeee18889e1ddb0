// The scripts of this folder are joined into one module. They write text nodes only, and the page's policy enforces that.

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const embedded = (id) => JSON.parse(byId(id).textContent);
const grouped = new Intl.NumberFormat("en-US").format;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const link = (href, text) => Object.assign(element("a", "", text), { href });

/** A bar over the part of its parent from `start` to `end`, both fractions of the width. */
function bar(className, start, end) {
  const node = element("i", className);
  Object.assign(node.style, { left: `${100 * start}%`, width: `${100 * (end - start)}%` });
  return node;
}

const fileAnchor = (path) => `file-${encodeURIComponent(path).replaceAll("'", "%27")}`;

/**
 * By section id, a function that sets the section up on first sight. It may return any of `open(anchor)`,
 * `refresh()` to obey its controls, `save()`, and `restore(saved)`.
 */
const sections = {};

document.documentElement.classList.add("live");
addEventListener("keydown", (event) => {
  const search = document.querySelector("section:not([hidden]) [type=search]");
  if (event.key !== "/" || !search || event.target === search) return;
  event.preventDefault();
  search.focus();
});
// For browsers whose style sheets cannot unfold them.
addEventListener("beforeprint", () => {
  const folded = CSS.supports("selector(::details-content)") ? [] : all("details:not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});

byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
};
