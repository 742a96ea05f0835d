// The flame graph: call stacks merged from the outermost function, which is at the top.
const FLAME_ROW_HEIGHT = 18;
const FLAME_TITLES = {cpu: "Running", blocked: "Blocked"};

/** The root stands for all threads. @param {Flame} flame @param {string[]} texts */
function flameTree(flame, texts) {
  const nodeOf = (name, module, weight, samples, leftOut, parent) => {
    const from = parent?.children.at(-1)?.to ?? parent?.from ?? 0;
    const node = {name, module, weight, samples, own: weight - leftOut, parent, from, to: from + weight,
                  depth: parent ? parent.depth + 1 : 0, children: /** @type {any[]} */ ([])};
    parent?.children.push(node);
    if (parent) parent.own -= weight;
    return node;
  };
  const path = [nodeOf("all threads", "", flame.weight, flame.samples, 0, null)], rows = [[path[0]]];
  for (const [depth, name, module, weight, samples, leftOut] of flame.nodes) {
    path[depth + 1] = nodeOf(texts[name], texts[module], weight, samples, leftOut, path[depth]);
    (rows[depth + 1] ??= []).push(path[depth + 1]);
  }
  return rows;
}

const pathOf = (node) => (node.parent ? [...pathOf(node.parent), node.name] : []);
const hashOf = (text) => [...text].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 1009, 0);

class FlameChart extends Chart {
  constructor() {
    super({label: "Flame graph", least: 0, most: 1, left: 0, height: 0, wheelZooms: false,
           hint: "Click a function to zoom to it, and one above it to go back.",
           moves: {ArrowLeft: "Heavier", ArrowRight: "Lighter", ArrowUp: "Caller", ArrowDown: "Callee"}});
    /** @type {any[][]} */ this.rows = [];
    /** @type {Flame | null} */ this.flame = null;
    /** The names down to the function that fills the width. @type {string[]} */ this.path = [];
  }

  // New stacks keep the zoom, as far as they have its path.
  setFlame(flame, texts) {
    this.flame = flame;
    this.rows = flameTree(flame, texts);
    this.most = Math.max(flame.weight, 1);
    this.narrowest = this.most / 1e6;
    let [[node]] = this.rows;
    for (const name of this.path) node = node.children.find((child) => child.name === name) ?? node;
    this.show(node.from, node.weight);
    this.select(null);
  }

  fit(item) {
    this.path = pathOf(item.node);
    this.steer(item.from, item.to - item.from);
  }

  viewChanged() { if (this.span >= this.most) this.path = []; }
  matches(node) { return node.name.toLowerCase().includes(view.marked.toLowerCase()); }

  // The share of the weight that lies in or below a function that matches.
  matchingShare() {
    const weightOf = (node) => (node.parent && this.matches(node) ? node.weight
      : node.children.reduce((sum, child) => sum + weightOf(child), 0));
    return weightOf(this.rows[0][0]) / this.most;
  }

  isSeen(node) { return this.extent(node.from, node.to)[1] >= 0.5; }

  // A canvas has a greatest size, which some hundred rows do not reach.
  layOut() {
    const deepest = this.rows.filter((row) => row.some((node) => this.isSeen(node))).length;
    this.height = Math.min(deepest, 400) * FLAME_ROW_HEIGHT;
  }

  // A module's functions share a hue.
  colorOf(node) {
    if (view.marked) return node.parent && this.matches(node) ? "#f7c948" : "#d5d9e0";
    if (node.depth < 2) return "#c9d0dc";
    const hue = (this.flame?.kind === "blocked" ? 170 : 5) + ((hashOf(node.module) * 37) % 70);
    return `hsl(${hue} 72% ${70 + (hashOf(node.name) % 5) * 2.5}%)`;
  }

  paint() {
    for (const node of this.rows.flat().filter((node) => this.isSeen(node))) {
      const [x, width] = this.extent(node.from, node.to), y = node.depth * FLAME_ROW_HEIGHT;
      this.box(this.colorOf(node), x, y, width > 3 ? width - 1 : width, FLAME_ROW_HEIGHT - 1);
      if (width > 24) this.text("#141a24", node.name, x + 4, y + FLAME_ROW_HEIGHT / 2, {room: width - 8});
    }
    this.pen.strokeStyle = this.color("text");
    for (const {node} of flatten([this.selected, this.hovered])) {
      const [x, width] = this.extent(node.from, node.to);
      if (width) this.pen.strokeRect(x + 0.5, node.depth * FLAME_ROW_HEIGHT + 0.5, width - 2, FLAME_ROW_HEIGHT - 2);
    }
  }

  weightText(weight) {
    const unit = this.flame?.unit;
    return `${unit === "ns" ? timeText(weight) : `${countText(weight)} ${unit}`.trim()} ` +
           `(${((100 * weight) / this.most).toFixed(1)}%)`;
  }

  itemOf(node) {
    return node && {node, id: node.depth, from: node.from, to: node.to, cursor: "pointer", lines: [
      node.name, node.module, `${this.weightText(node.weight)}, ${counted(node.samples, "sample")}`,
      node.depth > 1 && `itself ${this.weightText(node.own)}`]};
  }

  find(x, y) {
    const weight = this.valueAt(x);
    return this.itemOf(this.rows[Math.floor(y / FLAME_ROW_HEIGHT)]?.find(({from, to}) => from <= weight && weight < to));
  }

  firstItem() { return this.itemOf(this.rows[0]?.[0]); }

  /** @param {Item} item */
  neighbour({node}, key) {
    const row = this.rows[node.depth], index = row.indexOf(node);
    return this.itemOf({ArrowUp: node.parent, ArrowDown: node.children[0], ArrowLeft: row[index - 1], ArrowRight: row[index + 1]}[key]);
  }

  click(event) {
    this.select(this.itemUnder(event));
    if (this.selected) this.fit(this.selected);
  }
}

/** Marks a function in the flame graph. @param {Span} [range] without it, the range stays */
function showFunction(marked, stacks, range) {
  const isOfFrame = range && range.from === shownFrame?.start && range.to === shownFrame.end;
  const scope = !range ? {} : isOfFrame ? {scope: "frame"} : {scope: "", selection: range};
  changeView({tab: "flame", marked, stacks, ...scope}, {isStep: true});
}

function flamePane() {
  const chart = new FlameChart(), kinds = element("div.joined"), share = element("span.soft");
  const filter = filterBox(() => changeView({marked: filter.value}), "Find a function");
  const graph = element("div", {hidden: true}, chart.readout, chart.canvas);
  const none = element("p.soft", {hidden: true}, "There are no call stacks here. ",
    element("code", {}, "gpuzone record --sample"), " records them.");
  /** @type {FlameAnswer | null} */
  let answer = null;

  function update() {
    if (!answer) return;
    const flames = [...answer.flames].sort((a, b) => Number(b.kind === "cpu") - Number(a.kind === "cpu"));
    const flame = flames.find(({kind}) => kind === view.stacks) ?? flames[0];
    graph.hidden = filter.hidden = !flame;
    none.hidden = Boolean(flame);
    renew(kinds, [flames.map(({kind}) => kind), flame?.kind], () => flames.map(({kind}) =>
      button(Object.hasOwn(FLAME_TITLES, kind) ? FLAME_TITLES[kind] : kind, () => changeView({stacks: kind}),
             {ariaPressed: kind === flame.kind})));
    if (flame && flame !== chart.flame) chart.setFlame(flame, answer.texts);
    if (filter.value !== view.marked) filter.value = view.marked;
    chart.draw();
    setText(share, flame && view.marked ? `${(100 * chart.matchingShare()).toFixed(1)}% matches` : "");
  }

  onView(["stacks", "marked"], update);
  return scopedPane("flame", "flame", [kinds, filter, share], element("div", {}, graph, none), (taken) => {
    answer = taken;
    update();
  });
}
