// How the tests read the page's figures and charts.

export const showPage = (tab, key) => tab.press(`#tab-${key}`);

// The large figures of a panel's page, by their labels.
export function figures(tab, page, ...labels) {
  return tab.run((page, labels) => labels.map((label) => [...document.querySelectorAll(`#page-${page} .figure`)]
    .find((node) => node.lastChild.textContent === label)?.firstChild.textContent), page, labels);
}

export const cells = (tab, table, ...keys) => Promise.all(keys.map((key) => tab.column(table, key)));

// The place in the window of a moment in the frame chart.
export async function chartPlace(tab, ns, y = 60) {
  return tab.place("#frames canvas", await tab.run((ns) => frameChart.xOf(ns), ns), y);
}

// The x of each pixel of a canvas that is red.
export function redColumns(tab, selector) {
  return tab.run((selector) => {
    const canvas = document.querySelector(selector), {width, height} = canvas;
    const {data} = canvas.getContext("2d").getImageData(0, 0, width, height);
    return [...Array(width * height).keys()].filter((i) => data[4 * i] > data[4 * i + 1] + 120 && data[4 * i + 3] > 100)
      .map((i) => i % width);
  }, selector);
}

export async function typeIn(tab, selector, text) {
  await tab.page.mouse.click(...await tab.place(selector), {count: 3});
  await tab.page.keyboard.press("Backspace");
  await tab.page.keyboard.type(text);
  await tab.idle();
}

// A duration as the commands print it, worked out apart from the page's own code.
export function timeText(ns) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "us"]].find(([size]) => ns >= size * 0.9995) ?? [1, "ns"];
  return `${size === 1 ? ns : (ns / size).toPrecision(3)} ${unit}`;
}

// Text that has been squeezed has few letters on each of its lines. Returns such texts, and the
// page's width if that is more than the window's.
export function misfits(tab) {
  return tab.run(() => {
    const {scrollWidth} = document.documentElement, found = scrollWidth > innerWidth ? [scrollWidth] : [];
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const range = document.createRange(), text = walker.currentNode.data;
      range.selectNode(walker.currentNode);
      const lines = new Set([...range.getClientRects()].map((box) => box.top)).size;
      if (lines > 1 + Math.ceil(text.length / 15)) found.push(text);
    }
    return found;
  });
}
