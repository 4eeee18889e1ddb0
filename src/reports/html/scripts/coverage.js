sections.coverage = () => {
  const PAGE = 100;
  const files = embedded("coverage-data").sort((a, b) => b.lines - b.read - (a.lines - a.read) || b.lines - a.lines);
  const share = ({ read, lines }) => `${lines ? Math.floor((100 * read) / lines) : 100}%`;
  let limit = PAGE;

  function fileRow(file) {
    const unread = file.unread.map(([start, end]) => bar("unread", (start - 1) / file.lines, end / file.lines));
    const strip = element("div", "strip read", ...unread);
    const ranges = file.unread.map(([start, end]) => (end > start ? `${start}-${end}` : start)).join(", ");
    const functions = file.unreadFunctions && element("small", "", `Unread: ${file.unreadFunctions}`);
    const figures = [grouped(file.lines), share(file), file.findings && link(`#${fileAnchor(file.path)}`, grouped(file.findings))];
    return element(
      "tr",
      "",
      element("th", "", element("code", "", ...file.path.split(/(?<=\/)/).flatMap((part) => [part, element("wbr")])), functions),
      element("td", "wide", strip, ranges && element("small", "", `Unread lines: ${ranges}`)),
      ...figures.map((figure, column) => {
        const cell = element("td", "number", figure);
        cell.dataset.label = ["Lines", "Read", "Findings"][column];
        return cell;
      }),
    );
  }

  function listFiles(most = PAGE) {
    const wanted = byId("path").value.toLowerCase();
    const matches = files.filter((file) => file.path.toLowerCase().includes(wanted));
    limit = most;
    byId("files").replaceChildren(...matches.slice(0, limit).map(fileRow));
    byId("more-files").hidden = matches.length <= limit;
  }

  function folderTree() {
    const entry = (name, path) => ({ name, path, lines: 0, read: 0, findings: 0, entries: new Map() });
    const root = entry("", "");
    for (const file of files.filter(({ lines }) => lines)) {
      let node = root;
      for (const name of file.path.split(/(?<=\/)/)) {
        if (!node.entries.has(name)) node.entries.set(name, entry(name, node.path + name));
        node = node.entries.get(name);
        for (const figure of ["lines", "read", "findings"]) node[figure] += file[figure];
      }
    }
    return root;
  }

  /** Halve the entries by weight and the box along its longer side, until each entry has a box or the box is a speck. */
  function* layOut(entries, [x, y, width, height], folder) {
    const sum = (some, figure) => some.reduce((total, entry) => total + entry[figure], 0);
    const lines = sum(entries, "lines");
    if (entries.length === 1) return yield* draw(entries[0], [x, y, width, height]);
    if (width * height < 160) {
      const speck = { name: "", path: folder, lines, read: sum(entries, "read"), findings: sum(entries, "findings") };
      return yield box("tile", speck, [x, y, width, height]);
    }
    let cut = 1;
    let weight = entries[0].lines;
    while (cut < entries.length - 1 && weight + entries[cut].lines / 2 < lines / 2) weight += entries[cut++].lines;
    const part = weight / lines;
    const wide = width > 1.5 * height;
    const [first, second] = wide
      ? [[x, y, width * part, height], [x + width * part, y, width * (1 - part), height]]
      : [[x, y, width, height * part], [x, y + height * part, width, height * (1 - part)]];
    yield* layOut(entries.slice(0, cut), first, folder);
    yield* layOut(entries.slice(cut), second, folder);
  }

  function* draw(entry, [x, y, width, height]) {
    const inside = [...entry.entries.values()].sort((a, b) => b.lines - a.lines);
    if (!inside.length) return yield box("tile", entry, [x, y, width, height]);
    if (inside.length === 1) return yield* draw({ ...inside[0], name: entry.name + inside[0].name }, [x, y, width, height]);
    if (!entry.name || width < 90 || height < 70) return yield* layOut(inside, [x, y, width, height], entry.path);
    yield box("folder", entry, [x, y, width, height]);
    yield* layOut(inside, [x + 3, y + 22, width - 6, height - 25], entry.path);
  }

  function box(kind, entry, [x, y, width, height]) {
    const roomy = width > 44 && height > (entry.findings ? 38 : 22);
    const badge = kind === "tile" && entry.findings && element("b", "badge flaw", grouped(entry.findings));
    const node = element("div", entry.findings ? `${kind} flawed` : kind, roomy && entry.name, roomy && badge);
    const pixels = (length) => `${Math.max(1, length)}px`;
    Object.assign(node.style, { left: pixels(x + 1), top: pixels(y + 1), width: pixels(width - 2), height: pixels(height - 2) });
    node.style.setProperty("--share", share(entry));
    node.title = `${entry.path}\n${share(entry)} of ${grouped(entry.lines)} lines read`;
    node.onclick = () => {
      byId("path").value = entry.path;
      listFiles();
      byId("path").focus();
    };
    return node;
  }

  byId("path").oninput = () => listFiles();
  byId("more-files").onclick = () => listFiles(limit * 4);

  const map = byId("map");
  const root = folderTree();
  const drawMap = () => map.clientWidth && map.replaceChildren(...draw(root, [0, 0, map.clientWidth, map.clientHeight]));
  if (root.entries.size) new ResizeObserver(drawMap).observe(map);

  return { refresh: listFiles, save: () => limit, restore: listFiles };
};
