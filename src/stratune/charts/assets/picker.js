(() => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("cell-data").textContent);
  const MOST_LISTED = 200;
  const number = (value, decimals = 4) => (value == null ? "" : value.toLocaleString("en-US", { maximumFractionDigits: decimals }));

  function add(parent, tag, attributes = {}, text = "") {
    const node = document.createElementNS(tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    return parent.appendChild(node);
  }

  function ticks(low, high) {
    const rough = (high - low || Math.abs(high) || 1) / 4;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    const first = Math.floor(low / step);
    return Array.from({ length: Math.max(1, Math.ceil(high / step) - first) + 1 }, (_, index) => (first + index) * step || 0);
  }

  function draw(title, values, errors) {
    const points = values.flatMap((value, period) => (value == null ? [] : [{ period, value, margin: data.z * (errors[period] ?? 0) }]));
    if (!points.length) return;
    const marks = ticks(Math.min(...points.map((p) => p.value - p.margin)), Math.max(...points.map((p) => p.value + p.margin)));
    const left = 28 + 6.5 * Math.max(...marks.map((mark) => number(mark).length));
    const x = (period) => left + 8 + (period * (400 - left)) / (data.periods.length - 1);
    const y = (value) => 200 - (190 * (value - marks[0])) / (marks.at(-1) - marks[0]);
    const svg = add(byId("cell-charts"), "svg", { viewBox: "0 0 435 240", "font-size": 11, role: "img", "aria-label": title });
    for (const mark of marks) {
      add(svg, "line", { x1: left, x2: 416, y1: y(mark), y2: y(mark), stroke: mark ? "#eee" : "#8a8a8a" });
      add(svg, "text", { x: left - 5, y: y(mark) + 4, "text-anchor": "end" }, number(mark));
    }
    const every = Math.ceil((data.periods.length - 1) / 4);
    data.periods.forEach((name, period) => period % every || add(svg, "text", { x: x(period), y: 217, "text-anchor": "middle" }, name));
    add(svg, "text", { x: (left + 416) / 2, y: 235, "text-anchor": "middle" }, "Period");
    add(svg, "text", { transform: "translate(11 105) rotate(-90)", "text-anchor": "middle" }, title);
    const path = (side) => points.map((p) => `${x(p.period)},${y(p.value + side * p.margin)}`);
    add(svg, "polygon", { points: [...path(1), ...path(-1).reverse()].join(" "), fill: "#0072B2", opacity: 0.18 });
    add(svg, "polyline", { points: path(0).join(" "), fill: "none", stroke: "#0072B2", "stroke-width": 2 });
    for (const p of points) add(svg, "circle", { cx: x(p.period), cy: y(p.value), r: 2.5, fill: "#0072B2" });
  }

  function show(cell) {
    const [level, levelError, change, changeError] = ["level", "level_se", "change", "change_se"].map((name) => data[name]?.[cell] ?? []);
    byId("cell-name").textContent = data.names[cell];
    byId("cell-charts").replaceChildren();
    draw(`Level (${data.value})`, level, levelError);
    draw(`Change (${data.value})`, change, changeError);
    const table = byId("cell-table");
    table.replaceChildren();
    const error = data.level_se ? "standard error" : "";
    const row = (tag, texts) => texts.reduce((tr, text) => add(tr, tag, {}, text).parentNode, add(table, "tr"));
    row("th", ["period", "level", error, "change", error, "flags"]);
    data.periods.forEach((name, period) =>
      row("td", [name, ...[level, levelError, change, changeError].map((series) => number(series[period], level[0] < 1000 ? 2 : 0)), data.flag_names[data.flags[cell][period]] ?? ""]));
  }

  function search() {
    const words = byId("cell-search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const wholeWords = (name) => words.filter((word) => name.split(/[\s,/]+/).includes(word)).length;
    const found = data.names
      .map((name, cell) => ({ cell, name: name.toLowerCase() }))
      .filter(({ name }) => words.every((word) => name.includes(word)))
      .sort((a, b) => wholeWords(b.name) - wholeWords(a.name));
    byId("cell-list").replaceChildren(...found.slice(0, MOST_LISTED).map(({ cell }) => new Option(data.names[cell], cell)));
    byId("cell-list").selectedIndex = 0;
    if (found.length) show(found[0].cell);
  }

  byId("cell-search").addEventListener("input", search);
  byId("cell-list").addEventListener("change", (event) => show(event.target.value));
  document.addEventListener("click", (event) => {
    const cell = event.target.closest("tr[data-cell]")?.dataset.cell;
    if (cell == null) return;
    show(cell);
    byId("picker").scrollIntoView();
  });
  search();
  const worst = document.querySelector("tr[data-cell]");
  if (worst) show(worst.dataset.cell);
})();
