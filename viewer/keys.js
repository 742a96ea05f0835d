// The keys that work anywhere on the page, and the overlay that lists all of them.

/** @type {Map<string, () => void>} */
const pageKeys = new Map();
const helpGroups = element("div.groups");
const helpDialog = dialog("help", "Keys and gestures", helpGroups);

function addKey(key, action) {
  pageKeys.set(key, action);
}

/** @param {string[][]} rows each a key or gesture, and what it does */
function addHelp(title, rows) {
  helpGroups.append(element("div", {}, element("h3", {}, title),
    element("dl", {}, rows.map(([keys, meaning]) => [element("dt", {}, keys), element("dd", {}, meaning)]))));
}

addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target), action = pageKeys.get(event.key);
  const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey ||
    document.querySelector("dialog[open]") || target.matches("input, select") ||
    (event.key === " " && target.matches("button, summary"));
  if (!action || isTaken) return;
  event.preventDefault();
  action();
});
