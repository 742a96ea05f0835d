// Two runs side by side, and how their zones differ.

// It is green only if there was something to compare, and both runs came to their end.
function comparisonOutcome({summary, baseEndings, hasLosses}) {
  const count = (key) => data.tables[key].rowCount;
  const common = count("slower") + count("faster") + count("unclear") + count("unchanged");
  const unfinished = "What it left unfinished is not compared. Of the rest, " +
    `${countText(count("slower"))} of ${counted(common, "zone")} got slower.`;
  const nothing = "The two runs have no zone in common.";
  if (data.endings.count)
    return {tone: "bad", title: "The new run did not end cleanly", reason: common ? unfinished : nothing};
  if (!common) return {tone: "warn", title: "Nothing was compared", reason: nothing};
  if (count("slower")) return {tone: "bad", title: summary};
  if (baseEndings.count)
    return {tone: "warn", title: "The base run did not end cleanly", reason: unfinished};
  return {tone: hasLosses || count("unclear") ? "warn" : "good", title: summary};
}

// A column for each run, and a row for each figure that either has.
function runsView({columns, rows}) {
  const isKnown = (cell) => !["", "-"].includes(cell);
  const view = element("table.runs", {},
    element("thead", {}, element("tr", {}, element("td"),
      ["Base", "New"].map((side) => element("th", {scope: "col"}, side)))),
    element("tbody", {}, columns.map(({heading}, i) => rows.some((row) => isKnown(row[i])) &&
      element("tr", {}, element("th", {scope: "row"}, heading),
        rows.map((row) => element("td", {}, nameView(cellText(row[i]))))))));
  view.dataset.table = "runs";
  return view;
}

function changesView(table, search) {
  if (!table.rowCount || !["unclear", "unchanged"].includes(table.key)) return tableView(table, search);
  const view = element("details", {},
    element("summary", {}, `${table.title} (${countText(table.rowCount)})`),
    tableView({...table, title: ""}, search));
  search.addEventListener("input", () => (view.open ||= Boolean(search.value)));
  return view;
}

function comparisonView(diff) {
  const {tone, title, reason} = comparisonOutcome(diff);
  return {tone, view: [
    element("p.title", {}, title),
    reason && element("p.reason", {}, reason),
    diff.hasLosses && element("p.left-out", {}, "Some events were lost in recording, and are not compared."),
    runsView(data.runs),
    searchableViews(diff.tableKeys.map((key) => data.tables[key]), changesView),
  ]};
}
