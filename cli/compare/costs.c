/* Finds the frames of a run, and shares each call's cost out among them. */
#include "cli/compare/costs.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CALL_STRETCHES = 8192, MOST_FRAME_STRETCHES = 2048 };

struct stretch_cost {
    size_t stretch;
    double total_ns, drawn_ns; /* in all its frames, and in the one that was drawn */
};

struct frame_reading {
    struct counted_frames *frames;
    uint32_t series;
    int64_t start_ns, end_ns;
};

static bool count_frame(void *context, const struct trace_frame *frame)
{
    struct frame_reading *reading = context;
    struct series *lengths = &reading->frames->lengths;
    if (frame->series != reading->series || frame->unfinished || frame_is_start_up(frame))
        return true;
    if (!lengths->count)
        reading->start_ns = reading->end_ns = frame->start_ns;
    const int64_t length_ns = most_of(frame->end_ns - reading->end_ns, 0);
    series_add(lengths, MOST_FRAME_STRETCHES, length_ns, reading->end_ns);
    reading->end_ns += length_ns;
    reading->frames->end_on_gpu = frame->ends_on_gpu;
    return true;
}

bool counted_frames_read(struct counted_frames *frames, struct input *input)
{
    static const struct trace_visitor visitor = {.frame = count_frame};
    struct frame_reading reading = {.frames = frames};
    *frames = (struct counted_frames){0};
    const bool whole = input_main_series(input, &reading.series) &&
                       (reading.series == INPUT_NO_SERIES || input_read(input, &visitor, &reading));
    const size_t count = frames->lengths.stretches.count;
    frames->starts_ns = allocated(calloc(count + 1, sizeof *frames->starts_ns));
    frames->starts_ns[0] = reading.start_ns;
    for (size_t i = 0; i < count; i++)
        frames->starts_ns[i + 1] =
            frames->starts_ns[i] + frames->lengths.stretches.items[i].total_ns;
    return whole;
}

static int64_t end_of(const struct counted_frames *frames)
{
    return frames->starts_ns[frames->lengths.stretches.count];
}

bool counted_frames_hold(const struct counted_frames *frames, int64_t ns)
{
    return ns >= frames->starts_ns[0] && ns < end_of(frames);
}

void counted_frames_free(struct counted_frames *frames)
{
    free(frames->lengths.stretches.items);
    free(frames->starts_ns);
}

/* The first, for a time before them all. */
static size_t stretch_at(const struct counted_frames *frames, int64_t ns)
{
    size_t low = 0;
    for (size_t high = frames->lengths.stretches.count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        if (frames->starts_ns[middle] <= ns)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Calls come roughly in order, so the search is from the end. */
static struct stretch_cost *cost_in(struct costs *costs, size_t stretch)
{
    size_t place = costs->by_frame.count;
    while (place && costs->by_frame.items[place - 1].stretch > stretch)
        place--;
    if (place && costs->by_frame.items[place - 1].stretch == stretch)
        return &costs->by_frame.items[place - 1];
    ARRAY_APPEND(costs->by_frame, (struct stretch_cost){0});
    struct stretch_cost *added = &costs->by_frame.items[place];
    memmove(added + 1, added, (costs->by_frame.count - 1 - place) * sizeof *added);
    *added = (struct stretch_cost){.stretch = stretch};
    return added;
}

static double share_within(int64_t start_ns, int64_t length_ns, int64_t from_ns, int64_t to_ns)
{
    const int64_t shared_ns = least_of(start_ns + length_ns, to_ns) - most_of(start_ns, from_ns);
    return shared_ns > 0 ? (double)shared_ns / (double)length_ns : 0;
}

/* Cutting short calls at the edges of frames would only add noise, so these count as a moment. */
static int64_t reach_ns(const struct counted_frames *frames, struct call call)
{
    const int64_t frame_ns =
        (end_of(frames) - frames->starts_ns[0]) / (int64_t)frames->lengths.count;
    return call.may_span_frames && call.duration_ns / 2 > frame_ns ? call.duration_ns : 1;
}

void costs_add(struct costs *costs, const struct counted_frames *frames, struct call call)
{
    series_add(&costs->calls, MOST_CALL_STRETCHES, call.cost_ns, call.duration_ns);
    costs->has_idle_time |= call.cost_ns < call.duration_ns;
    if (!frames->lengths.count)
        return;
    const int64_t length_ns = reach_ns(frames, call);
    const int64_t *starts_ns = frames->starts_ns;
    const double inside = share_within(call.start_ns, length_ns, starts_ns[0], end_of(frames));
    costs->calls_in_frames += inside;
    costs->calls_outside_frames += inside == 0;
    if (inside == 0)
        return;
    for (size_t i = stretch_at(frames, call.start_ns);
         i < frames->lengths.stretches.count && starts_ns[i] < call.start_ns + length_ns; i++) {
        const struct stretch *drawn = &frames->lengths.stretches.items[i];
        struct stretch_cost *cost = cost_in(costs, i);
        cost->total_ns += (double)call.cost_ns *
                          share_within(call.start_ns, length_ns, starts_ns[i], starts_ns[i + 1]);
        cost->drawn_ns +=
            (double)call.cost_ns * share_within(call.start_ns, length_ns, drawn->note_ns,
                                                drawn->note_ns + drawn->drawn_ns);
    }
}

void costs_free(struct costs *costs)
{
    free(costs->calls.stretches.items);
    free(costs->by_frame.items);
    *costs = (struct costs){0};
}

/* `values` has the totals of the series' stretches, and then their draws. Frees it. */
static void average_both(const struct series *series, double *values,
                         struct average averages[AVERAGE_COUNT])
{
    const size_t count = series->stretches.count;
    averages[AVERAGE_MEAN] = mean_of(values, series->stride, series->count);
    averages[AVERAGE_TRIMMED] = trimmed_mean_of(values + count, count);
    free(values);
}

void costs_per_frame(const struct costs *costs, const struct counted_frames *frames,
                     struct average averages[AVERAGE_COUNT])
{
    const size_t count = frames->lengths.stretches.count;
    double *values = allocated(calloc(2 * count, sizeof *values));
    for (size_t i = 0; i < costs->by_frame.count; i++) {
        const struct stretch_cost *cost = &costs->by_frame.items[i];
        values[cost->stretch] = cost->total_ns;
        values[count + cost->stretch] = cost->drawn_ns;
    }
    average_both(&frames->lengths, values, averages);
    /* The drawn frames of a long run tell little of a zone that is in few. */
    if (frames->lengths.stride > 1 && costs->by_frame.count < count / 4)
        averages[AVERAGE_TRIMMED] = averages[AVERAGE_MEAN];
}

void series_averages(const struct series *series, struct average averages[AVERAGE_COUNT])
{
    const size_t count = series->stretches.count;
    double *values = allocated(calloc(2 * count, sizeof *values));
    for (size_t i = 0; i < count; i++) {
        values[i] = (double)series->stretches.items[i].total_ns;
        values[count + i] = (double)series->stretches.items[i].drawn_ns;
    }
    average_both(series, values, averages);
}
