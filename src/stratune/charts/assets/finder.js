// Ties the search box to the maps and to the strata's tables. It only marks what Vega has drawn.
const { entries, texts, strata } = data;
const finder = byId("finder");
const [NEAR, RING, MOST_ZOOM] = [14, 15, 6];
const tag = (entry) => texts.tag[entries.tag[entry]] ?? "";
const psus = [...entries.x.keys()].filter((entry) => entries.x[entry] != null);
const pictures = [...finder.querySelectorAll(".picture svg")].map((svg) => ({ svg, whole: svg.getAttribute("viewBox") }));
const shapes = finder.querySelector(".areas_marks")?.children ?? [];
const frameOf = (svg) => svg.querySelector(".background");
let [current, zoomed] = [null, true];

// The frame's size is read from its path, since a hidden picture has no box.
const sizeOf = (svg) => frameOf(svg).getAttribute("d").match(/h([\d.]+)v([\d.]+)/).slice(1).map(Number);

function zoom({ svg, whole }, members) {
  const [, , width, height] = whole.split(" ").map(Number);
  const boxes = members.flatMap((entry) => shapes[entries.shape[entry]]?.getBBox() ?? []);
  svg.setAttribute("viewBox", whole);
  if (!boxes.length || !zoomed) return 1;
  const extent = (start, length) => [boxes.reduce((low, box) => Math.min(low, box[start]), Infinity), boxes.reduce((high, box) => Math.max(high, box[start] + box[length]), 0)];
  const [[left, right], [top, bottom]] = [extent("x", "width"), extent("y", "height")];
  const share = Math.max(1 / MOST_ZOOM, (right - left + 40) / width, (bottom - top + 40) / height);
  if (share >= 1) return 1;
  svg.setAttribute("viewBox", [5 + (left + right - share * width) / 2, 5 + (top + bottom - share * height) / 2, share * width, share * height].join(" "));
  return share;
}

function markMap(entry) {
  const members = entry == null ? [] : psus.filter((other) => entries.stratum[other] === entries.stratum[entry]);
  for (const shape of finder.querySelectorAll(".lit")) shape.classList.remove("lit", "found");
  for (const ring of finder.querySelectorAll(".ring")) ring.remove();
  for (const member of members) shapes[entries.shape[member]]?.classList.add("lit");
  finder.classList.toggle("focused", members.length > 0 && shapes.length > 0);
  byId("zoom").hidden = !finder.classList.contains("focused");
  byId("zoom").textContent = zoomed ? "Show the whole map" : "Zoom to the stratum";
  for (const picture of pictures) {
    const pixel = zoom(picture, members) * (picture.svg.clientWidth ? picture.svg.width.baseVal.value / picture.svg.clientWidth : 1);
    const [width, height] = sizeOf(picture.svg);
    const stratumOfPoints = entry != null && entries.x[entry] == null && !shapes.length;
    for (const psu of stratumOfPoints ? members.slice(0, 300) : members.filter((member) => member === entry)) {
      const ring = document.createElementNS(picture.svg.namespaceURI, "circle");
      const circle = { class: "ring", cx: entries.x[psu] * width, cy: entries.y[psu] * height, r: (stratumOfPoints ? RING / 2 : RING) * pixel };
      for (const [name, value] of Object.entries(circle)) ring.setAttribute(name, value);
      frameOf(picture.svg).parentNode.append(ring);
    }
  }
  shapes[entries.shape[entry]]?.classList.add("found");
}

function markTable(entry) {
  const table = entry == null ? null : byId(strata[entries.stratum[entry]].anchor)?.cloneNode(true);
  byId("shown").replaceChildren(table ?? "");
  table?.removeAttribute("id");
  const row = table?.querySelector(`a[href="#show-${entry}"]`)?.closest("tr");
  row?.setAttribute("aria-current", true);
  byId("shown").scrollTop = row ? row.offsetTop - byId("shown").clientHeight / 2 : 0;
}

function show(entry) {
  current = entry;
  byId("chosen").textContent = entries.label[entry] ?? "";
  const contains = entries.contains[entry] && `It holds ${entries.contains[entry]}.`;
  const unplaced = entries.verdict[entry] != null && entries.x[entry] == null && "It is not on the map.";
  const facts = entry == null ? [] : [[texts.verdict[entries.verdict[entry]], texts.remark[entries.remark[entry]]].join(" ").trim(), strata[entries.stratum[entry]].sentence, contains, unplaced];
  byId("facts").replaceChildren(...facts.filter(Boolean).map((fact) => element("p", fact.length > 400 ? `${fact.slice(0, 400)}…` : fact)));
  markMap(entry);
  markTable(entry);
}

const { select } = searchBox({ labels: entries.label, others: entries.contains, tag, show, listsAll: false });
byId("zoom").addEventListener("click", () => {
  zoomed = !zoomed;
  markMap(current);
});

// The PSU under the pointer: the one whose area it is in, or else the nearest within reach.
function pointedAt(event, candidates) {
  const shape = [...shapes].indexOf(event.target);
  const among = shape < 0 ? candidates : candidates.filter((entry) => entries.shape[entry] === shape);
  const frame = frameOf(event.currentTarget).getBoundingClientRect();
  const distance = (entry) => Math.hypot(frame.x + entries.x[entry] * frame.width - event.clientX, frame.y + entries.y[entry] * frame.height - event.clientY);
  const nearest = among.reduce((best, entry) => (distance(entry) < distance(best) ? entry : best), among[0]);
  return shape >= 0 || distance(nearest) <= NEAR ? nearest : undefined;
}

const tip = document.body.appendChild(element("div", "", { id: "tip", hidden: "" }));
for (const svg of document.querySelectorAll("#finder .picture svg, [data-psus] svg")) {
  const candidates = svg.closest("figure").dataset.psus?.split(" ").map(Number) ?? psus;
  svg.addEventListener("pointermove", (event) => {
    const entry = pointedAt(event, candidates);
    tip.hidden = entry === undefined;
    svg.classList.toggle("pointing", !tip.hidden);
    if (tip.hidden) return;
    tip.replaceChildren(element("b", entries.label[entry]), element("div", tag(entry)));
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - 270))}px`;
    tip.style.top = `${event.clientY + 16}px`;
  });
  svg.addEventListener("pointerleave", () => (tip.hidden = true));
  svg.addEventListener("click", (event) => {
    const entry = pointedAt(event, candidates);
    if (entry === undefined) return;
    tip.hidden = true;
    select(entry);
    byId("answer").scrollIntoView({ block: finder.contains(svg) ? "nearest" : "start" });
  });
}
