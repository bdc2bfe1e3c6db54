// Hands the chosen series to Vega, and lists its figures.
const { entries, fields, periods } = data;
const positions = new Map(data.entry.map((entry, place) => [`${entry}-${data.variable[place]}`, place]));
const placeOf = (entry) => positions.get(`${entry}-${byId("variable").selectedIndex}`);
// `ast` interprets expressions, since the page forbids eval. Level 1 logs errors only: a series may lack its band.
const DRAWING = { actions: false, renderer: "svg", ast: true, logLevel: 1 };
let [current, marked, drawings, width] = [null, undefined, [], 0];

function rowsOf(place) {
  return (data.period[place] ?? []).map((period, row) => {
    const values = Object.fromEntries(fields.map((name) => [name, data[name][place][row]]));
    return { ...values, flags: data.flag_names[values.flags], period: periods[period], marked: period === marked };
  });
}

function drawCharts(rows, variable) {
  for (const drawing of drawings) drawing.then((drawn) => drawn.finalize());
  const charts = data.charts.filter(({ spec }) => rows.some((row) => row[spec.usermeta.needs] != null));
  const figures = charts.map(({ title }) => {
    const [figure, caption] = [element("figure"), element("figcaption")];
    caption.append(element("b", `${title.text} (${variable})`), element("span", title.subtitle.join("")));
    figure.append(caption, element("div", "", { class: "picture", role: "img", "aria-label": caption.textContent }));
    return figure;
  });
  byId("charts").replaceChildren(...figures);
  width = byId("picker").clientWidth;
  drawings = charts.map(({ spec }, place) => {
    const size = { width: Math.max(250, Math.min(420, figures[place].clientWidth)), autosize: { type: "fit-x", contains: "padding" } };
    const holder = figures[place].lastChild.appendChild(element("div"));
    return vegaEmbed(holder, { ...spec, ...size, data: { values: structuredClone(rows) } }, DRAWING);
  });
}

function tableOf(wanted, rows, decimals) {
  const columns = wanted.filter(([name]) => rows.some((row) => row[name] != null && row[name] !== ""));
  if (columns.length < (wanted === data.tables[0] ? 2 : 3)) return "";
  const digits = (places) => ({ minimumFractionDigits: places, maximumFractionDigits: places, signDisplay: "negative" });
  const text = (value, name) => value?.toLocaleString("en-US", digits(data.percentages.includes(name) ? 2 : decimals)) ?? "";
  const table = element("table", "", { class: columns.map(([name], place) => (name === "flags" || !place ? "" : `n${place + 1}`)).join(" ") });
  table.createTHead().insertRow().append(...columns.map(([, heading]) => element("th", heading)));
  const body = table.createTBody();
  for (const row of rows.toReversed()) {
    const line = body.appendChild(element("tr", "", row.marked ? { "aria-current": true } : {}));
    line.append(...columns.map(([name]) => element("td", text(row[name], name), name === "flags" ? { class: "lengthy" } : {})));
  }
  return table;
}

function show(entry, variable, period) {
  [current, marked] = [entry, period];
  if (variable in data.variables) byId("variable").selectedIndex = variable;
  const [place, name] = [placeOf(entry), data.variables[byId("variable").selectedIndex]];
  const rows = rowsOf(place);
  const withheld = rows.filter((row) => row.withheld).length;
  const facts = [];
  if (withheld) facts.push(element("p", `${withheld < rows.length ? "Some of these figures are withheld." : "These figures are withheld."} ${data.rules}`, { class: "warning" }));
  if (entry != null && !rows.length) facts.push(element("p", `There is no estimate of ${name} here.`));
  if (marked in periods) facts.push(element("p", `${periods[marked]} is marked.`, { class: "note" }));
  byId("picker").classList.toggle("idle", !entry && !byId("search").value);
  byId("chosen").textContent = entries.label[entry] ?? "";
  byId("facts").replaceChildren(...facts);
  drawCharts(rows, name);
  byId("shown").replaceChildren(...data.tables.map((columns) => tableOf(columns, withheld < rows.length ? rows : [], data.decimals[place])));
}

const tag = (entry) => (data.withheld[placeOf(entry)]?.every(Boolean) ? "withheld" : "");
const { relist } = searchBox({ labels: entries.label, others: entries.aliases, tag, show, listsAll: true });
byId("variable").addEventListener("change", () => {
  relist();
  show(current, undefined, marked);
});
addEventListener("resize", () => [width, 0].includes(byId("picker").clientWidth) || show(current, undefined, marked));
