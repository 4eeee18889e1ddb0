sections.findings = () => {
  if (!byId("filters")) return { open: (anchor) => byId(anchor)?.scrollIntoView() };
  const cards = all(".panel > .finding").map((node) => ({
    node,
    lanes: all(".lane", node).map((lane) => lane.textContent),
  }));

  /** What a finding says and quotes, without the lines around the quote, which belong to its neighbours. */
  function textOf(node) {
    const copy = node.cloneNode(true);
    for (const line of all(".source > :not(.quoted)", copy)) line.remove();
    return copy.textContent.toLowerCase();
  }

  function filter() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const severities = all("#filters .chip :checked").map((box) => box.value);
    const [verdict, lane, file] = ["verdict", "lane", "file"].map((id) => byId(id).value);
    for (const card of cards) {
      card.node.hidden = !(
        (!severities.length || severities.includes(card.node.dataset.severity)) &&
        (!verdict || card.node.dataset.verdict === verdict) &&
        (!lane || card.lanes.includes(lane)) &&
        (!file || card.node.dataset.path === file) &&
        words.every((word) => (card.text ??= textOf(card.node)).includes(word))
      );
    }
    for (const group of all(".group")) group.hidden = !group.querySelector(".panel > .finding:not([hidden])");
    const matches = cards.filter((card) => !card.node.hidden).length;
    byId("matches").value = matches < cards.length ? `The filters show ${grouped(matches)} of ${grouped(cards.length)}.` : "";
  }

  function clearFilters() {
    for (const control of all("#filters :is([type=search], select)")) control.value = "";
    for (const box of all("#filters .chip input")) box.checked = false;
    filter();
  }

  function open(anchor) {
    if (anchor.startsWith("file-")) {
      clearFilters();
      byId("file").selectedIndex = Math.max(0, all("#file option").findIndex(({ value }) => fileAnchor(value) === anchor));
      filter();
      return byId("filters").scrollIntoView();
    }
    const target = byId(anchor);
    if (!target?.matches(".finding")) return target?.scrollIntoView();
    if (target.closest("[hidden]")) clearFilters();
    for (let node = target; node; node = node.parentElement.closest("details")) node.open = true;
    target.scrollIntoView();
    target.querySelector("summary").focus({ preventScroll: true });
  }

  byId("filters").oninput = filter;
  byId("unfold").onclick = ({ target }) => {
    const open = target.textContent === "Expand all";
    for (const card of cards) card.node.open = open;
    target.textContent = open ? "Collapse all" : "Expand all";
  };
  // The address follows the finding that was last opened, so that it can be copied.
  byId("findings").onclick = ({ target }) => {
    const card = target.closest("summary")?.parentElement;
    if (card && !card.open) history.replaceState(history.state, "", `#${card.id}`);
  };

  return { open, restore: filter, refresh: filter };
};
