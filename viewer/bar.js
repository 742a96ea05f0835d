// The bar at the top, with the run's state and headline, and the alerts below it.
const STATE_TITLES = {recording: "Recording", paused: "Paused", ended: "Ended", crashed: "Crashed"};
const BAR_FIGURES = ["duration_ns", "fps", "median_ns", "hitch_count", "busy_share", "busiest_share"];
const RECENT_NS = 1e9;

const isWaiting = () => run.state === "recording" && run.end <= run.start;

function headlineView(recent) {
  const figure = (value, label) => element("span", {}, element("b", {}, value), ` ${label}`);
  const captionOf = (key, heading) =>
    key === "duration_ns" ? "" : key === "hitch_count" && cellText(headline(key)) === "1" ? "hitch" : heading;
  const verdict = summary?.verdict;
  return [
    isLive() ? [figure(timeText(run.end), ""),
                recent ? [figure(fpsText(recent.fps), "FPS"), figure(timeText(recent.median), "median frame")]
                       : run.state === "recording" && recent === undefined && frameChart.answer?.allSeries.length &&
                         figure("0", "FPS")]
      : summary?.runs.columns.map(({key, heading}) => BAR_FIGURES.includes(key) && Array.isArray(headline(key)) &&
                                                      figure(cellText(headline(key)), captionOf(key, heading))),
    verdict && run.state !== "paused" && element("button.plain.cause",
      {style: `--cause: var(--cause-${verdict.cause})`, onclick: () => changeView({tab: "run"})}, verdict.title),
  ];
}

/** Each is a key, a tone, a sentence, and perhaps a button's text and action. */
function alertList() {
  const showRun = () => changeView({tab: "run"});
  const isGone = run.whole > 0 && !view.following && view.range.to <= run.whole;
  return [
    run.problem && ["gone", "bad", `${run.problem} What is shown may be out of date.`],
    isWaiting() && ["waiting", "info", "Waiting for the program's first event\u2026"],
    (run.state === "crashed" || summary?.endings.count) &&
      ["crash", "bad", summary?.endings.items[0] ?? "The program did not end cleanly.", "Show the end", showEnd],
    lossySummary && ["losses", "warn", "Some events were lost, and the figures lack them.", "Details", showRun],
    isGone && ["rotated", "warn", `This time is no longer kept: the recording is whole from ${timeText(run.whole)}.`,
      "Go there", () => changeView({range: {from: run.whole, to: run.whole + view.range.to - view.range.from}}, {isStep: true})],
  ].filter(Boolean);
}

function bar() {
  const name = element("h1"), state = element("span", {id: "state", role: "status"});
  const figures = element("div", {id: "headline"}), alerts = element("div", {id: "alerts", role: "status"});
  /** The figures of the last second's frames: undefined if it had none, and null until that is known. */
  let recent = null;
  const recentQuestion = new Question("frames", (answer) => {
    recent = run.state === "recording" ? answer.figures : null;
    update();
  }, {restMs: 400});

  function update() {
    const title = headline("process") || run.name;
    const stateText = run.problem ? "Disconnected" : isWaiting() ? "Waiting" : STATE_TITLES[run.state] ?? "";
    if (state.textContent !== stateText) state.dataset.state = (state.textContent = stateText).toLowerCase();
    renew(name, title, () => nameView(title));
    setText(document.querySelector("title"), `${title}: gpuzone${data ? " report" : ""}`);
    const parts = flatten(headlineView(recent)), list = alertList();
    renew(figures, parts.map((part) => part.textContent), () => parts);
    renew(alerts, list, () => list.map(([key, tone, text, label, action]) =>
      element(`p.${tone}`, {id: `alert-${key}`}, element("span", {}, text), label && button(label, action))));
  }

  onRun(() => {
    const to = run.end, span = Math.max(RECENT_NS, 3 * (frameChart.answer?.figures?.median ?? 0));
    if (isLive()) recentQuestion.ask({series: view.series, from: Math.max(to - span, 0), to, columns: 1}, true);
    update();
  });
  onView(["range"], update);
  summaryListeners.push(update);
  update();
  const filter = data?.filter && `${/--(from|to|frames|pid|name) /.test(data.filter) ? "only" : "with"}${data.filter}`;
  return [
    element("header", {id: "bar"}, name, state, filter && element("span.soft", {id: "filter"}, filter), figures,
      element("div.actions", {}, searchBox(), !data && recordingControls(),
        button("?", () => helpDialog.showModal(), {ariaLabel: "Keys and gestures", title: "Keys and gestures (?)"}))),
    alerts,
  ];
}
