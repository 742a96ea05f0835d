// The search for zones by name: its box, its list of names, and the steps from match to match.

const SEARCH_DELAY_MS = 200; // counting reads the whole trace, so it waits for a pause in the typing
const MOST_MATCH_ROWS = 100;

const holdsText = (name, text) => name.toLowerCase().includes(text.toLowerCase());

/** @returns {((label: TimelineLabel) => boolean) | null} which bars stand out; null if none need to */
function searchMatcher() {
  const key = chosenName(), {search} = view;
  if (!key && !search) return null;
  return ({name, kind}) => {
    const own = zoneKeyOf(name, kind, 0);
    return Boolean(own) && (key ? name === key.name && own?.type === key.type && own.kind === (key.kind ?? own.kind)
                                : holdsText(name, search));
  };
}

/** Steps are taken one after the other, each from where the last one led. */
let zoneSteps = Promise.resolve();

/**
 * Selects the next or the previous zone of the whole trace, and goes round at its end.
 * @param {ZoneKey | {text: string}} question @param {HTMLElement} note says what is amiss
 */
function stepToZone(question, isLater, note) {
  const findFrom = async (ns, zone) => {
    const place = zone && {row: zone.row, end: zone.end, zone: zone.name};
    return (await ask("find", {...question, ...place, [isLater ? "after" : "before"]: ns})).found;
  };
  zoneSteps = zoneSteps.then(async () => {
    const zone = selectedZone(), {from, to} = view.range, isInView = zone && zone.end >= from && zone.start <= to;
    const slow = setTimeout(() => (note.textContent = "Looking\u2026"), SLOW_ANSWER_MS);
    try {
      const edge = isLater ? Math.ceil(from) - 1 : Math.floor(to) + 1;
      const next = await (isInView ? findFrom(zone.start, zone) : findFrom(edge));
      const found = next ?? (await findFrom(isLater ? run.start - 1 : run.end + 1));
      note.textContent = next || !found ? "" : `Went round to the ${isLater ? "first" : "last"}.`;
      if (found) timeline.goTo(found);
    } catch (error) {
      note.textContent = /** @type {Error} */ (error).message;
    }
    clearTimeout(slow);
  });
}

/** @param {SearchAnswer["matches"]} matches */
function matchesView({count, items}) {
  /** @param {ZoneKey} key */
  const choose = ({type, name, pid, kind, queue}) =>
    changeView({name: {type, name, pid, kind, queue}, tab: "zone"}, {isStep: true});
  const hasProcesses = items.some(({pid}) => pid !== items[0].pid), shown = items.slice(0, MOST_MATCH_ROWS);
  const cell = (tag, text, i) => element(i < 2 ? `${tag}.text` : tag, {}, text);
  return [
    data && element("p.soft", {}, "Of the zones that this report holds one by one. Its tables count all."),
    !count && element("p", {}, "No zone's name holds that text."),
    count && element("div.scroll", {}, element("table", {},
      element("thead", {}, element("tr", {}, ["Name", "Kind", "Count", "Total"].map((text, i) => cell("th", text, i)))),
      element("tbody", {}, shown.map((match) => element("tr", {}, [
        linkButton(match.name, () => choose(match)), keyText(match) + (hasProcesses ? `, process ${match.pid}` : ""),
        countText(match.count), timeText(match.total)].map((text, i) => cell("td", text, i))))))),
    count > shown.length && element("p.soft", {}, `And ${counted(count - shown.length, "more name")}, with less time.`),
  ];
}

class Search {
  constructor() {
    this.timer = 0;
    this.question = new Question("search", (answer, {text}) => text === view.search && this.take(answer),
      {restMs: 3000, restFactor: 20, fail: () => (this.count.textContent = "")});
    this.input = element("input", {
      type: "search", placeholder: "Search zones", ariaLabel: "Search zones by name", spellcheck: false,
      oninput: () => changeView({search: this.input.value, name: null, ...(this.input.value && {tab: "search"})}),
      onkeydown: (event) => this.press(event),
    });
    this.count = element("span.count", {role: "status"});
    this.note = element("p.soft", {role: "status"});
    this.buttons = [["\u2039", "Previous match", false], ["\u203a", "Next match", true]].map(([sign, title, isLater]) =>
      button(sign, () => this.step(isLater), {className: isLater ? "next" : "previous", title, ariaLabel: title}));
    this.list = element("div");
    this.box = element("div.search", {role: "search"}, this.input, this.count, this.buttons);
    this.pane = element("div.matches", {}, this.question.note, this.note, this.list);
    onView(["search"], () => this.update());
    onRun(() => this.question.refresh());
    addKey("/", () => (this.input.focus(), this.input.select()));
    addKey("g", () => this.step(true));
    addKey("G", () => this.step(false));
    addHelp("Search", [["/", "Search zones by name"], ["Enter, G", "The next match"],
                       ["Shift+Enter, Shift+G", "The previous match"], ["Escape", "End the search"]]);
    this.update();
  }

  update() {
    const text = view.search;
    if (this.input.value !== text) this.input.value = text;
    for (const button of this.buttons) button.hidden = !text;
    this.count.textContent = text && "\u2026";
    this.note.textContent = "";
    this.question.cancel();
    clearTimeout(this.timer);
    if (text) this.timer = setTimeout(() => this.question.ask({text}, false), data ? 0 : SEARCH_DELAY_MS);
    else renew(this.list, null, () => []);
  }

  /** @param {SearchAnswer} answer */
  take({matches}) {
    const zones = matches.items.reduce((sum, {count}) => sum + count, 0);
    this.count.textContent = `${matches.count > matches.items.length ? "over " : ""}${counted(zones, "zone")}`;
    renew(this.list, matches, () => matchesView(matches));
  }

  step(isLater) {
    if (view.search) stepToZone({text: view.search}, isLater, this.note);
  }

  press(event) {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") return this.step(!event.shiftKey);
    changeView({search: ""});
    timeline.canvas.focus();
  }
}

/** @type {Search | undefined} */
let zoneSearch;

function searchBox() {
  return (zoneSearch ??= new Search()).box;
}

function searchPane() {
  return (zoneSearch ??= new Search()).pane;
}
