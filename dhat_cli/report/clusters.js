// Browsing and searching the clusters. Each correction becomes answers about pairs.

const MEMBERS_SHOWN = 30;
const clustersView = {
  shown: PAGE,
  listed: [],
  found: new Set(),
  opened: new Set(),
  joining: null,
};
let searchTexts = null; // by place, made at the first search

const searchForm = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const numberAt = (place) => rows.number[place];
const sizeOf = (id) => rows.clusterSize[clusters.get(id)[0]];
const surenessOf = (id) =>
  clusters.get(id).reduce((low, place) => Math.min(low, rows.confidence[place]), 1);

function listClusters() {
  const words = searchForm(byId("search").value).split(/\s+/).filter(Boolean);
  const found = new Set();
  if (words.length) {
    const textAt = (name, place) =>
      [name, ...columns.map((column) => column.cells[place])].join("\n");
    searchTexts ??= rows.name.map(textAt).map(searchForm);
    searchTexts.forEach(
      (text, place) => words.every((word) => text.includes(word)) && found.add(place),
    );
  }
  const isListed = (id) =>
    words.length ? clusters.get(id).some((place) => found.has(place)) : sizeOf(id) > 1;
  const rankOfCluster = byId("order").value === "size" ? (id) => -sizeOf(id) : surenessOf;
  const ranked = [...clusters.keys()].filter(isListed).map((id) => [rankOfCluster(id), id]);
  const listed = ranked.sort(([one], [other]) => one - other).map(([, id]) => id);
  Object.assign(clustersView, { shown: PAGE, listed, found });

  const what = words.length ? `${counted(found.size, "row")} found, in ` : "With several rows: ";
  const part =
    ` This page holds ${grouped(rows.number.length)} of ${counted(content.counts.rows, "row")}: ` +
    "the largest and the most doubtful clusters. The others are in clusters.csv.";
  const isWhole = rows.number.length === content.counts.rows;
  byId("listed").textContent = `${what}${counted(listed.length, "cluster")}.${isWhole ? "" : part}`;
}

const answerAt = (one, other) => answerOf(numberAt(one), numberAt(other));
const against = (place, others, value) =>
  others
    .filter((other) => other !== place)
    .map((other) => [numberAt(place), numberAt(other), value]);

function isTakenOut(place, members) {
  const differs = (other) => other === place || answerAt(place, other) === DIFFERENT;
  return members.length > 1 && members.every(differs);
}

// The rows that were not taken out. If every row was, the first stands for the cluster.
function remaining(id) {
  const members = clusters.get(id);
  const left = members.filter((place) => !isTakenOut(place, members));
  return left.length ? left : members.slice(0, 1);
}

function join(id) {
  const other = clustersView.joining;
  clustersView.joining = other === null ? id : null;
  if (other === null || other === id) return showClusters();
  const [first, ...rest] = [...remaining(other), ...remaining(id)];
  setAnswers(against(first, rest, SAME));
}

function joinedWith(id) {
  const ends = withValue(SAME).map(({ pair }) =>
    pair.map((number) => rows.cluster[placeOf.get(number)]),
  );
  return new Set(
    ends
      .filter((ids) => ids.includes(id))
      .flat()
      .filter((each) => each && each !== id),
  );
}

// Each cell is held against the commonest value, and that against the next unless it has a majority.
function referencesOf(column, members) {
  const counts = new Map();
  for (const cell of members.map((place) => column.cells[place])) {
    if (cell && !column.fillers.includes(cell)) counts.set(cell, (counts.get(cell) ?? 0) + 1);
  }
  const [first, second] = [...counts].sort(([, one], [, other]) => other - one);
  return (cell) =>
    !second ? "" : cell !== first[0] ? first[0] : first[1] > second[1] ? "" : second[0];
}

function clusterTable(id, shown, left) {
  const members = clusters.get(id);
  const filled = columns.filter((column) => shown.some((place) => column.cells[place]));
  const references = filled.map((column) => referencesOf(column, members));
  const lines = shown.map((place) => {
    const isOut = !left.has(place);
    const cells = filled.map(({ cells, fillers }, at) =>
      cellView(cells[place], references[at](cells[place]), fillers),
    );
    const change = () =>
      setAnswers(isOut ? against(place, [...left], null) : against(place, members, DIFFERENT));
    const action = isOut || left.size > 1 ? button(isOut ? "Put back" : "Take out", change) : "";
    const line = tableRow("td", [action, isolated(rows.name[place]), ...cells]);
    return Object.assign(line, { className: isOut ? "taken-out" : "" });
  });
  const table = element("table", [tableRow("th", ["", "id", ...filled.map(headingOf)]), ...lines]);
  return element("div", table, { className: "scrolling" });
}

function clusterView(id) {
  const { found, opened, joining } = clustersView;
  const members = [...clusters.get(id)].sort((one, other) => found.has(other) - found.has(one));
  const shown = opened.has(id) ? members : members.slice(0, MEMBERS_SHOWN);
  const [first, ...rest] = remaining(id);
  const isConfirmed = rest.every((place) => answerAt(first, place) === SAME);
  const confirm = () => setAnswers(against(first, rest, isConfirmed ? null : SAME));
  const joinText =
    joining === null ? "Join with…" : joining === id ? "Cancel join" : `Join with ${joining}`;
  const controls = [
    element("h3", `Cluster ${id}: ${counted(sizeOf(id), "row")}`),
    muted(`${percent(surenessOf(id))} sure`),
    rest.length ? button(isConfirmed ? "Confirmed" : "Confirm", confirm, isConfirmed) : "",
    button(joinText, () => join(id)),
  ];
  const parts = [
    element("div", controls, { className: "controls" }),
    clusterTable(id, shown, new Set([first, ...rest])),
  ];
  if (shown.length < members.length) {
    parts.push(
      button(`Show all ${grouped(members.length)}`, () => opened.add(id) && showClusters()),
    );
  }
  if (members.length < sizeOf(id))
    parts.push(muted(`The page holds its ${members.length} least sure rows.`));
  if (joining === id) parts.push(muted("Now find the other cluster, and press its button."));
  for (const other of joinedWith(id)) parts.push(muted(`Joined with cluster ${other}.`));
  return element("article", parts, { className: "cluster" });
}

function showClusters() {
  fillList("cluster-list", clustersView.listed, clusterView, clustersView, showClusters);
}
