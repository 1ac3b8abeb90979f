// The first screen, and the details behind it.

function fillOverview() {
  const { rows: all, clusters: left, several, largest, links, sure } = content.counts;
  const verb = all - left === 1 ? "is a duplicate" : "are duplicates";
  byId("found").textContent = `${grouped(all - left)} of ${counted(all, "row")} ${verb}.`;
  byId("left-over").textContent = several
    ? `A merge leaves ${counted(left, "row")}. The rows of one thing make a cluster: ` +
      `${grouped(several)} ${several === 1 ? "has" : "have"} several rows, and the largest has ${grouped(largest)}.`
    : "A merge would change nothing.";
  const split = content.isProbability
    ? `: ${grouped(sure)} sure (at least ${percent(content.sureScore)} likely, by dhat's own estimate) ` +
      `and ${grouped(links - sure)} doubtful.`
    : ". Their scores are shares of a vote, which do not say how sure a match is.";
  byId("trust").textContent = links
    ? counted(links, "matched pair") + split
    : "No pair was matched.";
  const names = content.deciding.map((name) =>
    isolated(fields.get(name)?.headings.join(" / ") ?? name),
  );
  if (links && names.length) {
    byId("deciding").append(
      "Decided mostly by: ",
      ...names.flatMap((name) => [", ", name]).slice(1),
      ".",
    );
  }
  byId("merge").textContent = content.commands.merge;
  byId("unit").textContent = content.isProbability
    ? "Evidence with a plus speaks for a match, and with a minus against it. Each +0.7 doubles the odds."
    : "Evidence is the column's share of the vote for a match.";
}

function showOverview() {
  const offer = [
    "To measure it, check a ",
    element("a", "random sample", { href: "#sample" }),
    ".",
  ];
  const text = precisionText();
  document
    .querySelector(".precision")
    .replaceChildren(...(text || !content.sample.length ? [text] : offer));
}

function fillChart(id, bars, withCounts) {
  const tallest = Math.log1p(Math.max(1, ...bars.map(([, count]) => count)));
  for (const [label, count] of bars) {
    const bar = element("i");
    bar.style.height = `${(85 * Math.log1p(count)) / tallest}%`;
    const parts = [element("small", withCounts ? grouped(count) : ""), bar, element("span", label)];
    byId(id).append(element("div", parts, { title: grouped(count) }));
  }
}

function fillDetails() {
  fillTable(
    "profile",
    content.profile[0],
    content.profile.slice(1).map((cells) => cells.map(isolated)),
  );
  fillChart("sizes", content.sizes, true);
  fillChart(
    "histogram",
    content.histogram.map((count, n) => [n % 4 ? "" : `${n / 20}`, count]),
  );
  if (content.threshold !== null) {
    const line = byId("histogram").appendChild(element("b"));
    line.style.left = `${100 * content.threshold}%`;
  }
  const weights = content.weights.map(([name, own]) => [name, own.matches, own["near misses"]]);
  const strength = ([, ...values]) => Math.max(...values.map(Math.abs));
  weights.sort((one, other) => strength(other) - strength(one));
  const lines = weights.map(([name, ...values]) => [
    headingOf(fields.get(name) ?? { headings: [name] }),
    ...values.map((value) => amount(value, strength(weights[0]))),
  ]);
  fillTable("weights", ["Column", "In matches", "In near misses"], lines);
}
