// Sortable tables. A cell is its text, or its text and the number to sort it by.
const FIRST_ROWS = 15, MORE_ROWS = 500; // a browser takes seconds to lay out thousands
const GAUGED_COLUMNS = ["total_ns", "wait_total_ns", "self_share", "duration_ns", "gpu_ns"];
const PROSE_COLUMNS = ["meaning", "detail"];

const cellText = (cell) => (Array.isArray(cell) ? cell[0] : cell);
const cellNumber = (cell) => (Array.isArray(cell) ? cell[1] : -Infinity);

function cellOf(table, row, key) {
  return row[table.columns.findIndex((column) => column.key === key)];
}

function sortedRows(rows, index, isText, sign) {
  const order = isText
    ? new Intl.Collator("en", {numeric: true}).compare
    : (a, b) => Math.sign(cellNumber(a) - cellNumber(b)) || 0;
  return [...rows].sort((a, b) => sign * order(a[index], b[index]));
}

function cellElement(cell, column, largest) {
  const text = column.key === "detail" ? cell.replace(/^\/.*\/(?=[^/]+:\d+$)/, "") : cellText(cell);
  const node = !column.isText ? element("td", {}, text) : element("td.text", {},
    PROSE_COLUMNS.includes(column.key) ? element("span.prose", {}, text) : nameView(text));
  node.dataset.key = column.key;
  if (GAUGED_COLUMNS.includes(column.key) && largest > 0) {
    node.classList.add("gauge");
    node.style.setProperty("--share", `${Math.max(0, (100 * cellNumber(cell)) / largest)}%`);
  }
  return node;
}

// `search`, if given, is an input whose text a row must hold.
function tableView(table, search) {
  if (!table.rowCount) return null;
  const largest = table.columns.map((_, i) =>
    table.rows.reduce((most, row) => Math.max(most, cellNumber(row[i])), 0));
  const body = element("tbody"), more = element("button.more");
  const none = element("p.soft.no-match", {}, "No row matches.");
  let {rows} = table;

  function fill(count = FIRST_ROWS) {
    const wanted = search?.value.toLowerCase();
    const found = !wanted ? rows : rows.filter((row) =>
      row.some((cell, i) => table.columns[i].isText && cell.toLowerCase().includes(wanted)));
    body.replaceChildren(...found.slice(0, count).map((row) =>
      element("tr", {}, row.map((cell, i) => cellElement(cell, table.columns[i], largest[i])))));
    const hiddenCount = found.length - count;
    none.hidden = !wanted || found.length > 0;
    more.hidden = found.length <= FIRST_ROWS;
    more.textContent = hiddenCount <= 0 ? "Show fewer"
      : `Show ${hiddenCount > MORE_ROWS ? `${MORE_ROWS} more of` : "all"} ${countText(found.length)}`;
    more.onclick = () => fill(hiddenCount <= 0 ? FIRST_ROWS : count + MORE_ROWS);
  }

  function sortBy(index) {
    const {isText} = table.columns[index], was = headings[index].ariaSort;
    const rises = was ? was === "descending" : isText;
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[index].ariaSort = rises ? "ascending" : "descending";
    rows = sortedRows(table.rows, index, isText, rises ? 1 : -1);
    fill(Math.max(body.children.length, FIRST_ROWS));
  }

  const headings = table.columns.map((column, i) =>
    element(column.isText ? "th.text" : "th", {scope: "col"},
      column.heading && element("button", {onclick: () => sortBy(i)}, column.heading)));
  const missing = table.rowCount - table.rows.length;
  const view = element("div.table", {},
    table.title && element("h3", {}, table.title),
    element("div.scroll", {},
      element("table", {}, element("thead", {}, element("tr", {}, headings)), body)),
    none, more,
    missing && leftOut(`the last ${countText(missing)} of ${counted(table.rowCount, "row")}. `,
                       "Sorting and search do not see them; --name brings them back."));
  view.dataset.table = table.key;
  search?.addEventListener("input", () => fill());
  fill();
  return view;
}

// Tables under one search box.
function searchableViews(tables, viewOf = tableView) {
  const search = element("input", {type: "search", placeholder: "Find a name", ariaLabel: "Find a name"});
  return tables.some((table) => table.rowCount) && [
    element("div.tools", {}, element("span.soft", {}, "Click a heading to sort."), search),
    tables.map((table) => viewOf(table, search))];
}
