// Puts the page together.
embedded.status = () => data.status;
let isBuilt = false;
onRun(() => {
  if (isBuilt) return;
  isBuilt = true;
  changeView({range: {from: run.start, to: run.end}, ...readAddress()});
  document.body.append(element("header", {id: "bar"}, run.name, globalThis.searchBox?.()),
    element("main", {}, element("div", {id: "timeline"}, globalThis.timelinePane?.()),
      element("aside", {id: "panel"}, element("div.page", {}, globalThis.zonePane?.(), globalThis.searchPane?.()))),
    helpDialog, tip);
});
addEventListener("popstate", () => changeView({...EMPTY_VIEW, range: view.range, ...readAddress()}));
watchRun();
