/* The answers `frames`, `hitch` and `frame`, which start from the frame history. */
#include "cli/explain/explain_input.h"
#include "cli/view/figures/answers.h"
#include "cli/view/figures/history_state.h"
#include "cli/view/figures/shapes.h"
#include "cli/view/figures/summary.h"
#include "os/clocks.h"
#include "os/command/files.h"

#include <inttypes.h>

static bool history_is_sound(const struct frame_history *history)
{
    const char *error = history->judge.error ? history->judge.error : history->timer.error;
    if (history->file.error)
        say("cannot use a temporary file in %s: %s; TMPDIR chooses another folder",
            os_temporary_folder(), strerror(history->file.error));
    else if (error)
        say("%s", error);
    return !history->file.error && !error;
}

/* Takes the history's mutex, unless it fails. The series is NULL if there is none yet: an address
 * may name one before the history has met it. */
static bool lock_series(const struct question *question, struct history_series **series)
{
    struct frame_history *history = question->history;
    int64_t id = -1;
    if (!question_number(question, "series", 0, UINT32_MAX, &id))
        return false;
    os_lock(&history->mutex);
    *series = id < 0 ? history_main_series(history) : history_series_with_id(history, (uint64_t)id);
    if (!*series && id >= 0 && history->is_final)
        say("there is no series %" PRId64, id);
    else if (history_is_sound(history))
        return true;
    os_unlock(&history->mutex);
    return false;
}

static bool is_complete(const struct question *question, int64_t to_ns)
{
    const struct frame_history *history = question->history;
    const struct recording_status status = recording_status(question->recording);
    return history->is_final ||
           (status.is_live && (to_ns <= history->closed_ns || history->judged_ns >= status.end_ns));
}

/* Reading a small part of the recording is worth the time that it takes from the judge. */
static void note_interest(const struct question *question, struct history_series *series,
                          struct time_range range)
{
    enum { LEAST_PARTS = 8 };
    struct frame_history *history = question->history;
    const struct recording_status status = recording_status(question->recording);
    const int64_t now_ns = os_monotonic_ns();
    const bool was_resting = now_ns - history->asked_ns > NS_PER_S;
    const bool has_wish = series && history->progress < 1 &&
                          least_of(range.to_ns, status.end_ns) - range.from_ns <
                              (status.end_ns - status.start_ns) / LEAST_PARTS;
    history->asked_ns = now_ns;
    history->wish.series = has_wish ? series : NULL;
    history->wish.range = range;
    if (has_wish || was_resting)
        os_event_signal(&history->timer.wake);
}

/* A range with no `to` also has the frames that came after the recording was last refreshed. */
static bool frames_range(const struct question *question, struct time_range *range)
{
    if (!question_range(question, range))
        return false;
    if (!question_text(question, "to")) {
        os_lock(&question->history->mutex);
        range->to_ns = most_of(range->to_ns, question->history->timed_ns) + 1;
        os_unlock(&question->history->mutex);
    }
    range->from_ns = most_of(range->from_ns, recording_status(question->recording).start_ns);
    range->to_ns = most_of(range->to_ns, range->from_ns);
    return true;
}

/* The log forgets whole blocks, and a process may have dropped more than the recording has. */
static struct time_range held_of(const struct history_series *series, struct time_range range)
{
    range.from_ns = least_of(most_of(range.from_ns, series->process.start_ns), range.to_ns);
    return range;
}

bool answer_frames(const struct question *question, struct page_writer *page)
{
    struct frame_history *history = question->history;
    const int64_t origin_ns = recording_status(question->recording).origin_ns;
    int64_t columns = 1000;
    struct time_range range;
    struct history_series *series;
    if (!question_number(question, "columns", 1, MOST_FRAME_COLUMNS, &columns) ||
        !frames_range(question, &range) || !lock_series(question, &series))
        return false;
    note_interest(question, series, range);
    struct frames_overview overview = {.series = series ? series->entry.index : NO_SERIES,
                                       history_pauses(history, series, range),
                                       is_complete(question, range.to_ns),
                                       history->progress};
    for (MAP_EACH(history_series, each, &history->series))
        if (each->log.count)
            ARRAY_APPEND(
                overview.all_series,
                ((struct series_entry){each->entry.index, each->process.pid, each->entry.name,
                                       each->process.name, each->log.count}));
    struct frame_chart chart = {0};
    if (series)
        chart = frame_log_chart(&series->log, origin_ns, held_of(series, range), (uint64_t)columns);
    const bool is_sound = history_is_sound(history);
    os_unlock(&history->mutex);
    frame_chart_write(page, &chart, &overview, origin_ns);
    frame_chart_free(&chart);
    free(overview.all_series.items);
    free(overview.pauses.items);
    return is_sound;
}

bool answer_hitch(const struct question *question, struct page_writer *page)
{
    const bool wants_next = question_text(question, "after");
    const bool wants_last = question_text(question, "before");
    struct time_range range;
    struct history_series *series;
    if (!frames_range(question, &range) || !question_time(question, "after", &range.from_ns) ||
        !question_time(question, "before", &range.to_ns) || !lock_series(question, &series))
        return false;
    range.from_ns += wants_next;
    const struct frame_entry found =
        !series ? (struct frame_entry){0}
        : wants_next || wants_last
            ? frame_log_hitch(&series->log, held_of(series, range), wants_last)
            : frame_log_worst(&series->log, held_of(series, range));
    json_bool(&page->json, "isComplete",
              is_complete(question, wants_next && found.grade ? found.end_ns : range.to_ns));
    os_unlock(&question->history->mutex);
    if (!found.grade) {
        json_null(&page->json, "found");
        return true;
    }
    json_begin_object(&page->json, "found");
    json_uint(&page->json, "frame", found.number);
    write_span(&page->json, found.start_ns, found.end_ns,
               recording_status(question->recording).origin_ns);
    json_bool(&page->json, "isHitch", found.is_hitch);
    json_end_object(&page->json);
    return true;
}

struct asked_frame {
    struct history_series *series;
    uint64_t number; /* 0 if there is no such frame */
    struct time_range window;
    bool is_provisional;
    struct frame_row row;
};

/* Takes the history's mutex, once the timer has read all that the question's recording holds. */
static bool lock_timed_series(const struct question *question, struct history_series **series)
{
    const struct frame_history *history = question->history;
    const int64_t end_ns = recording_status(question->recording).end_ns;
    while (!atomic_load(question->is_cancelled) && lock_series(question, series)) {
        if (history->is_final || history->timed_ns >= end_ns)
            return true;
        os_unlock(&question->history->mutex);
        os_event_signal(&question->history->timer.wake);
        os_sleep_ns(NS_PER_S / 200);
    }
    return false;
}

static bool find_frame(const struct question *question, struct asked_frame *asked)
{
    const struct recording_status status = recording_status(question->recording);
    int64_t number = 0, at_ns = NO_TIME;
    if (!question_number(question, "frame", 1, INT64_MAX - NEIGHBOURS, &number) ||
        !question_time(question, "at", &at_ns))
        return false;
    if (!number && at_ns == NO_TIME) {
        say("'frame' or 'at' must say which frame");
        return false;
    }
    if (!lock_timed_series(question, &asked->series))
        return false;
    struct frame_log *log = asked->series ? &asked->series->log : NULL;
    const struct frame_entry entry = !log     ? (struct frame_entry){0}
                                     : number ? frame_log_from_number(log, (uint64_t)number)
                                              : frame_log_from_time(log, at_ns);
    if (entry.grade && (number ? entry.number == (uint64_t)number : entry.start_ns <= at_ns)) {
        asked->number = entry.number;
        asked->window = history_neighbourhood(asked->series, entry.number, entry.number);
        const struct frame_entry last = frame_log_from_number(log, entry.number + NEIGHBOURS);
        asked->is_provisional = status.is_live && (!last.grade || last.end_ns > status.settled_ns);
    }
    os_unlock(&question->history->mutex);
    if (!asked->number && number)
        say("the recording holds no frame %" PRId64, number);
    else if (!asked->number)
        say("the recording holds no frame at %s", time_text(at_ns - status.origin_ns).text);
    return asked->number;
}

static bool keep_asked_row(void *context, const struct frame_row *row)
{
    struct asked_frame *asked = context;
    asked->row = *row;
    return row->frame != asked->number;
}

bool answer_frame(const struct question *question, struct page_writer *page)
{
    struct asked_frame asked = {0};
    struct input *input =
        find_frame(question, &asked)
            ? recording_window(question->recording, asked.window.from_ns, asked.window.to_ns)
            : NULL;
    if (!input)
        return false;
    const struct explain_options options = {asked.number, .take_frame = keep_asked_row,
                                            .context = &asked, .series = asked.series->entry.name,
                                            .pid = (uint32_t)asked.series->entry.number};
    struct explanation explanation;
    const bool is_explained = explain_input(input, options, &explanation);
    if (is_explained)
        frame_write(page,
                    &(struct judged_frame){asked.series->entry.index, &asked.row,
                                           &explanation.verdicts.items[1], asked.is_provisional},
                    recording_status(question->recording).origin_ns);
    explanation_free(&explanation);
    input_close(input);
    return is_explained;
}
