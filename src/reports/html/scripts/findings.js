sections.findings = () => {
  if (!byId("filters")) return undefined;
  const cards = all(".panel > .finding").map((node) => ({ node, lanes: all(".lane", node).map((lane) => lane.textContent) }));
  const lanes = [...new Set(cards.flatMap((card) => card.lanes))].sort();
  byId("lane").append(...lanes.map((lane) => new Option(lane, lane)));

  function filter() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const severities = all(".chip :checked").map((box) => box.value);
    const verdict = byId("verdict").value;
    const lane = byId("lane").value;
    for (const card of cards) {
      card.node.hidden = !(
        (!severities.length || severities.includes(card.node.dataset.severity)) &&
        (!verdict || card.node.dataset.verdict === verdict) &&
        (!lane || card.lanes.includes(lane)) &&
        words.every((word) => (card.text ??= card.node.textContent.toLowerCase()).includes(word))
      );
    }
    for (const group of all(".group")) group.hidden = !group.querySelector(".panel > .finding:not([hidden])");
    const matches = cards.filter((card) => !card.node.hidden).length;
    byId("matches").value = matches < cards.length ? `The filters show ${grouped(matches)} of ${grouped(cards.length)}.` : "";
  }

  function clearFilters() {
    for (const control of all("#filters :is([type=search], select)")) control.value = "";
    for (const box of all(".chip input")) box.checked = false;
    filter();
  }

  byId("filters").oninput = filter;
  byId("unfold").onclick = ({ target }) => {
    const open = target.textContent === "Expand all";
    for (const card of cards) card.node.open = open;
    target.textContent = open ? "Collapse all" : "Expand all";
  };

  return (anchor) => {
    const card = byId(anchor);
    if (!card?.matches(".finding")) return;
    if (card.closest("[hidden]")) clearFilters();
    for (let node = card; node; node = node.parentElement.closest("details")) node.open = true;
    card.scrollIntoView();
    card.querySelector("summary").focus();
  };
};
