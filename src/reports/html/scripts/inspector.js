const dollars = (amount) => `$${amount.toFixed(4)}`;

function duration(seconds) {
  if (seconds === null) return "";
  if (seconds < 1) return `${+(seconds * 1000).toPrecision(seconds < 0.01 ? 2 : 3)} ms`;
  if (seconds < 60) return `${+seconds.toPrecision(3)} s`;
  return `${Math.floor(Math.round(seconds) / 60)} min ${Math.round(seconds) % 60} s`;
}

/** Fill the side panel with one step of the waterfall. */
function inspect(step) {
  const pairs = (entries) =>
    element("dl", "", ...entries.filter(([, value]) => value).flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]));
  const part = (heading, wanted, ...content) => (wanted ? [element("h3", "", heading), ...content] : []);
  const trail = (node) => (node.parent ? [...trail(node.parent), node.parent.name] : []);

  // A tool call costs nothing by itself, so it shows the bill of the turn that asked for it.
  const bill = step.kind === "tool" ? step.parent.bill : step.bill;
  const [input, cached, written, output, cost] = bill ?? [];
  const text = step.kind === "model" && !step.error ? step.parent.text : step.text;
  const found = step.findings.slice(0, 50).map((card) => element("p", "", link(`#${card.id}`, card.querySelector(".title").textContent)));

  byId("inspector").replaceChildren(
    element("small", "", trail(step).join(" › ")),
    element("h2", "", step.name),
    pairs([
      ["Error", step.error && element("span", "failed", step.error)],
      ["Lane", step.note],
      ["Started at", duration(step.start)],
      ["Took", duration(step.seconds)],
    ]),
    ...part(step.kind === "tool" ? "Tokens of this turn" : "Tokens", bill, bill && pairs([
      ["Input", grouped(input)],
      ["From cache", input && `${grouped(cached)} (${Math.round((100 * cached) / input)}%)`],
      ["Written to cache", grouped(written)],
      ["Output", grouped(output)],
      ["Cost", dollars(cost)],
    ])),
    ...part("Reported", found.length, ...found),
    ...part(step.kind === "lane" ? "Summary" : "The model said", text, element("p", "", text)),
    ...part("Arguments", step.args, element("pre", "", step.args)),
    ...part("Result", step.result, element("pre", "", step.result)),
  );
  byId("inspector").scrollTop = 0;
}
