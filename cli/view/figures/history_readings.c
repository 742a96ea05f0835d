/* Reads frames as `gpuzone frames` does, and stores them in batches, so that questions seldom wait
 * for the mutex. */
#include "cli/view/figures/history_readings.h"

enum { BATCH_FRAMES = 4096 };

struct history_reading {
    struct model model; /* first, since it shares the visitor's context */
    struct frame_history *history;
    struct judging judging;
    struct time_range whole;
    ARRAY(struct history_series *) series; /* by the input's index */
    ARRAY(struct frame_entry) batch;       /* their `series` is that index */

    /* Of the series that is being judged. */
    uint32_t index;
    uint64_t position, settled_count, last_number;
    bool lacks_earlier;
    uint64_t judged_count; /* of all series */
};

static int compare_entries(const void *left, const void *right)
{
    const struct frame_entry *a = left, *b = right;
    return a->series != b->series ? COMPARE(a->series, b->series) : COMPARE(a->number, b->number);
}

/* With the mutex. */
static bool is_current(const struct history_reading *reading)
{
    return reading->judging.era == reading->history->era;
}

static void store_batch(struct history_reading *reading)
{
    array_sort(&reading->batch, compare_entries);
    const struct frame_entry *entries = reading->batch.items;
    os_lock(&reading->history->mutex);
    for (size_t first = 0, end = 0; first < reading->batch.count && is_current(reading);
         first = end) {
        while (end < reading->batch.count && entries[end].series == entries[first].series)
            end++;
        frame_log_store(&reading->series.items[entries[first].series]->log, entries + first,
                        end - first);
    }
    os_unlock(&reading->history->mutex);
    reading->batch.count = 0;
}

static void add_entry(struct history_reading *reading, uint32_t series, struct frame_entry entry)
{
    entry.series = series;
    ARRAY_APPEND(reading->batch, entry);
    if (reading->batch.count == BATCH_FRAMES)
        store_batch(reading);
}

static void meet_series(struct history_reading *reading, const struct trace_frame *frame)
{
    struct history_series **series = ARRAY_AT(reading->series, frame->series);
    if (*series)
        return;
    os_lock(&reading->history->mutex);
    *series = history_series_of(reading->history, frame->process, frame->name);
    os_unlock(&reading->history->mutex);
}

static struct history_reading reading_start(struct frame_history *history, struct input *input)
{
    os_lock(&history->mutex);
    history->chosen_name = text_keep(&history->texts, input_selection(input)->series);
    os_unlock(&history->mutex);
    return (struct history_reading){.history = history,
                                    .whole = {input_start_ns(input), input_end_ns(input)}};
}

static void reading_end(struct history_reading *reading)
{
    store_batch(reading);
    free(reading->series.items);
    free(reading->batch.items);
}

static bool note_pause(void *context, const struct trace_pause *pause)
{
    struct frame_history *history = ((struct history_reading *)context)->history;
    os_lock(&history->mutex);
    if (is_current(context))
        history_add_pause(history, pause);
    os_unlock(&history->mutex);
    return true;
}

static bool time_frame(void *context, const struct trace_frame *frame)
{
    const struct history_reading *reading = context;
    if (frame->unfinished || frame->start_ns < reading->judging.kept.from_ns)
        return true;
    meet_series(context, frame);
    add_entry(context, frame->series,
              (struct frame_entry){frame->number, frame->start_ns, frame->end_ns, NO_TIME, NO_TIME,
                                   NO_TIME, FRAME_TIMED, .is_start_up = frame_is_start_up(frame)});
    return true;
}

bool history_time_frames(struct frame_history *history, struct input *input, int64_t from_ns,
                         uint64_t era)
{
    static const struct trace_visitor visitor = {.frame = time_frame, .pause = note_pause};
    struct history_reading reading = reading_start(history, input);
    reading.judging = (struct judging){.kept.from_ns = from_ns, .era = era};
    const bool whole = input_read(input, &visitor, &reading);
    reading_end(&reading);
    return whole;
}

/* Reading the events is taken to be one half of the work, and judging the frames the other. */
static void show_progress(struct history_reading *reading, uint64_t count, double halves)
{
    if (!reading->judging.shows_progress || count % 256)
        return;
    os_lock(&reading->history->mutex);
    reading->history->progress = fmax(reading->history->progress, fmin(halves / 2, 0.99));
    os_unlock(&reading->history->mutex);
}

static bool model_frame(void *context, const struct trace_frame *frame)
{
    struct history_reading *reading = context;
    const struct time_range whole = reading->whole;
    if (!frame->unfinished)
        meet_series(reading, frame);
    show_progress(reading, reading->model.frames.marks.count,
                  (double)(frame->end_ns - whole.from_ns) /
                      (double)most_of(1, whole.to_ns - whole.from_ns));
    return model_visitor.frame(context, frame);
}

static bool model_pause(void *context, const struct trace_pause *pause)
{
    return note_pause(context, pause) &&
           (!model_visitor.pause || model_visitor.pause(context, pause));
}

static bool note_loss(void *context, const struct trace_loss *loss)
{
    struct frame_history *history = ((struct history_reading *)context)->history;
    const struct loss_stats row = {loss->cause, loss->meaning,
                                   loss->process ? loss->process->pid : 0, loss->count};
    os_lock(&history->mutex);
    if (is_current(context))
        known_losses_add(&history->losses, &row);
    os_unlock(&history->mutex);
    return true;
}

static enum frame_grade grade_of_next(const struct history_reading *reading)
{
    if (reading->judging.is_final)
        return FRAME_FINAL;
    if (reading->lacks_earlier && reading->position < NEIGHBOURS)
        return FRAME_FIRST_READ;
    return reading->position + NEIGHBOURS < reading->settled_count ? FRAME_JUDGED
                                                                   : FRAME_PROVISIONAL;
}

static bool is_known(const struct history_reading *reading, uint64_t number)
{
    os_lock(&reading->history->mutex);
    const struct frame_entry entry =
        frame_log_from_number(&reading->series.items[reading->index]->log, number);
    os_unlock(&reading->history->mutex);
    return entry.grade && entry.number == number;
}

static bool take_row(void *context, const struct frame_row *row)
{
    struct history_reading *reading = context;
    /* Numbers jump at a pause, and no frame is compared with those beyond one. */
    reading->lacks_earlier = reading->position
                                 ? reading->lacks_earlier && row->frame == reading->last_number + 1
                                 : is_known(reading, row->frame - 1);
    reading->last_number = row->frame;
    if (time_range_has(reading->judging.kept, row->start_ns, row->start_ns + row->duration_ns))
        add_entry(reading, reading->index, frame_entry_of(row, grade_of_next(reading)));
    reading->position++;
    reading->judged_count++;
    show_progress(reading, reading->judged_count,
                  1 + (double)reading->judged_count / (double)reading->model.frames.marks.count);
    return !atomic_load(&reading->history->is_stopping);
}

static void judge_series(struct history_reading *reading, const struct series_facts *series)
{
    reading->index = series->index;
    reading->position = 0;
    reading->settled_count = series->count;
    struct frame_mark_row mark;
    struct row_cursor marks =
        rows_between(&reading->model.frames.marks, series->index, INT64_MAX, INT64_MAX);
    while (row_previous(&marks, &mark) && mark.end_ns > reading->judging.settled_ns)
        reading->settled_count--;
    frames_each(&reading->model, series->index, take_row, reading);
}

bool history_judge_frames(struct frame_history *history, struct input *input,
                          struct judging judging)
{
    struct history_reading reading = reading_start(history, input);
    reading.judging = judging;
    model_init(&reading.model, input_selection(input));
    struct trace_visitor visitor = model_visitor;
    visitor.frame = model_frame;
    visitor.pause = model_pause;
    visitor.loss = note_loss;
    const bool whole = input_read_both(input, &visitor, &model_dropped_visitor, &reading);
    if (whole && reading.model.frames.marks.count) {
        model_finish(&reading.model);
        for (ARRAY_EACH(series, reading.model.frames.series))
            if (series->process)
                judge_series(&reading, series);
    }
    reading_end(&reading);
    model_free(&reading.model);
    return whole && !atomic_load(&history->is_stopping);
}
