// The result's rows, and the small pieces that every view is made of.

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
const { rows, columns } = content;
// A row is known by its number in the whole result, of which the page may hold only a part.
const placeOf = new Map(rows.number.map((number, place) => [number, place]));
const LONGEST_SHOWN = 300; // characters of a cell, until the rest is asked for
const PAGE = 20;

const grouped = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;

// Strings given to append() become text nodes, so no cell is ever read as markup.
function element(tag, children = [], properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of [children].flat()) node.append(child);
  return node;
}

const muted = (text) => element("div", text, { className: "muted" });
const isolated = (text) => element("bdi", text);
const headingOf = (column) => column.headings.map((name) => element("div", isolated(name)));
const tableRow = (tag, cells) =>
  element(
    "tr",
    cells.map((cell) => element(tag, cell)),
  );

// The second click of a double click would land on whatever the first one brought into view.
function onClick(node, action) {
  node.addEventListener("click", (event) => event.detail > 1 || action());
  return node;
}

function button(text, action, isPressed = null) {
  const node = element("button", text);
  if (isPressed !== null) node.setAttribute("aria-pressed", isPressed);
  return onClick(node, action);
}

function fillTable(id, header, lines) {
  byId(id).replaceChildren(tableRow("th", header), ...lines.map((cells) => tableRow("td", cells)));
}

// Show the first `view.shown` items, and a button for more.
function fillList(id, items, draw, view, redraw) {
  const more = button(`Show more (${grouped(items.length - view.shown)} left)`, () => {
    view.shown += PAGE;
    redraw();
  });
  byId(id).replaceChildren(...items.slice(0, view.shown).map(draw));
  if (items.length > view.shown) byId(id).append(element("p", more));
}

function amount(value, largest) {
  if (value === null) return "";
  const bar = element("i");
  bar.style.width = `${(50 * Math.abs(value)) / (largest || 1)}%`;
  const number = element("span", (value < 0 ? "−" : "+") + Math.abs(value).toFixed(2));
  return element("div", [number, bar], { className: value < 0 ? "amount against" : "amount" });
}

// Words keep their signs and inner marks, so that A+ is not A-. Unspaced scripts go by characters.
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}";
const WORD = new RegExp(`([${UNSPACED}]|[^\\s${UNSPACED}]+)`, "u");
const plainWord = (word) => word.toLowerCase().replace(/^[("'[]+|[)"'\],.;:]+$/g, "");
const wordsOf = (text) =>
  text
    .split(WORD)
    .filter((_, n) => n % 2)
    .map(plainWord);

// Mark the words that the other text lacks, or else those that stand elsewhere in it.
function marked(text, other) {
  const theirs = wordsOf(other);
  const known = new Set(theirs);
  const isReordered = wordsOf(text).sort().join(" ") === [...theirs].sort().join(" ");
  const differs = (word, at) => (isReordered ? word !== theirs[at] : word && !known.has(word));
  return text.split(WORD).map((part, n) => {
    const isMarked = n % 2 && differs(plainWord(part), (n - 1) / 2);
    return isMarked ? element("mark", part) : part;
  });
}

// A filler such as n/a is no value, so it differs from nothing.
function cellView(text, other, fillers) {
  const node = element("div", [], { className: "cell", dir: "auto" });
  const isCompared = other && ![text, other].some((each) => fillers.includes(each));
  const show = (part) => {
    const pieces = isCompared && text !== other ? marked(part, other) : [part];
    node.replaceChildren(element("span", pieces));
  };
  const isLong = text.length > LONGEST_SHOWN;
  show(isLong ? text.slice(0, LONGEST_SHOWN).replace(/\s\S{0,30}$/, "") : text);
  if (isLong)
    node.append(
      "… ",
      button("Show all", () => show(text)),
    );
  node.classList.toggle("muted", fillers.includes(text));
  return node;
}

// The columns that decided come first, and those that were not compared last.
function rankOf(column) {
  const rank = content.deciding.indexOf(column.field);
  return rank >= 0 ? rank : content.deciding.length + (column.field === null);
}
columns.sort((one, other) => rankOf(one) - rankOf(other));

const clusters = new Map(); // from a cluster's id to the places of its rows
rows.cluster.forEach((id, place) => {
  if (!clusters.has(id)) clusters.set(id, []);
  clusters.get(id).push(place);
});
