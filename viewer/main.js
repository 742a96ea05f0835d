// Puts the page together, once the run's status is known.

// A line between two parts, which sets the CSS variable that sizes `part`: the one after it, or with
// a `sign` of 1 the one before.
function splitter(label, part, name, sign) {
  const isUpright = () => node.offsetHeight > node.offsetWidth;
  const grow = (pixels) => part.style.setProperty(`--${name}-${isUpright() ? "width" : "height"}`,
    `${(isUpright() ? part.offsetWidth : part.offsetHeight) + sign * pixels}px`);
  const node = element("div.splitter", {role: "separator", ariaLabel: label, tabIndex: 0,
    onpointerdown: (event) => node.setPointerCapture(event.pointerId),
    onpointermove(event) {
      const box = node.getBoundingClientRect();
      if (node.hasPointerCapture(event.pointerId))
        grow(isUpright() ? event.clientX - box.left - box.width / 2 : event.clientY - box.top - box.height / 2);
    },
    onkeydown(event) {
      const pixels = {ArrowUp: -30, ArrowLeft: -30, ArrowDown: 30, ArrowRight: 30}[event.key];
      if (pixels) grow(pixels);
      return !pixels;
    },
    ondblclick: () => part.removeAttribute("style")});
  return node;
}

/** The view of an address that says nothing. @returns {View} */
function firstView() {
  if (isLive())
    return {...EMPTY_VIEW, range: {from: 0, to: FOLLOWED_RANGE_NS}, overview: {from: 0, to: FOLLOWED_OVERVIEW_NS}, following: true};
  return {...EMPTY_VIEW, range: {from: run.start, to: Math.max(run.end, run.start + 1)}, ...(data && openReport())};
}

function showAddress() {
  const address = readAddress(), isFollowable = isLive() || !address.following;
  changeView(address.range && isFollowable ? {...EMPTY_VIEW, ...address}
    : {...firstView(), ...address, ...(!isFollowable && {range: firstView().range, overview: null, following: false})});
  followRun();
}

function addPageKeys() {
  const keys = {"?": () => helpDialog.showModal(), n: () => chooseHitch("after"), p: () => chooseHitch("before"),
                x: () => chooseHitch("worst"), ",": () => stepFrame(-1), ".": () => stepFrame(1),
                Escape: () => changeView(view.selection ? {selection: null} : {zone: null, name: null, frame: null})};
  for (const [key, action] of Object.entries(keys)) addKey(key, action);
  addHelp("Anywhere", [
    ...(data ? [] : [["Space", "Follow the program, or hold the view"]]),
    ["N, P, X", "Next, previous and worst hitch"], [", and .", "Previous and next frame"],
    ["[ and ]", "Previous and next tab"], ["Escape", "Select nothing"], ["Back", "Undo a jump"], ["?", "This help"]]);
  addHelp("Frame chart", [
    ["Click, tap", "A frame's timeline and verdict"], ["Wheel, pinch, W, S", "Zoom"], ["Drag, A, D", "Move"],
    ["Shift and drag", "Select a range; so does a drag along the times"], ["Enter", "The longest frame in sight"],
    ["Left, Right", "Previous and next frame"], ["Up, Down", "Previous and next hitch"], ["0", "The whole run"]]);
}

// When the program that was followed is over, the chart shows all of it.
function keepUp() {
  followRun();
  if (view.following && !isLive()) {
    changeView({following: false, overview: null});
    if (run.state === "crashed") showEnd();
  }
  if (!isLive() && summary?.isRecent) summaryQuestion.cancel();
  summaryQuestion.ask({}, isLive());
}

function build() {
  showAddress();
  writeAddress();
  addPageKeys();
  onRun(keepUp);
  const frames = framesPane(), timeline = element("section", {id: "timeline", ariaLabel: "Timeline"}, timelinePane());
  const side = panel();
  document.body.replaceChildren(...bar(), frames, splitter("Height of the frame chart", frames, "frames", 1),
    element("main", {}, timeline, splitter("Size of the panel", side, "panel", -1), side), helpDialog, tip, toast);
  summaryQuestion.ask({});
  addEventListener("popstate", showAddress);
}

const opening = element("p", {id: "opening", role: "status"}, "Opening the trace\u2026");
document.body.append(opening);
onRun(() => {
  if (!opening.isConnected) return;
  if (run.problem) opening.textContent = run.problem;
  else build();
});
watchRun();
