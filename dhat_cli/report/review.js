// One pair at a time: the doubtful pairs, or the random sample of the matches.

const fields = new Map(content.fields);
const queues = {
  doubtful: { pairs: content.doubtful, position: null },
  sample: { pairs: content.sample, position: null },
};
let queue = null; // the one in view

function firstOpen(pairs) {
  const at = pairs.findIndex((pair) => answerOf(...pair.rows) === null);
  return at < 0 ? pairs.length : at;
}

// Only an unbroken run from the start is random: answers given elsewhere were picked for a reason.
function precisionText() {
  const run = content.sample
    .slice(0, firstOpen(content.sample))
    .map((pair) => answerOf(...pair.rows));
  const right = run.filter((value) => value === SAME).length;
  const checked = right + run.filter((value) => value === DIFFERENT).length;
  if (!checked) return "";
  const share = right / checked;
  const text = `Precision ${percent(share)}: ${right} of ${checked} checked at random were right`;
  if (checked === content.counts.matches) return `${text}, and there are no others.`;
  // Wilson's interval, which also holds when all the answers are alike.
  const z2 = 1.96 ** 2;
  const middle = (right + z2 / 2) / (checked + z2);
  const margin = Math.sqrt(z2 * (checked * share * (1 - share) + z2 / 4)) / (checked + z2);
  return `${text} (95% interval: ${percent(middle - margin)} to ${percent(middle + margin)}).`;
}

// Say why, where the decision is not what the score alone suggests.
function verdictOf(pair) {
  const places = pair.rows.map((number) => placeOf.get(number));
  const isMatched = rows.cluster[places[0]] === rows.cluster[places[1]];
  const isAlike = pair.score > (content.threshold ?? 0.5);
  const start = `Score ${pair.score.toFixed(3)}: ${isMatched ? "matched" : "not matched"}`;
  if (inFolder.has(keyOf(...pair.rows))) return [`${start}, by your label.`];
  if (isMatched) return [isAlike ? `${start}.` : `${start}, because other rows link the two.`];
  if (!isAlike) return [`${start}, because a match needs more than ${content.threshold ?? 0.5}.`];
  const ties = places.flatMap((place) => {
    const mates = clusters.get(rows.cluster[place]).filter((mate) => mate !== place);
    const names =
      mates
        .slice(0, 3)
        .map((mate) => rows.name[mate])
        .join(", ") + (mates.length > 3 ? ", …" : "");
    return mates.length
      ? [" ", isolated(rows.name[place]), " is already with ", isolated(names), "."]
      : [];
  });
  const reason = ties.length
    ? "the rest of their clusters do not fit together"
    : "another row fits as well";
  return [`${start}, because ${reason}.`, ...ties];
}

function pairRows(pair, withEvidence) {
  const weightOf = ([, left, right, evidence]) => (left && right ? 1 : 0) + Math.abs(evidence ?? 0);
  const lines = pair.lines.filter(([, left, right]) => left || right);
  lines.sort((one, other) => weightOf(other) - weightOf(one));
  const largest = Math.max(...lines.map(([, , , evidence]) => Math.abs(evidence)));
  return lines.map(([name, left, right, evidence, remark]) => {
    const field = fields.get(name) ?? { headings: [name], fillers: [] };
    const said = withEvidence ? [amount(evidence, largest), muted(remark)] : "";
    const cells = [cellView(left, right, field.fillers), cellView(right, left, field.fillers)];
    return [element("b", headingOf(field)), ...cells, said];
  });
}

function showReview() {
  const { pairs } = queue;
  const isSample = queue === queues.sample;
  queue.position ??= firstOpen(pairs);
  const pair = pairs[queue.position];
  byId("purpose").textContent = isSample
    ? precisionText() ||
      "Matches drawn at random. Answer them in order to measure how many are right."
    : "The decisions that were close, the closest first.";
  for (const [id, value] of [
    ["same", SAME],
    ["different", DIFFERENT],
    ["unsure", UNSURE],
  ]) {
    byId(id).disabled = !pair;
    byId(id).setAttribute("aria-pressed", Boolean(pair) && answerOf(...pair.rows) === value);
  }
  byId("back").disabled = queue.position === 0;
  byId("next").disabled = byId("pair").hidden = !pair;
  // A score would sway the answers that are meant to test it.
  byId("unit").hidden = !pair || isSample;
  if (!pair) {
    const answered = pairs.filter((each) => answerOf(...each.rows) !== null).length;
    byId("place").textContent = pairs.length ? "Finished" : "";
    byId("verdict").textContent = pairs.length
      ? `You have answered ${answered} of ${counted(pairs.length, "pair")}. Save labels.csv to apply them.`
      : isSample
        ? "There are no matches."
        : "No decision was close.";
    return;
  }
  byId("place").textContent = `Pair ${queue.position + 1} of ${pairs.length}`;
  byId("verdict").replaceChildren(...(isSample ? [] : verdictOf(pair)));
  const names = pair.rows.map((number) => isolated(rows.name[placeOf.get(number)]));
  fillTable("pair", ["", ...names, isSample ? "" : "Evidence"], pairRows(pair, !isSample));
}

function move(step) {
  queue.position = Math.min(Math.max(queue.position + step, 0), queue.pairs.length);
  showReview();
  scrollTo(0, Math.min(scrollY, byId("review-view").offsetTop));
}

function answerPair(value) {
  const pair = queue.pairs[queue.position];
  if (!pair) return;
  setAnswers([[...pair.rows, value]]);
  move(1);
}
