// The user's answers about pairs: keeping them, checking them against each other, and saving them.

const [SAME, DIFFERENT, UNSURE] = [1, 0, "unsure"]; // null is no answer
const ANSWER_NAMES = new Map([
  [SAME, "Same"],
  [DIFFERENT, "Different"],
  [UNSURE, "Unsure"],
]);
const STORE = `dhat-answers-${content.identity}`;
const keyOf = (one, other) => `${Math.min(one, other)} ${Math.max(one, other)}`;
const inFolder = new Map(content.labels.map(([one, other, value]) => [keyOf(one, other), value]));

let kept = { answers: {}, isSaved: true }; // as the browser stores it
let isKept = true; // false where the browser refuses to store anything
let answers = new Map(); // the folder's labels, and over them the kept answers
let contradictions = [];
const undoable = [];
const answersView = { shown: PAGE };

// An answer carries its line of labels.csv, since a later page may not hold its rows.
function newAnswer(one, other, value) {
  const pair = [Math.min(one, other), Math.max(one, other)];
  const places = pair.map((number) => placeOf.get(number));
  const isAcross = rows.file && rows.file[places[0]] !== rows.file[places[1]];
  const both = (column) => places.map((place) => column[place]);
  const ids = both(isAcross ? rows.idCell : rows.nameCell);
  return { pair, value, names: both(rows.name), ids, keys: both(rows.key) };
}

function readAnswers() {
  try {
    if (isKept) kept = JSON.parse(localStorage.getItem(STORE)) ?? kept;
  } catch {
    isKept = false;
  }
  answers = new Map(content.labels.map((label) => [keyOf(...label), newAnswer(...label)]));
  for (const [key, answer] of Object.entries(kept.answers)) {
    // If the folder's label has changed since the answer was given, the folder's is the newer.
    if (answer.over !== (inFolder.get(key) ?? null)) continue;
    answers.delete(key);
    if (answer.value !== null) answers.set(key, answer);
  }
  contradictions = findContradictions();
}

function keep(change) {
  readAnswers(); // another tab may have added some
  change();
  try {
    localStorage.setItem(STORE, JSON.stringify(kept));
  } catch {
    isKept = false;
  }
  readAnswers();
  dispatchEvent(new Event("answered"));
}

// Each change is two row numbers and a value. Undo takes back all the changes of one call.
function setAnswers(changes, isUndo = false) {
  keep(() => {
    const before = [];
    for (const [one, other, value] of changes) {
      const key = keyOf(one, other);
      const answer = kept.answers[key] ?? newAnswer(one, other, value);
      before.push([one, other, answerOf(one, other)]);
      kept.answers[key] = { ...answer, value, over: inFolder.get(key) ?? null };
    }
    if (!isUndo) undoable.push(before);
    kept.isSaved = false;
  });
}

const answerOf = (one, other) => answers.get(keyOf(one, other))?.value ?? null;
const undo = () => undoable.length && setAnswers(undoable.pop(), true);
const withValue = (value) => [...answers.values()].filter((answer) => answer.value === value);
const isWithdrawn = () =>
  [...inFolder.keys()].some((key) => [undefined, UNSURE].includes(answers.get(key)?.value));

// Each contradiction is an answer "different", then the chain of "same" that links its two rows.
function findContradictions() {
  const links = new Map();
  for (const answer of withValue(SAME)) {
    for (const row of answer.pair) {
      if (!links.has(row)) links.set(row, []);
      links.get(row).push(answer);
    }
  }
  const reach = (start) => {
    const reachedBy = new Map([[start, null]]);
    for (const row of reachedBy.keys()) {
      for (const link of links.get(row)) {
        for (const next of link.pair) if (!reachedBy.has(next)) reachedBy.set(next, link);
      }
    }
    return reachedBy;
  };
  const groupOf = new Map();
  for (const start of links.keys()) {
    if (!groupOf.has(start)) for (const row of reach(start).keys()) groupOf.set(row, start);
  }
  const isLinked = ({ pair }) =>
    groupOf.has(pair[0]) && groupOf.get(pair[0]) === groupOf.get(pair[1]);
  return withValue(DIFFERENT)
    .filter(isLinked)
    .slice(0, PAGE)
    .map((denial) => {
      const [reachedBy, chain] = [reach(denial.pair[0]), [denial]];
      for (let row = denial.pair[1]; reachedBy.get(row);) {
        chain.push(reachedBy.get(row));
        row = chain.at(-1).pair.find((end) => end !== row);
      }
      return chain;
    });
}

// An unsure answer is a line with a blank `match`, which dhat skips.
function saveAnswers() {
  keep(() => (kept.isSaved = true));
  const lines = [...answers.values()].map(({ ids, value, keys }) =>
    [...ids, value === UNSURE ? "" : value, ...keys].join(","),
  );
  const file = new Blob([[content.labelsHeader, ...lines, ""].join("\n")], { type: "text/csv" });
  element("a", [], { href: URL.createObjectURL(file), download: "labels.csv" }).click();
}

function answerView({ pair, names, value }) {
  const sides = pair.map((number, side) => {
    const cells = columns.map((column) => column.cells[placeOf.get(number)]).filter(Boolean);
    const texts = cells.slice(0, 5).flatMap((cell) => [" · ", isolated(cell.slice(0, 80))]);
    return element("div", [element("b", isolated(names[side])), ...texts]);
  });
  const choose = (chosen) => () => setAnswers([[...pair, chosen]]);
  const choices = [...ANSWER_NAMES].map(([each, name]) =>
    button(name, choose(each), each === value),
  );
  const controls = element("div", [...choices, button("Withdraw", choose(null))], {
    className: "controls",
  });
  return element("div", [...sides, controls], { className: "answer" });
}

function showAnswers() {
  const warnings = contradictions.flatMap((chain) => {
    const [one, other] = chain[0].names.map(isolated);
    const text = ["You said that ", one, " and ", other, " differ, but other answers link them. "];
    const warning = element("p", [...text, "Change one of these:"], { className: "warning" });
    return [warning, ...chain.map(answerView)];
  });
  const heading = element("h2", `${counted(answers.size, "answer")}, the latest first`);
  byId("contradictions").replaceChildren(...warnings, heading);
  fillList("answer-list", [...answers.values()].reverse(), answerView, answersView, showAnswers);
}

function showStatus() {
  const isNew = Object.keys(kept.answers).length > 0;
  const state = !isNew ? "" : kept.isSaved ? ", saved" : ", not yet saved";
  const parts = [`${counted(answers.size, "answer")}${state}. `];
  const warn = (text) => parts.push(element("a", text, { href: "#answers", className: "warning" }));
  if (contradictions.length) warn("Some contradict each other. ");
  if (!isKept) warn("This browser cannot keep them, so save before you leave.");
  byId("status").replaceChildren(...parts);
  byId("undo").disabled = !undoable.length;
  for (const node of document.querySelectorAll(".apply")) {
    node.textContent = isWithdrawn() ? content.commands.afresh : content.commands.apply;
  }
}
