// Sortable tables. A cell is its text, or its text and the number to sort it by.
const FIRST_ROWS = 40, MORE_ROWS = 500; // a browser takes seconds to lay out thousands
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

/** How the user has arranged each table, by its key. @type {Map<string, {sortKey?: string, rises?: boolean, count: number}>} */
const arrangements = new Map();

// `open`, if given, is where the cell leads.
function cellElement(cell, column, largest, open) {
  const text = column.key === "detail" ? cell.replace(/^\/.*\/(?=[^/]+:\d+$)/, "") : cellText(cell);
  const content = !column.isText ? text
    : PROSE_COLUMNS.includes(column.key) ? element("span.prose", {}, text) : nameView(text);
  const node = element(column.isText ? "td.text" : "td", {},
    open && text.length <= LONGEST_UNCUT_NAME ? element("button.link", {}, content) : content);
  node.dataset.key = column.key;
  if (GAUGED_COLUMNS.includes(column.key) && largest > 0) {
    node.classList.add("gauge");
    node.style.setProperty("--share", `${Math.max(0, (100 * cellNumber(cell)) / largest)}%`);
  }
  return node;
}

/**
 * A row must hold `wanted`, in any case. `openerOf` gives what a click on the row of that index does.
 * @param {Table} table
 * @param {{wanted?: string, openerOf?: (index: number) => (() => void) | undefined | null | false}} options
 */
function tableView(table, {wanted = "", openerOf} = {}) {
  if (!table.rowCount) return null;
  const {columns} = table, arrangement = arrangements.get(table.key) ?? {count: FIRST_ROWS};
  arrangements.set(table.key, arrangement);
  const largest = columns.map((_, i) => table.rows.reduce((most, row) => Math.max(most, cellNumber(row[i])), 0));
  const found = !wanted ? table.rows : table.rows.filter((row) =>
    row.some((cell, i) => columns[i].isText && cellText(cell).toLowerCase().includes(wanted.toLowerCase())));
  const body = element("tbody"), more = element("button.more");

  function rowElement(row) {
    const open = openerOf?.(table.rows.indexOf(row));
    return element(open ? "tr.leads" : "tr", {onclick: open || null},
      row.map((cell, i) => cellElement(cell, columns[i], largest[i], !i && open)));
  }

  function fill(changes = {}) {
    const {sortKey, rises, count} = Object.assign(arrangement, changes), hiddenCount = found.length - count;
    const index = columns.findIndex((column) => column.key === sortKey);
    const rows = index < 0 ? found : sortedRows(found, index, columns[index].isText, rises ? 1 : -1);
    headings.forEach((heading, i) => (heading.ariaSort = i !== index ? null : rises ? "ascending" : "descending"));
    body.replaceChildren(...rows.slice(0, count).map(rowElement));
    more.hidden = found.length <= FIRST_ROWS;
    more.textContent = hiddenCount <= 0 ? "Show fewer"
      : `Show ${hiddenCount > MORE_ROWS ? `${MORE_ROWS} more of` : "all"} ${countText(found.length)}`;
    more.onclick = () => fill({count: hiddenCount <= 0 ? FIRST_ROWS : count + MORE_ROWS});
  }

  const headings = columns.map(({key, heading, isText}) => element(isText ? "th.text" : "th", {scope: "col"},
    heading && button(heading, () => fill({sortKey: key, rises: arrangement.sortKey === key ? !arrangement.rises : isText}))));
  const missing = table.rowCount - table.rows.length;
  const node = element("div.table", {},
    table.title && element("h3", {}, table.title),
    element("div.scroll", {}, element("table", {}, element("thead", {}, element("tr", {}, headings)), body)),
    wanted && !found.length && element("p.soft.no-match", {}, "No row matches."),
    more,
    missing && leftOut(`the last ${countText(missing)} of ${counted(table.rowCount, "row")}. `,
      `Sorting and search do not see them; ${data ? "--name" : "a shorter range"} brings them back.`));
  node.dataset.table = table.key;
  fill();
  return node;
}

function filterBox(oninput, label = "Filter by name") {
  return element("input.filter", {type: "search", placeholder: label, ariaLabel: label, oninput});
}

// The cells of a row that have numbers, each large and above its heading.
function figuresView(table, row, isWanted = (_key) => true) {
  return element("div.figures", {}, table.columns.map(({key, heading}, i) => Array.isArray(row[i]) && isWanted(key) &&
    element("div.figure", {}, element("b", {}, cellText(row[i])), element("span", {}, heading))));
}
