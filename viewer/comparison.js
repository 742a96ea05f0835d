// Two runs side by side, and how their zones differ.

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
  if (!table.rowCount || !["unclear", "waiting", "unchanged"].includes(table.key)) return tableView(table, search);
  const view = element("details", {},
    element("summary", {}, `${table.title} (${countText(table.rowCount)})`),
    tableView({...table, title: ""}, search));
  search.addEventListener("input", () => (view.open ||= Boolean(search.value)));
  return view;
}

function comparisonView(diff) {
  return [
    element("p.title", {}, diff.summary),
    diff.hasLosses && element("p.left-out", {}, "Some events were lost in recording, and are not compared."),
    diff.warnings.items.map((text) => element("p.left-out", {}, text)),
    runsView(data.runs),
    searchableViews([...diff.tableKeys, "changed_shaders"].map((key) => data.tables[key]), changesView),
  ];
}
