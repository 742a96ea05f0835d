// Two runs side by side, and how their zones differ.

// A column for each run, and a row for each figure that either has.
function runsView({columns, rows}) {
  const isKnown = (cell) => !["", "-"].includes(cell);
  const node = element("table.runs", {},
    element("thead", {}, element("tr", {}, element("td"),
      ["Base", "New"].map((side) => element("th", {scope: "col"}, side)))),
    element("tbody", {}, columns.map(({heading}, i) => rows.some((row) => isKnown(row[i])) &&
      element("tr", {}, element("th", {scope: "row"}, heading),
        rows.map((row) => element("td", {}, nameView(cellText(row[i]))))))));
  node.dataset.table = "runs";
  return node;
}

function changesView(table, wanted) {
  if (!table.rowCount || !["unclear", "waiting", "unchanged"].includes(table.key)) return tableView(table, {wanted});
  return element("details", {open: Boolean(wanted)},
    element("summary", {}, `${table.title} (${countText(table.rowCount)})`), tableView({...table, title: ""}, {wanted}));
}

function comparisonPane() {
  const {diff, summary: {runs}} = data, changes = element("div"), filter = filterBox(fill);
  function fill() {
    changes.replaceChildren(...flatten([...diff.tableKeys, "changed_shaders"]
      .map((key) => changesView(data.tables[key], filter.value))));
  }
  fill();
  return element("div", {},
    element(`section.${diff.tone}`, {id: "diff"},
      element("p.title", {}, diff.summary),
      diff.hasLosses && element("p.left-out", {}, "Some events were lost in recording, and are not compared."),
      diff.warnings.items.map((text) => element("p.left-out", {}, text)),
      element("p.soft", {}, `All else on this page is of the new run, ${cellOf(runs, runs.rows.at(-1), "file")}.`)),
    element("div.columns", {}, element("div.wide", {}, element("div.tools", {}, filter), changes),
      runsView(runs)));
}
