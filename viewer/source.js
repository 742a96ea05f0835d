// Where answers come from: the server, or the data inside a report.

const PATIENCE_MS = 150;      // for an answer that nobody wants any more, but which may be nearly done
const SLOW_ANSWER_MS = 400;   // when to say that an answer is still coming
const STATUS_REST_MS = 80;    // the page must not take a core from the program that it watches
const STATUS_RETRY_MS = 2000;
// These take a reading of the whole range, and cannot change once the recording is over.
const KEPT_ANSWERS = ["summary", "tables", "flame", "instances", "search"], KEPT_ANSWER_COUNT = 16;

/** Null when the page is served. */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
/** What answers each question in a report. @type {Record<string, (parameters: any) => any>} */
const embedded = {};

/** `problem` is why it could not be renewed. @type {StatusAnswer & {problem?: string}} */
const run = {name: "", version: "", state: "file", start: 0, whole: 0, end: 0, settled: 0, revision: -1,
             canPause: false};
/** @type {(() => void)[]} */
const runListeners = [];

const keptAnswers = new Map();
let questionsUnderWay = 0, watching = null;

const onRun = (callback) => runListeners.push(callback);
const isLive = () => run.state === "recording" || run.state === "paused";
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Numbers are rounded, and missing values left out.
function addressOf(name, parameters) {
  const pairs = Object.entries(parameters).filter(([, value]) => (value ?? "") !== "")
    .map(([key, value]) => `${key}=${encodeURIComponent(typeof value === "number" ? Math.round(value) : value)}`);
  return pairs.length ? `${name}?${pairs.join("&")}` : name;
}

/** Rejects with an Error whose message is a sentence. @param {AbortSignal} [signal] */
async function ask(name, parameters = {}, signal, method = "GET") {
  if (data) return embedded[name](parameters);
  const address = addressOf(name, parameters), isKept = !isLive() && KEPT_ANSWERS.includes(name);
  if (isKept && keptAnswers.has(address)) return keptAnswers.get(address);
  let response, answer;
  try {
    response = await fetch(address, {signal, method, cache: "no-store"});
    answer = await response.json();
  } catch (error) {
    if (signal?.aborted) throw error;
    if (!response) watchRun();
    throw new Error(response ? `gpuzone gave no proper answer (status ${response.status}).`
                             : "gpuzone does not answer.");
  }
  if (!response.ok) throw new Error(answer.error);
  if (isKept) keptAnswers.set(address, answer);
  if (keptAnswers.size > KEPT_ANSWER_COUNT) keptAnswers.delete(keptAnswers.keys().next().value);
  return answer;
}

function countQuestions(change) {
  questionsUnderWay += change;
  document.body.setAttribute("aria-busy", String(questionsUnderWay > 0 && !view.following));
}

let choosing = new AbortController();

// Asks where the user wants to go. A later wish takes the place of this one.
async function askToShow(name, parameters, show) {
  choosing.abort();
  const {signal} = (choosing = new AbortController());
  countQuestions(1);
  await ask(name, parameters, signal).then(show, (error) => signal.aborted || showToast(error.message));
  countQuestions(-1);
}

// A question that is asked again and again as the view changes. One is under way at most, and
// only the newest waits behind it.
class Question {
  /**
   * After an answer that took some time, a question that merely keeps up with the recording waits
   * for `restMs`, and `restFactor` times as long. Any other waits for `delayMs`, in case the view moves on.
   * @param {(answer: any, parameters: any) => void} take
   * @param {{restMs?: number, restFactor?: number, delayMs?: number, fail?: (error: Error) => void}} options
   */
  constructor(name, take, options = {}) {
    const {restMs = 0, restFactor = 0, delayMs = 0, fail} = options;
    this.name = name;
    this.take = take;
    this.fail = fail;
    this.restMs = restMs;
    this.restFactor = restFactor;
    this.delayMs = delayMs;
    /** Says that the answer is still coming, or why there is none. */
    this.note = element("div.note", {hidden: true, role: "status"});
    /** @type {any} */ this.wanted = null;
    /** @type {{parameters: any, revision: number, settled: number} | null} */ this.latest = null;
    /** @type {{abort: AbortController, since: number} | null} */ this.flight = null;
    this.restUntil = 0;
    this.timer = 0;
  }

  ask(parameters, isPatient = view.following) {
    this.wanted = parameters;
    clearTimeout(this.timer);
    const {flight} = this, isOther = !isSame(parameters, this.latest?.parameters);
    if (flight) {
      if (isOther && !isPatient)
        this.timer = setTimeout(() => flight.abort.abort(), flight.since + PATIENCE_MS - performance.now());
    } else if (isOther || this.isOutdated()) {
      const rest = !isOther || isPatient ? this.restUntil - performance.now() : this.latest ? this.delayMs : 0;
      if (rest > 0) this.timer = setTimeout(() => this.send(), rest);
      else this.send();
    }
  }

  // Asks again if the recording has grown where the question looks.
  refresh() {
    if (this.wanted && !this.flight) this.ask(this.wanted, true);
  }

  // Asks again in any case.
  again() {
    this.latest = null;
    this.refresh();
  }

  cancel() {
    clearTimeout(this.timer);
    this.wanted = this.latest = null;
    this.restUntil = 0;
    this.flight?.abort.abort();
    this.note.hidden = true;
  }

  isOutdated() {
    const {latest} = this;
    return !latest || (latest.revision !== run.revision && !(latest.parameters.to < latest.settled));
  }

  say(tone, ...children) {
    this.note.hidden = false;
    this.note.dataset.tone = tone;
    this.note.replaceChildren(...flatten(children));
  }

  async send() {
    const parameters = this.wanted, abort = new AbortController(), since = performance.now();
    const isRenewal = Boolean(this.latest) && (view.following || isSame(parameters, this.latest?.parameters));
    this.flight = {abort, since};
    this.latest = {parameters, revision: run.revision, settled: run.settled};
    const slow = isRenewal ? 0 : setTimeout(() => this.say("waiting", "Reading the trace\u2026"), SLOW_ANSWER_MS);
    countQuestions(1);
    const {answer, error} = await ask(this.name, parameters, abort.signal)
      .then((answer) => ({answer, error: null}), (error) => ({answer: null, error}));
    countQuestions(-1);
    clearTimeout(slow);
    this.flight = null;
    if (abort.signal.aborted) {
      this.latest = null;
      this.restUntil = 0;
    } else if (error) {
      this.restUntil = performance.now() + STATUS_RETRY_MS;
      this.say(data ? "absent" : "failed", error.message,
               !data && element("button", {onclick: () => ((this.restUntil = 0), this.again())}, "Try again"));
      this.fail?.(error);
    } else {
      this.restUntil = performance.now() + this.restMs + this.restFactor * (performance.now() - since);
      this.note.hidden = true;
      this.take(answer, parameters);
    }
    if (this.wanted && !this.flight) this.ask(this.wanted);
  }
}

function changeRun(changes) {
  if (isSame({...run, ...changes}, run)) return;
  Object.assign(run, changes);
  for (const callback of [...runListeners]) callback();
}

const whenVisible = async () => document.hidden &&
  new Promise((resolve) => document.addEventListener("visibilitychange", resolve, {once: true}));

// Keeps `run` up to date for as long as the recording goes on. A hidden page asks nothing.
async function pollStatus() {
  do {
    const status = await ask("status", {after: run.revision < 0 ? null : run.revision})
      .then((answer) => ({...answer, problem: undefined}), (error) => ({problem: error.message}));
    changeRun(status);
    await sleep(status.problem ? STATUS_RETRY_MS : STATUS_REST_MS);
    await whenVisible();
  } while (isLive() || run.problem);
}

function watchRun() {
  if (!watching) watching = pollStatus().then(() => (watching = null));
}
