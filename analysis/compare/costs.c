/* Finds the frames of a run, and shares each call's cost out among them. */
#include "analysis/compare/costs.h"

#include "format/hash.h"

enum { MOST_CALL_BLOCKS = 8192, MOST_FRAME_BLOCKS = 2048 };

struct block_cost {
    size_t block;
    double total_ns, drawn_ns; /* in all its frames, and in the one that was drawn */
};

struct frame_hole {
    int64_t from_ns, to_ns;
    int64_t removed_ns; /* by this and all before it */
};

/* Drawing every n-th time would be blind to a pattern that repeats, such as a frame's passes. */
static uint64_t random_below(const struct sampled_series *series, uint64_t salt, uint64_t limit)
{
    return hash_word(hash_word(hash_word(0, series->count), salt), 0) % limit;
}

static void join_pairs(struct sampled_series *series)
{
    struct series_block *items = series->blocks.items;
    series->blocks.count /= 2;
    series->stride *= 2;
    for (size_t i = 0; i < series->blocks.count; i++) {
        const int64_t total_ns = saturating_sum(items[2 * i].total_ns, items[2 * i + 1].total_ns);
        items[i] = items[2 * i + random_below(series, i, 2)];
        items[i].total_ns = total_ns;
    }
}

/* `most_blocks` is even. The same times give the same draws. */
static void sampled_series_add(struct sampled_series *series, size_t most_blocks, int64_t ns,
                               int64_t extra_ns)
{
    if (series->count == 0)
        series->stride = 1;
    const uint64_t position = series->count++ & (series->stride - 1);
    if (position == 0) {
        if (series->blocks.count == most_blocks)
            join_pairs(series);
        ARRAY_APPEND(series->blocks, ((struct series_block){ns, ns, extra_ns}));
        return;
    }
    struct series_block *last = &series->blocks.items[series->blocks.count - 1];
    last->total_ns = saturating_sum(last->total_ns, ns);
    if (random_below(series, 0, position + 1) == 0)
        *last = (struct series_block){last->total_ns, ns, extra_ns};
}

/* The last hole that begins at or before the moment; or NULL. */
static const struct frame_hole *hole_before(const struct counted_frames *frames, int64_t ns)
{
    uint64_t next = 0;
    BISECT(next, frames->holes.count, frames->holes.items[middle].from_ns <= ns);
    return next ? &frames->holes.items[next - 1] : NULL;
}

static bool is_in_hole(const struct counted_frames *frames, int64_t ns)
{
    const struct frame_hole *hole = hole_before(frames, ns);
    return hole && ns < hole->to_ns;
}

static int64_t time_without_holes(const struct counted_frames *frames, int64_t ns)
{
    const struct frame_hole *hole = hole_before(frames, ns);
    return hole ? most_of(ns, hole->to_ns) - hole->removed_ns : ns;
}

/* From the end of the frames so far, if a pause lies between that and `to_ns`. */
static void hole_add(struct counted_frames *frames, int64_t to_ns)
{
    const int64_t removed_ns =
        frames->holes.count ? frames->holes.items[frames->holes.count - 1].removed_ns : 0;
    const int64_t from_ns = frames->end_ns + removed_ns;
    if (paused_ns(&frames->pauses, frames->process, from_ns, to_ns))
        ARRAY_APPEND(frames->holes,
                     ((struct frame_hole){from_ns, to_ns, removed_ns + (to_ns - from_ns)}));
}

void counted_frames_add(struct counted_frames *frames, const struct trace_frame *frame)
{
    if (frame->series != frames->series || frame->unfinished || frame_is_start_up(frame))
        return;
    frames->process = frame->process;
    hole_add(frames, frame->start_ns);
    if (!frames->lengths.count)
        frames->start_ns = frames->end_ns = time_without_holes(frames, frame->start_ns);
    const int64_t length_ns =
        most_of(time_without_holes(frames, frame->end_ns) - frames->end_ns, 0);
    sampled_series_add(&frames->lengths, MOST_FRAME_BLOCKS, length_ns, frames->end_ns);
    frames->end_ns += length_ns;
    frames->end_on_gpu = frame->ends_on_gpu;
}

void counted_frames_finish(struct counted_frames *frames)
{
    if (frames->process)
        hole_add(frames, INT64_MAX);
    const size_t count = frames->lengths.blocks.count;
    frames->starts_ns = allocated(calloc(count + 1, sizeof *frames->starts_ns));
    frames->starts_ns[0] = frames->start_ns;
    for (size_t i = 0; i < count; i++)
        frames->starts_ns[i + 1] = frames->starts_ns[i] + frames->lengths.blocks.items[i].total_ns;
}

bool counted_frames_hold(const struct counted_frames *frames, int64_t ns)
{
    const int64_t counted_ns = time_without_holes(frames, ns);
    return counted_ns >= frames->start_ns && counted_ns < frames->end_ns && !is_in_hole(frames, ns);
}

void counted_frames_free(struct counted_frames *frames)
{
    free(frames->lengths.blocks.items);
    free(frames->starts_ns);
    free(frames->holes.items);
    pauses_free(&frames->pauses);
    *frames = (struct counted_frames){0};
}

/* The block of frames that holds the time; the first block, for a time before them all. */
static size_t block_at(const struct counted_frames *frames, int64_t ns)
{
    uint64_t next = 1;
    BISECT(next, frames->lengths.blocks.count, frames->starts_ns[middle] <= ns);
    return (size_t)next - 1;
}

/* Calls come roughly in order, so the search is from the end. */
static struct block_cost *cost_in(struct costs *costs, size_t block)
{
    size_t position = costs->by_frame.count;
    while (position && costs->by_frame.items[position - 1].block > block)
        position--;
    if (position && costs->by_frame.items[position - 1].block == block)
        return &costs->by_frame.items[position - 1];
    ARRAY_INSERT(costs->by_frame, position, (struct block_cost){.block = block});
    return &costs->by_frame.items[position];
}

static double share_within(int64_t start_ns, int64_t length_ns, int64_t from_ns, int64_t to_ns)
{
    const int64_t shared_ns = least_of(start_ns + length_ns, to_ns) - most_of(start_ns, from_ns);
    return shared_ns > 0 ? (double)shared_ns / (double)length_ns : 0;
}

/* Cutting short calls at the edges of frames would only add noise, so these count as a moment. */
static int64_t reach_ns(const struct counted_frames *frames, struct zone_call call)
{
    const int64_t frame_ns = (frames->end_ns - frames->start_ns) / (int64_t)frames->lengths.count;
    return call.spread_ns / 2 > frame_ns ? call.spread_ns : 1;
}

void costs_add(struct costs *costs, const struct counted_frames *frames, struct zone_call call)
{
    if (frames->holes.count) {
        const int64_t start_ns = time_without_holes(frames, call.start_ns);
        const bool is_cut_off = is_in_hole(frames, call.start_ns);
        call.spread_ns =
            time_without_holes(frames, saturating_sum(call.start_ns, call.spread_ns)) - start_ns;
        call.start_ns = start_ns;
        if (is_cut_off && reach_ns(frames, call) == 1)
            return;
    }
    sampled_series_add(&costs->calls, MOST_CALL_BLOCKS, call.cost_ns, call.duration_ns);
    costs->has_idle_time |= call.cost_ns < call.duration_ns;
    if (!frames->lengths.count)
        return;
    const int64_t length_ns = reach_ns(frames, call);
    const int64_t *starts_ns = frames->starts_ns;
    const double inside = share_within(call.start_ns, length_ns, frames->start_ns, frames->end_ns);
    costs->calls_in_frames += inside;
    costs->calls_outside_frames += inside == 0;
    if (inside == 0)
        return;
    for (size_t i = block_at(frames, call.start_ns);
         i < frames->lengths.blocks.count && starts_ns[i] < call.start_ns + length_ns; i++) {
        const struct series_block *drawn = &frames->lengths.blocks.items[i];
        struct block_cost *cost = cost_in(costs, i);
        cost->total_ns += (double)call.cost_ns *
                          share_within(call.start_ns, length_ns, starts_ns[i], starts_ns[i + 1]);
        cost->drawn_ns +=
            (double)call.cost_ns * share_within(call.start_ns, length_ns, drawn->extra_ns,
                                                drawn->extra_ns + drawn->drawn_ns);
    }
}

void costs_free(struct costs *costs)
{
    free(costs->calls.blocks.items);
    free(costs->by_frame.items);
    *costs = (struct costs){0};
}

/* `values` has the totals of the series' blocks, and then their drawn times. Frees it. */
static void average_both(const struct sampled_series *series, double *values,
                         struct average averages[AVERAGE_COUNT])
{
    const size_t count = series->blocks.count;
    averages[AVERAGE_MEAN] = mean_of(values, series->stride, series->count);
    averages[AVERAGE_TRIMMED] = trimmed_mean_of(values + count, count);
    free(values);
}

void costs_per_frame(const struct costs *costs, const struct counted_frames *frames,
                     struct average averages[AVERAGE_COUNT])
{
    const size_t count = frames->lengths.blocks.count;
    double *values = allocated(calloc(2 * count, sizeof *values));
    for (ARRAY_EACH(cost, costs->by_frame)) {
        values[cost->block] = cost->total_ns;
        values[count + cost->block] = cost->drawn_ns;
    }
    average_both(&frames->lengths, values, averages);
    /* The drawn frames of a long run tell little of a zone that is in few. */
    if (frames->lengths.stride > 1 && costs->by_frame.count < count / 4)
        averages[AVERAGE_TRIMMED] = averages[AVERAGE_MEAN];
}

void sampled_series_averages(const struct sampled_series *series,
                             struct average averages[AVERAGE_COUNT])
{
    const size_t count = series->blocks.count;
    double *values = allocated(calloc(2 * count, sizeof *values));
    for (size_t i = 0; i < count; i++) {
        values[i] = (double)series->blocks.items[i].total_ns;
        values[count + i] = (double)series->blocks.items[i].drawn_ns;
    }
    average_both(series, values, averages);
}
