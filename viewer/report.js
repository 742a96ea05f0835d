// Answers the page's questions from the data inside a report, which cli/report/ writes.
const NO_FINER_DETAIL = "To see more, open the trace with gpuzone view.";

function embeddedHitch({after = -Infinity, before = Infinity, from = -Infinity, to = Infinity}) {
  const groups = groupsOf(data.frames).filter((group) =>
    group.from > after && group.from < before && group.to > from && group.from < to);
  const hitches = groups.filter((group) => group.hitches);
  const longest = (some) => some.reduce((a, b) => (b.duration > a.duration ? b : a), some[0]);
  const group = after > -Infinity ? hitches[0] : before < Infinity ? hitches.at(-1) : longest(hitches.length ? hitches : groups);
  return {found: group && {frame: group.frame, start: group.from, end: group.to}, isComplete: true};
}

function embeddedFrame({frame, at}) {
  const found = data.frameAnswers.find((answer) => answer.frame === frame || (answer.start <= at && at < answer.end));
  if (!found) throw new Error(`This report has the evidence only of the frames marked ${TIMELINE_MARK}. ${NO_FINER_DETAIL}`);
  return found;
}

// A report opens at what went wrong: the end of a crash, or else its worst frame or idle time.
function openReport() {
  const [worst] = data.summary.worst, tab = data.diff ? "comparison" : data.frameWasChosen ? "frame" : "run";
  const stretch = data.summary.endings.count && !data.frameWasChosen ? endStretch(data.summary) : worst;
  return {tab, ...(stretch && {range: withMargin(stretch.start, stretch.end), frame: stretch.frame || null})};
}

if (data) {
  Object.assign(embedded, {
    status: () => data.status, summary: () => data.summary, frames: () => data.frames, flame: () => data.flame,
    tables: () => data, hitch: embeddedHitch, frame: embeddedFrame,
  });
  frameChart.detailed = new Set(data.frameAnswers.map(({frame}) => frame));
}
