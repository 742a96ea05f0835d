// What acts on the recording: following it, pausing and resuming it, and saving a part.
const FOLLOWED_OVERVIEW_NS = 10e9, FOLLOWED_RANGE_NS = 1e9, FOLLOWED_FRAMES = 8;
const SAVE_FORMATS = [
  ["gpuz", "Trace", "for every gpuzone command, and for this page"],
  ["html", "Report", "one offline page, to attach to a bug"],
  ["pftrace", "Perfetto", "to open in Perfetto's own viewer"],
];

// Moves both ranges to the recording's end, if the view follows it.
function followRun() {
  if (!view.following) return;
  const atEnd = (span) => span && {from: run.end - Math.round(span.to - span.from), to: run.end};
  changeView({range: atEnd(view.range), overview: atEnd(view.overview), following: true});
}

// Once the frames' length is known, a timeline that nobody has zoomed shows a few of them.
function fitFollowedFrames() {
  const figures = frameChart.answer?.figures, {from, to} = view.range;
  if (!view.following || to - from !== FOLLOWED_RANGE_NS || !figures || figures.count < 2 * FOLLOWED_FRAMES) return;
  changeView({range: {from: to - Math.max(Math.round(FOLLOWED_FRAMES * figures.median), 100e6), to}, following: true});
}

function toggleFollowing() {
  if (!isLive()) return;
  changeView({following: !view.following}, {isStep: true});
  followRun();
}

// `control` is disabled until the program has obeyed.
async function post(control, name, parameters = {}) {
  control.disabled = true;
  await ask(name, parameters, undefined, "POST").catch((error) => showToast(error.message));
  control.disabled = false;
}

function choiceBox(label, choices) {
  const select = element("select", {}, choices.map(([value, text]) => element("option", {value}, text)));
  return {select, row: element("label.field", {}, element("span", {}, label), select)};
}

function captureDialog(control) {
  const seconds = element("input", {type: "number", min: 0.001, max: 1e6, step: "any", value: 2, placeholder: "no limit"});
  const detail = choiceBox("GPU detail", [["", "as it was started"], ["submit", "submits"], ["pass", "passes"], ["draw", "draws"]]);
  const onsubmit = (event) => {
    event.preventDefault();
    node.close();
    post(control, "resume", {for: seconds.value ? seconds.valueAsNumber * 1e9 : null, detail: detail.select.value});
  };
  const node = dialog("capture", "Capture", element("form", {onsubmit},
    element("label.field", {}, element("span", {}, "Pause after, in seconds"), seconds), detail.row,
    element("button.primary", {}, "Record")));
  return node;
}

// The file is fetched before it is saved, so that a failure can be told in words.
async function download(extension, range, signal) {
  const response = await fetch(addressOf(`save.${extension}`, range), {signal});
  if (!response.ok) throw new Error((await response.json()).error);
  const href = URL.createObjectURL(await response.blob());
  const name = /filename="([^"]+)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1];
  element("a", {href, download: name ?? `trace.${extension}`}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function saveDialog() {
  const scope = choiceBox("Range", []), progress = element("p.soft", {role: "status"});
  let saving = new AbortController(), ranges = [];

  async function save(extension) {
    saving.abort();
    const {signal} = (saving = new AbortController());
    progress.textContent = "Writing the file\u2026";
    await download(extension, ranges[scope.select.selectedIndex].span ?? {}, signal).then(() => node.close(),
      (error) => signal.aborted || (progress.textContent = error instanceof TypeError ? "gpuzone does not answer." : error.message));
  }

  const node = dialog("save", "Save", scope.row, element("div.formats", {}, SAVE_FORMATS.map(([extension, title, use]) =>
    button([title, element("span.soft", {}, `.${extension}, ${use}`)], () => save(extension)))), progress);
  node.onclose = () => saving.abort();

  function open() {
    const within = ({from, to}) => ({from: Math.max(from, run.start), to: Math.max(Math.min(to, run.end), run.start + 1)});
    const spans = {"Selected": view.selection, "Visible": view.range, "In the frame chart": view.overview};
    ranges = [...Object.entries(spans).flatMap(([title, span]) => (span ? [{title, span: within(span)}] : [])),
              {title: "Whole run", span: null}];
    scope.select.replaceChildren(...ranges.map(({title, span}) =>
      element("option", {}, `${title}: ${spanText(span ?? {from: run.start, to: run.end})}`)));
    progress.textContent = "";
    node.showModal();
  }
  return {node, open};
}

function recordingControls() {
  const follow = button("Follow", toggleFollowing, {id: "follow", title: "Follow the program, or hold the view (Space)"});
  const pause = button("Pause", () => post(pause, run.state === "paused" ? "resume" : "pause"), {id: "pause"});
  const capture = captureDialog(pause), save = saveDialog();
  const pausing = element("div.joined", {}, pause,
    button("Capture\u2026", () => capture.showModal(), {title: "Record for a time, or in other detail"}));

  function update() {
    follow.hidden = !isLive();
    follow.ariaPressed = view.following;
    setText(follow, view.following ? "Hold" : "Follow");
    pausing.hidden = !isLive() || !run.canPause;
    setText(pause, run.state === "paused" ? "Resume recording" : "Pause recording");
  }

  onRun(update);
  onView(["following"], update);
  update();
  chartListeners.push(fitFollowedFrames);
  addKey(" ", toggleFollowing);
  return [follow, pausing, button("Save\u2026", save.open, {id: "open-save"}), capture, save.node];
}
