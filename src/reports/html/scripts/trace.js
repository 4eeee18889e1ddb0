sections.trace = () => {
  const ROW_PX = 26;
  const DEPTHS = { audit: 0, lane: 1, turn: 2, model: 3, tool: 3 };
  const TICKS = [1e-4, 5e-4, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800];
  const viewport = byId("waterfall");
  const steps = unpack(embedded("trace-data"));
  const [audit] = steps;
  let listed = [];
  let selected = audit;
  let zoomed = audit;

  function unpack({ rows, texts }) {
    const ancestors = [];
    const steps = rows.map(([kind, name, start, seconds, error, bill, note, text, args, result], index) => {
      const depth = DEPTHS[kind];
      const parent = ancestors[depth - 1];
      const words = { text: texts[text], args: texts[args], result: texts[result] };
      const step = { index, kind, name, start, seconds, error, bill, note, ...words, depth, parent, children: [], findings: [], failures: 0 };
      parent?.children.push(step);
      return (ancestors[depth] = step);
    });
    for (const card of all(".finding:not([data-row=''])")) {
      for (let step = steps[card.dataset.row]; step; step = step.parent) step.findings.push(card);
    }
    // From the last, so that a step counts its own error only when no step inside it explains that.
    for (const step of steps.toReversed()) {
      step.failures ||= Number(Boolean(step.error));
      if (step.parent) step.parent.failures += step.failures;
    }
    return steps;
  }

  function relist() {
    const walk = (step) => {
      listed.push(step);
      if (step.open) step.children.filter((child) => child.failures || !byId("only-failed").checked).forEach(walk);
    };
    listed = [];
    walk(audit);
    byId("steps").style.height = `${listed.length * ROW_PX}px`;
  }

  /** Only the rows in view exist, however long the trace. */
  function paint() {
    const first = Math.max(0, Math.floor(viewport.scrollTop / ROW_PX) - 5);
    const rows = listed.slice(first, first + Math.ceil(viewport.clientHeight / ROW_PX) + 10);
    byId("steps").replaceChildren(...rows.map((step, offset) => row(step, first + offset)));
  }

  const badge = (tone, text, title) => Object.assign(element("b", `badge ${tone}`, text), { title, role: "img", ariaLabel: title });

  function row(step, position) {
    const tools = step.kind === "turn" && [...new Set(step.children.filter((call) => call.kind === "tool").map((call) => call.name))];
    const label = element(
      "div",
      "label",
      element("i", "twist"),
      element("span", step.error && "failed", step.name),
      tools && element("small", "", tools.join(", ")),
      step.failures && badge("error", step.children.length ? `✕ ${grouped(step.failures)}` : "✕", `${grouped(step.failures)} failed`),
      step.findings.length && badge("flaw", grouped(step.findings.length), `${grouped(step.findings.length)} reported`),
    );
    const figures = [duration(step.seconds), step.bill && dollars(step.bill[4])];
    const node = element("div", "step", label, track(step), ...figures.map((figure) => element("small", "", figure)));
    Object.assign(node, { id: `row-${step.index}`, role: "treeitem", ariaLevel: step.depth + 1, ariaSelected: step === selected });
    if (step.children.length) node.ariaExpanded = Boolean(step.open);
    node.dataset.index = step.index;
    node.style.top = `${position * ROW_PX}px`;
    node.style.setProperty("--depth", step.depth);
    return node;
  }

  /** A lane's or a turn's bar carries its calls, so the shape of the run shows while it is folded. */
  function track(step) {
    const calls = step.kind === "lane" ? step.children.flatMap((turn) => turn.children) : step.kind === "turn" ? step.children : [];
    const at = (seconds) => Math.max(-0.1, Math.min(1.1, (seconds - zoomed.start) / zoomed.seconds));
    const bars = [step, ...(calls.length <= 300 ? calls : [])]
      .filter(({ start }) => start !== null)
      .map(({ kind, error, start, seconds }) => bar(error ? "error" : kind, at(start), at(start + seconds)));
    return element("div", "track", ...bars);
  }

  function zoom(step) {
    zoomed = step.seconds && step !== zoomed ? step : audit;
    const tick = TICKS.find((seconds) => seconds >= zoomed.seconds / 5) ?? zoomed.seconds / 4;
    const marks = Array.from({ length: Math.ceil(zoomed.seconds / tick - 0.4) }, (_, number) => {
      const mark = element("small", "", number ? duration(number * tick).replace(" 0 s", "") : "0");
      mark.style.left = `${(100 * number * tick) / zoomed.seconds}%`;
      return mark;
    });
    const scope = element("span", "hint", zoomed === audit ? "" : `Zoomed to ${zoomed.name}`);
    const headings = ["Time", "Cost"].map((heading) => element("small", "", heading));
    byId("axis").replaceChildren(element("div", "label", scope), element("div", "track", ...marks), ...headings);
    viewport.style.setProperty("--tick", `${(100 * tick) / (zoomed.seconds || tick)}%`);
    select(selected);
  }

  function select(step) {
    selected = step;
    const top = listed.indexOf(step) * ROW_PX;
    viewport.scrollTop = Math.min(top, Math.max(viewport.scrollTop, top + ROW_PX - viewport.clientHeight));
    viewport.setAttribute("aria-activedescendant", `row-${step.index}`);
    byId("zoom").textContent = step === zoomed && step !== audit ? "Zoom out" : "Zoom to step";
    paint();
    inspect(step);
  }

  function fold(step, open) {
    step.open = open;
    relist();
    select(step);
  }

  const move = (rows) => select(listed[Math.max(0, Math.min(listed.length - 1, listed.indexOf(selected) + rows))]);
  const keys = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    PageDown: () => move(15),
    PageUp: () => move(-15),
    Home: () => move(-Infinity),
    End: () => move(Infinity),
    ArrowRight: () => selected.children.length && (selected.open ? move(1) : fold(selected, true)),
    ArrowLeft: () => (selected.open && selected.children.length ? fold(selected, false) : select(selected.parent ?? audit)),
    Enter: () => fold(selected, !selected.open),
    z: () => zoom(selected),
    Z: () => zoom(selected),
  };

  viewport.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
  viewport.onclick = ({ target, detail }) => {
    const step = steps[target.closest(".step")?.dataset.index];
    if (!step) return;
    if (target.matches(".twist")) fold(step, !step.open);
    else if (detail === 2) zoom(step);
    else fold(step, true);
  };
  viewport.onscroll = paint;
  byId("zoom").onclick = () => zoom(selected);
  byId("unfold-steps").onclick = ({ target }) => {
    const open = target.textContent === "Expand all";
    for (const step of steps) step.open = open;
    target.textContent = open ? "Collapse all" : "Expand all";
    audit.open = true;
    relist();
    select(open ? selected : audit);
  };

  byId("only-failed").oninput = ({ target }) => {
    for (const step of steps) step.open ||= target.checked && step.failures > 0;
    relist();
    select(listed.includes(selected) ? selected : audit);
  };

  audit.open = true;
  relist();
  zoom(audit);
  new ResizeObserver(paint).observe(viewport);

  function open(anchor) {
    const step = steps[anchor.slice("step-".length)];
    if (!step?.kind) return;
    byId("only-failed").checked = false;
    for (let node = step; node; node = node.parent) node.open = true;
    relist();
    viewport.scrollTop = (listed.indexOf(step) - 6) * ROW_PX;
    selected = step;
    zoom(audit);
    viewport.focus();
  }

  const save = () => ({ open: steps.filter((step) => step.open).map((step) => step.index), index: selected.index, top: viewport.scrollTop });

  function restore({ open, index, top }) {
    const opened = new Set(open);
    for (const step of steps) step.open = opened.has(step.index);
    relist();
    viewport.scrollTop = top;
    select(listed.includes(steps[index]) ? steps[index] : audit);
  }

  return { open, save, restore };
};
