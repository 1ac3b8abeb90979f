// Which view is shown, and the keys and buttons.

const VIEWS = new Map([
  ["overview", ["overview-view", showOverview]],
  ["doubtful", ["review-view", showReview]],
  ["sample", ["review-view", showReview]],
  ["clusters", ["clusters-view", showClusters]],
  ["answers", ["answers-view", showAnswers]],
  ["details", ["details-view", () => {}]],
]);
// Each action has a button's id and a key. Those of the review work only while it is in view.
const ACTIONS = [
  ["same", "KeyS", () => queue && answerPair(SAME)],
  ["different", "KeyD", () => queue && answerPair(DIFFERENT)],
  ["unsure", "KeyU", () => queue && answerPair(UNSURE)],
  ["back", "ArrowLeft", () => queue && move(-1)],
  ["next", "ArrowRight", () => queue && move(1)],
  ["save", "KeyW", saveAnswers],
  ["undo", null, undo],
];

function show() {
  const name = VIEWS.has(location.hash.slice(1)) ? location.hash.slice(1) : "overview";
  const [id, draw] = VIEWS.get(name);
  for (const view of document.querySelectorAll("main > section")) view.hidden = view.id !== id;
  for (const link of document.querySelectorAll("nav a"))
    link.setAttribute("aria-current", link.hash === `#${name}`);
  queue = queues[name] ?? null;
  draw();
  showStatus();
}

// A Latin letter counts wherever the layout puts it. On other layouts the key's place counts.
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input, select")) return;
  const pressed = /^[a-z]$/i.test(event.key) ? `Key${event.key.toUpperCase()}` : event.code;
  ACTIONS.find(([, key]) => key === pressed)?.[2]();
}

for (const [id, , action] of ACTIONS) onClick(byId(id), action);
for (const id of ["search", "order"]) {
  byId(id).addEventListener("input", () => {
    listClusters();
    showClusters();
  });
}
addEventListener("keydown", onKey);
addEventListener("hashchange", show);
addEventListener("answered", show);
addEventListener("storage", () => {
  readAnswers();
  show();
});
addEventListener("beforeunload", (event) => isKept || kept.isSaved || event.preventDefault());

document.title = byId("title").textContent = `dhat: ${content.title}`;
readAnswers();
fillOverview();
fillDetails();
listClusters();
show();
