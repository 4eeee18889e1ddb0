// Each history entry holds the whole view, so that a reload or Back returns to the same place.

const built = new Map();
const shown = () => document.querySelector("main > section:not([hidden])").id;
let saving;

function save() {
  clearTimeout(saving);
  const focused = document.activeElement;
  const holder = focused.closest("[id]");
  const view = {
    controls: all(".toolbar :is(input, select)").map((node) => [node.id, node.type === "checkbox" ? node.checked : node.value]),
    open: all("details[open]").map((node) => node.id),
    focus: holder && [holder.id, focused.localName, all(focused.localName, holder).indexOf(focused)],
    section: built.get(shown())?.save?.(),
    scroll: scrollY,
  };
  history.replaceState(view, "");
}

function saveSoon() {
  clearTimeout(saving);
  saving = setTimeout(save);
}

function restore({ controls, open, focus, section, scroll }, part) {
  for (const [id, value] of controls) {
    const node = byId(id);
    if (node?.type === "checkbox") node.checked = value;
    else if (node) node.value = value;
    // The page may have been written again since, without that choice.
    if (node?.selectedIndex < 0) node.selectedIndex = 0;
  }
  const opened = new Set(open);
  for (const node of all("details")) node.open = opened.has(node.id);
  part?.restore?.(section);
  const holder = focus && byId(focus[0]);
  (holder && (all(focus[1], holder)[focus[2]] ?? holder))?.focus({ preventScroll: true });
  scrollTo(0, scroll);
}

function route() {
  const anchor = location.hash.slice(1);
  const id = anchor.startsWith("step-") ? "trace" : (byId(anchor)?.closest("section")?.id ?? "findings");
  for (const section of all("main > section")) section.hidden = section.id !== id;
  for (const tab of all("nav a")) tab.ariaCurrent = tab.hash === `#${id}` ? "page" : null;
  if (!built.has(id)) built.set(id, sections[id]?.());
  const part = built.get(id);
  byId("missing").hidden = !anchor.startsWith("finding-") || Boolean(byId(anchor));
  if (history.state && byId("missing").hidden) return restore(history.state, part);
  part?.refresh?.();
  scrollTo(0, 0);
  if (anchor && anchor !== id) part?.open?.(anchor);
  save();
}

function go(anchor) {
  save();
  history.pushState(null, "", anchor);
  route();
}

history.scrollRestoration = "manual";
// The browser's own jump to an anchor comes after these two events, and takes the scroll and the focus with it.
addEventListener("DOMContentLoaded", route);
addEventListener("popstate", () => {
  clearTimeout(saving);
  if (history.state) route();
  else setTimeout(route);
});
addEventListener("pageshow", () => {
  route();
  for (const type of ["input", "click", "keyup", "toggle", "focusin", "scrollend"]) addEventListener(type, saveSoon, true);
});
addEventListener("click", (event) => {
  const target = event.target.closest("a[href^='#']");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(target.hash);
});
