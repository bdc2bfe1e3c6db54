// A search box over a list of entries, and the links that lead to one. What is highlighted is always what is shown.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(document.querySelector("script[type='application/json']").textContent);
const MOST_LISTED = 200;

function element(tag, text = "", attributes = {}) {
  const node = document.createElement(tag);
  node.textContent = text;
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

const wordsOf = (text) => (text ?? "").normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const spaced = (text) => ` ${wordsOf(text).join(" ")} `;
const count = (number) => number.toLocaleString("en-US");

// `show(entry, ...more)` draws an entry, or nothing for null. With `listsAll`, an empty box lists every entry.
function searchBox({ labels, others, tag, show, listsAll }) {
  const [input, list] = [byId("search"), byId("matches")];
  const own = labels.map(spaced);
  const all = own.map((label, entry) => label + spaced(others[entry]));
  let matches = [];
  let active = -1;
  let origin = null;

  function matching(words) {
    const phrase = ` ${words.join(" ")} `;
    const wordScore = (entry, word) => 2 * all[entry].includes(` ${word} `) + 2 * all[entry].includes(` ${word}`) + own[entry].includes(word);
    const score = (entry) => words.reduce((sum, word) => sum + wordScore(entry, word), 9 * (own[entry] === phrase) + own[entry].includes(phrase));
    return all
      .flatMap((text, entry) => (words.every((word) => text.includes(word)) ? [[entry, words.length && score(entry)]] : []))
      .sort((a, b) => b[1] - a[1])
      .map(([entry]) => entry);
  }

  function fill(most) {
    const options = document.createDocumentFragment();
    matches.slice(0, most).forEach((entry, place) => {
      const option = element("li", labels[entry], { role: "option", id: `match-${place}`, "data-place": place });
      option.append(" ", element("span", tag(entry)));
      options.append(option);
    });
    list.replaceChildren(options);
    input.setAttribute("aria-expanded", matches.length > 0);
    byId("all").hidden = matches.length <= most;
    const cut = matches.length > most ? ` The first ${count(most)} are listed: type more, or` : "";
    const noun = !input.value.trim() ? "in all" : matches.length === 1 ? "match" : "matches";
    byId("status").textContent = `${count(matches.length)} ${noun}.${cut}`;
  }

  function highlight(place) {
    if (place >= list.children.length) fill(place + MOST_LISTED);
    list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    const option = list.children[(active = place)];
    option.setAttribute("aria-selected", true);
    input.setAttribute("aria-activedescendant", option.id);
    list.scrollTop = Math.min(option.offsetTop, Math.max(list.scrollTop, option.offsetTop + option.offsetHeight - list.clientHeight));
  }

  function choose(place, ...more) {
    highlight(place);
    show(matches[place], ...more);
  }

  function search() {
    const words = wordsOf(input.value);
    const blank = !input.value.trim();
    matches = words.length || (blank && listsAll) ? matching(words) : [];
    fill(MOST_LISTED);
    if (matches.length) return choose(0);
    const unknown = words.filter((word) => !all.some((text) => text.includes(word)));
    const reason = unknown.length ? `No name here has “${unknown.join("” or “")}”.` : "No name has all of these words.";
    byId("status").textContent = blank ? "" : `Nothing matches. ${reason}`;
    input.removeAttribute("aria-activedescendant");
    show(null);
  }

  function select(entry, ...more) {
    input.value = labels[entry];
    matches = [entry];
    fill(1);
    byId("status").textContent = "";
    choose(0, ...more);
  }

  function relist(most = Math.max(MOST_LISTED, list.children.length)) {
    if (!matches.length) return;
    fill(most);
    highlight(active);
  }

  function follow() {
    const [entry, ...more] = location.hash.match(/^#show-([\d-]+)$/)?.[1].split("-").map(Number) ?? [];
    byId("back").hidden = !origin || entry === undefined;
    if (!(entry in labels)) return false;
    select(entry, ...more);
    byId("answer").scrollIntoView();
    byId("chosen").focus({ preventScroll: true });
    return true;
  }

  function goBack() {
    byId("back").hidden = true;
    origin?.scrollIntoView({ block: "center" });
    origin?.focus();
    origin = null;
  }

  input.addEventListener("input", search);
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 5, PageUp: -5 }[event.key];
    if (!matches.length || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) return choose(Math.max(0, Math.min(matches.length - 1, active + step)));
    byId("answer").scrollIntoView();
    byId("chosen").focus({ preventScroll: true });
  });
  list.addEventListener("click", (event) => {
    const option = event.target.closest("li");
    if (option) choose(Number(option.dataset.place));
  });
  byId("all").addEventListener("click", () => {
    relist(matches.length);
    input.focus();
  });
  byId("back").addEventListener("click", () => {
    history.replaceState(null, "", "#");
    goBack();
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#show-"]');
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (!link.closest("#shown, #facts")) origin = link;
    history.pushState(null, "", link.hash);
    follow();
  });
  addEventListener("popstate", () => follow() || (location.hash.match(/^#(section|warnings)/) ? (origin = null) : goBack()));
  if (!follow()) search();
  return { select, relist };
}
