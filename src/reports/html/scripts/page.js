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

/** By section id, a function that sets the section up on first sight. It may return one that opens an anchor there. */
const sections = {};
const openers = new Map();

function route() {
  const anchor = location.hash.slice(1);
  const shown = anchor.startsWith("step-") ? "trace" : (byId(anchor)?.closest("section")?.id ?? "findings");
  for (const section of all("main > section")) section.hidden = section.id !== shown;
  for (const tab of all("nav a")) tab.ariaCurrent = tab.hash === `#${shown}` ? "page" : null;
  if (!openers.has(shown)) openers.set(shown, sections[shown]?.());
  if (anchor && anchor !== shown) openers.get(shown)?.(anchor);
}

document.documentElement.classList.add("live");
addEventListener("DOMContentLoaded", route);
addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  const search = document.querySelector("section:not([hidden]) [type=search]");
  if (event.key !== "/" || !search || event.target === search) return;
  event.preventDefault();
  search.focus();
});
addEventListener("beforeprint", () => all("details").forEach((details) => (details.open = true)));

byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
};
