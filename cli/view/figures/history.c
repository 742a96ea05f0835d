/* The frame history's two threads.
 *
 * The judge reads a finished recording whole, exactly as `gpuzone frames` does. It follows a live
 * one in overlapping stretches, and reads that whole too when it has ended. A whole reading can
 * take long, so the timer first finds the frames' times, and then judges those that the page shows.
 */
#include "cli/view/figures/history.h"

#include "cli/view/figures/history_readings.h"
#include "os/clocks.h"

#define MS INT64_C(1000000)

/* How long each thread rests between readings of a live recording. */
struct history_pace {
    int64_t watched_ns, unwatched_ns;
    int64_t most_ns; /* however dear the readings are */
};
static const struct history_pace timer_pace = {20 * MS, 1000 * MS, 1000 * MS};
static const struct history_pace judge_pace = {400 * MS, 2000 * MS, 5000 * MS};

static void rest(struct frame_history *history, struct history_thread *own,
                 const struct history_pace *pace, uint64_t since_cpu_ns)
{
    enum { RESTS_PER_WORK = 4 };
    const int64_t work_ns = (int64_t)(os_thread_cpu_ns() - since_cpu_ns);
    os_lock(&history->mutex);
    const bool is_watched = os_monotonic_ns() - history->asked_ns < 3000 * MS;
    os_unlock(&history->mutex);
    os_event_wait(&own->wake, most_of(is_watched ? pace->watched_ns : pace->unwatched_ns,
                                      least_of(RESTS_PER_WORK * work_ns, pace->most_ns)));
}

/* Keeps what say() was told of a failure for the page, and closes the input, which may be NULL. */
static bool conclude(struct frame_history *history, struct history_thread *own, char **said,
                     struct input *input, bool is_done)
{
    os_lock(&history->mutex);
    free(own->error);
    own->error = is_done ? NULL : text_format("%s", *said ? *said : "the frames cannot be read");
    os_unlock(&history->mutex);
    if (input)
        input_close(input);
    free(*said);
    *said = NULL;
    return is_done;
}

/* Returns whether the thread must start from the beginning. */
static bool enter_era(struct frame_history *history, struct history_thread *own,
                      const struct recording_status *status)
{
    const uint64_t before = own->era;
    os_lock(&history->mutex);
    own->era = history_renew(history, status);
    os_unlock(&history->mutex);
    return own->era != before;
}

/* ---- The timer ---- */

/* Returns the time from which to look for frames next. */
static int64_t note_timed(struct frame_history *history, const struct recording_status *status)
{
    os_lock(&history->mutex);
    for (MAP_EACH(history_series, series, &history->series))
        frame_log_drop_before(&series->log, most_of(status->start_ns, series->process.start_ns));
    struct history_series *main = history_main_series(history);
    const int64_t newest_ns = main ? frame_log_end_ns(&main->log) : INT64_MIN;
    const bool is_first = !history->has_timed;
    history->has_timed = true;
    history->timed_ns = status->end_ns;
    os_unlock(&history->mutex);
    if (is_first || !status->is_live)
        os_event_signal(&history->judge.wake);
    /* The next frame starts there, but for what the fit of the clock still moves. */
    return most_of(status->settled_ns - 10000 * MS, newest_ns) - MS;
}

/* The first piece of the wish that is yet to be judged, and the window that it needs. The wish goes
 * on from there. */
static bool take_wish(struct frame_history *history, const struct recording_status *status,
                      struct time_range *piece, struct time_range *window)
{
    enum { PIECES_OF_WHOLE = 64 };
    os_lock(&history->mutex);
    struct history_series *series = history->wish.series;
    const struct frame_entry first =
        series ? frame_log_unjudged(&series->log, history->wish.range) : (struct frame_entry){0};
    if (first.grade) {
        const int64_t most_ns = (status->end_ns - status->start_ns) / PIECES_OF_WHOLE;
        *piece = (struct time_range){
            first.start_ns, most_of(least_of(history->wish.range.to_ns, first.start_ns + most_ns),
                                    first.end_ns + 1)};
        const struct frame_entry last = frame_log_from_time(&series->log, piece->to_ns);
        *window =
            history_neighbourhood(series, first.number, last.grade ? last.number : UINT64_MAX);
        history->wish.range.from_ns = piece->to_ns;
    }
    if (!first.grade || history->wish.range.from_ns >= history->wish.range.to_ns)
        history->wish.series = NULL;
    os_unlock(&history->mutex);
    return first.grade;
}

static void *run_timer(void *context)
{
    struct frame_history *history = context;
    struct history_thread *own = &history->timer;
    char *said = NULL;
    say_into(&said);
    int64_t from_ns = INT64_MIN;
    for (uint64_t revision = UINT64_MAX; !atomic_load(&history->is_stopping);) {
        const uint64_t since_cpu_ns = os_thread_cpu_ns();
        const bool is_fresh = recording_refresh(own->recording);
        const struct recording_status status = recording_status(own->recording);
        if (enter_era(history, own, &status)) {
            from_ns = INT64_MIN;
            revision = UINT64_MAX;
        }
        if (!is_fresh || status.revision != revision) {
            struct input *input = is_fresh ? recording_frames(own->recording, from_ns) : NULL;
            if (conclude(history, own, &said, input,
                         input && history_time_frames(history, input, from_ns, own->era)))
                from_ns = note_timed(history, &status);
            revision = is_fresh ? status.revision : UINT64_MAX;
        }
        struct time_range piece, window;
        if (take_wish(history, &status, &piece, &window)) {
            struct input *input = recording_window(own->recording, window.from_ns, window.to_ns);
            const struct judging judging = {piece, .settled_ns = status.settled_ns,
                                            .era = own->era};
            conclude(history, own, &said, input,
                     input && history_judge_frames(history, input, judging));
        } else {
            rest(history, own, &timer_pace, since_cpu_ns);
        }
    }
    say_into(NULL);
    free(said);
    return NULL;
}

/* ---- The judge ---- */

/* Where the next stretch of a live recording begins: before the frames that were provisional at
 * `settled_ns`, and their neighbours. A series that has had no frame since `idle_ns` has nothing to
 * add. A slow one must not make every stretch long, so until the end it may lack neighbours. */
static int64_t stretch_start_ns(struct frame_history *history, int64_t settled_ns, int64_t idle_ns)
{
    const int64_t most_for_main_ns = 60000 * MS, most_for_others_ns = 3000 * MS;
    int64_t from_ns = settled_ns;
    os_lock(&history->mutex);
    const struct history_series *main = history_main_series(history);
    for (MAP_EACH(history_series, series, &history->series)) {
        if (frame_log_end_ns(&series->log) <= idle_ns)
            continue;
        struct frame_entry open = frame_log_from_time(&series->log, settled_ns);
        open = open.grade ? open : frame_log_last(&series->log);
        const uint64_t first = open.number > NEIGHBOURS ? open.number - NEIGHBOURS : 0;
        const int64_t most_ns = series == main ? most_for_main_ns : most_for_others_ns;
        from_ns = least_of(from_ns, most_of(history_neighbourhood(series, first, first).from_ns,
                                            settled_ns - most_ns));
    }
    history->closed_ns = from_ns;
    os_unlock(&history->mutex);
    return from_ns;
}

struct series_finder {
    struct frame_history *history;
    uint32_t index;
};

static bool find_main_series(void *context, const struct trace_frame *frame)
{
    const struct series_finder *finder = context;
    if (frame->series != finder->index)
        return true;
    os_lock(&finder->history->mutex);
    finder->history->main = history_series_of(finder->history, frame->process, frame->name);
    os_unlock(&finder->history->mutex);
    return false;
}

/* Names and counts settle which series is the main one, unless a process has two of presents. */
static bool settle_main_series(struct frame_history *history, struct input *input)
{
    bool is_in_doubt = false;
    os_lock(&history->mutex);
    const struct history_series *main = history_main_series(history);
    for (MAP_EACH(history_series, series, &history->series))
        is_in_doubt |= main && series != main && series->process.pid == main->process.pid &&
                       strncmp(series->entry.name, "present", strlen("present")) == 0;
    os_unlock(&history->mutex);
    struct series_finder finder = {history, INPUT_NO_SERIES};
    if (is_in_doubt && !input_main_series(input, &finder.index))
        return false;
    if (finder.index != INPUT_NO_SERIES)
        input_read(input, &(struct trace_visitor){.frame = find_main_series}, &finder);
    return true;
}

static bool judge_from(struct frame_history *history, struct input *input,
                       const struct recording_status *status, bool is_first)
{
    const struct judging judging = {{INT64_MIN, INT64_MAX},
                                    status->settled_ns,
                                    !status->is_live,
                                    .shows_progress = is_first,
                                    history->judge.era};
    if (!input || !history_judge_frames(history, input, judging) ||
        (judging.is_final && !settle_main_series(history, input)))
        return false;
    os_lock(&history->mutex);
    for (MAP_EACH(history_series, series, &history->series))
        frame_log_drop_below(&series->log, judging.is_final ? FRAME_FINAL : FRAME_ABSENT);
    history->judged_ns = status->end_ns;
    history->is_final = judging.is_final;
    history->progress = 1;
    os_unlock(&history->mutex);
    return true;
}

static void *run_judge(void *context)
{
    struct frame_history *history = context;
    struct history_thread *own = &history->judge;
    char *said = NULL;
    say_into(&said);
    /* The first picture is not to wait for a core. */
    os_event_wait(&own->wake, 2000 * MS);
    const struct recording_status nothing = {.revision = UINT64_MAX, .settled_ns = INT64_MIN};
    struct recording_status judged = nothing;
    for (int64_t idle_ns = INT64_MIN; !atomic_load(&history->is_stopping);) {
        const uint64_t since_cpu_ns = os_thread_cpu_ns();
        const bool is_fresh = recording_refresh(own->recording);
        const struct recording_status status = recording_status(own->recording);
        if (enter_era(history, own, &status))
            judged = nothing;
        if (!is_fresh || status.revision != judged.revision || status.is_live != judged.is_live) {
            const bool is_first = judged.settled_ns == INT64_MIN;
            const int64_t from_ns = is_first || !status.is_live
                                        ? INT64_MIN
                                        : stretch_start_ns(history, judged.settled_ns, idle_ns);
            struct input *input =
                is_fresh ? recording_window(own->recording, from_ns, INT64_MAX) : NULL;
            const bool is_done = judge_from(history, input, &status, is_first);
            conclude(history, own, &said, input, is_done);
            /* Only a live recording can mend, and so is tried again. */
            if (is_done || !status.is_live) {
                idle_ns = judged.settled_ns;
                judged = status;
            }
        }
        rest(history, own, &judge_pace, since_cpu_ns);
    }
    say_into(NULL);
    free(said);
    return NULL;
}

/* ---- Starting and stopping ---- */

static bool start_thread(struct frame_history *history, struct history_thread *own,
                         const struct open_recording *recording, void *(*run)(void *))
{
    own->recording = recording_open_again(recording);
    recording_cancel_by(own->recording, &history->is_stopping);
    const int error = os_thread_start(&own->thread, OS_THREAD_PREFIX "frames", run, history);
    if (error)
        say("cannot start a thread: %s", strerror(error));
    own->is_running = !error;
    return !error;
}

static void stop_thread(struct history_thread *own)
{
    os_event_signal(&own->wake);
    if (own->is_running)
        os_thread_join(&own->thread);
    recording_close(own->recording);
    free(own->error);
}

struct frame_history *frame_history_start(const struct open_recording *recording)
{
    struct frame_history *history = allocated(calloc(1, sizeof *history));
    os_mutex_init(&history->mutex);
    answer_cache_init(&history->cache);
    zone_census_init(&history->census);
    history->timed_ns = history->judged_ns = history->closed_ns = INT64_MIN;
    history->asked_ns = os_monotonic_ns();
    if (start_thread(history, &history->timer, recording, run_timer) &&
        start_thread(history, &history->judge, recording, run_judge))
        return history;
    frame_history_stop(history);
    return NULL;
}

void frame_history_stop(struct frame_history *history)
{
    if (!history)
        return;
    atomic_store(&history->is_stopping, true);
    stop_thread(&history->timer);
    stop_thread(&history->judge);
    for (MAP_EACH(history_series, series, &history->series))
        frame_log_free(&series->log);
    map_clear(&history->series);
    map_clear(&history->texts);
    free(history->pauses.items);
    known_losses_free(&history->losses);
    frame_file_close(&history->file);
    answer_cache_free(&history->cache);
    zone_census_free(&history->census);
    free(history);
}
