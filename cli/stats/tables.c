/* The columns of `stats`. Their keys are its interface for scripts. */
#include "cli/stats/tables.h"

#include "analysis/stats/tally_finish.h"

bool stats_read(struct input *input, bool splits_by_size, struct stats *stats)
{
    const struct selection *selection = input_selection(input);
    *stats = (struct stats){.start_ns = most_of(input_start_ns(input), selection->from_ns),
                            .end_ns = least_of(input_end_ns(input), selection->to_ns)};
    struct tally tally;
    tally_init(&tally, selection, splits_by_size, stats);
    const struct trace_visitor dropped = tally_dropped_visitor();
    const bool whole = input_read_both(input, &tally_visitor, &dropped, &tally);
    tally_finish(&tally);
    return whole;
}

/* clang-format off */
#define PID(row) COLUMN_IF_VARIED(row, pid, ID, "pid")
/* NOLINTBEGIN(bugprone-macro-parentheses): the prefix is joined to a literal. */
#define DURATION(row, member, field, type, prefix, heading) \
    {prefix #field, heading, COLUMN_##type, offsetof(row, member) + offsetof(struct durations, field), false}
/* NOLINTEND(bugprone-macro-parentheses) */
/* The arguments after the prefix of the keys are headings. */
#define SUMS(row, member, prefix, count_, total) \
    DURATION(row, member, count, COUNT, prefix, count_), \
    DURATION(row, member, total_ns, TIME, prefix, total)
#define SPREAD(row, member, prefix, min, median, p95, p99, max) \
    DURATION(row, member, min_ns, TIME, prefix, min), \
    DURATION(row, member, median_ns, TIME, prefix, median), \
    DURATION(row, member, p95_ns, TIME, prefix, p95), \
    DURATION(row, member, p99_ns, TIME, prefix, p99), \
    DURATION(row, member, max_ns, TIME, prefix, max)
#define ZONE_TIMES \
    SUMS(struct zone_stats, time, "", "count", "total"), \
    COLUMN(struct zone_stats, self_ns, TIME, "self"), \
    SPREAD(struct zone_stats, time, "", "min", "median", "p95", "p99", "max")
#define PER_FRAME COLUMN_IF_VARIED(struct zone_stats, per_frame_ns, TIME, "per frame")
#define FRAME_SUM(row, field, type, heading) \
    {#field, heading, COLUMN_##type, offsetof(row, sums) + offsetof(struct frame_sums, field), false}
/* clang-format on */

static const struct column frame_columns[] = {
    COLUMN(struct frame_stats, name, TEXT, "series"),
    PID(struct frame_stats),
    SUMS(struct frame_stats, time, "", "count", NULL),
    COLUMN(struct frame_stats, fps, NUMBER, "FPS"),
    COLUMN(struct frame_stats, low_1_percent_fps, NUMBER, "1% low"),
    SPREAD(struct frame_stats, time, "", "min", "median", "p95", "p99", "max"),
    FRAME_SUM(struct frame_stats, hitch_count, COUNT, "hitches"),
    FRAME_SUM(struct frame_stats, cpu_busy_ns, TIME, NULL),
    FRAME_SUM(struct frame_stats, cpu_wait_ns, TIME, NULL),
    FRAME_SUM(struct frame_stats, gpu_busy_ns, TIME, NULL),
    FRAME_SUM(struct frame_stats, gpu_wait_ns, TIME, NULL),
    COLUMN(struct frame_stats, gpu_latency_median_ns, TIME, "GPU latency"),
};

static const struct column cause_columns[] = {
    COLUMN(struct cause_stats, name, TEXT, "cause"),
    COLUMN_IF_VARIED(struct cause_stats, series, TEXT, "series"),
    PID(struct cause_stats),
    FRAME_SUM(struct cause_stats, count, COUNT, "frames"),
    FRAME_SUM(struct cause_stats, hitch_count, COUNT, "hitches"),
    FRAME_SUM(struct cause_stats, total_ns, TIME, "total"),
    FRAME_SUM(struct cause_stats, cpu_busy_ns, TIME, "CPU busy"),
    FRAME_SUM(struct cause_stats, cpu_wait_ns, TIME, "CPU wait"),
    FRAME_SUM(struct cause_stats, gpu_busy_ns, TIME, "GPU busy"),
    FRAME_SUM(struct cause_stats, gpu_wait_ns, TIME, "GPU wait"),
};

static const struct column display_columns[] = {
    COLUMN(struct display_stats, name, TEXT, "series"),
    PID(struct display_stats),
    COLUMN(struct display_stats, present_mode, TEXT, "mode"),
    COLUMN(struct display_stats, source, TEXT, "source"),
    COLUMN_IF_VARIED(struct display_stats, refresh_ns, TIME, "refresh"),
    COLUMN(struct display_stats, shown_count, COUNT, "shown"),
    COLUMN(struct display_stats, dropped_count, NUMBER, "dropped"),
    COLUMN(struct display_stats, unknown_count, COUNT, "unknown"),
    COLUMN(struct display_stats, missed_refreshes, NUMBER, "missed refreshes"),
    COLUMN_IF_VARIED(struct display_stats, latency_median_ns, TIME, "latency"),
    COLUMN_IF_VARIED(struct display_stats, latency_p99_ns, TIME, "p99"),
    COLUMN(struct display_stats, latency_max_ns, TIME, NULL),
    COLUMN_IF_VARIED(struct display_stats, on_screen_median_ns, TIME, "on screen"),
    COLUMN_IF_VARIED(struct display_stats, on_screen_max_ns, TIME, "max"),
};

static const struct column queue_columns[] = {
    COLUMN(struct queue_stats, name, TEXT, "queue"),
    PID(struct queue_stats),
    COLUMN(struct queue_stats, api, TEXT, NULL),
    COLUMN(struct queue_stats, device, TEXT, NULL),
    COLUMN(struct queue_stats, busy_ns, TIME, "busy"),
    COLUMN(struct queue_stats, busy_share, SHARE, "share"),
    SUMS(struct queue_stats, delay, "delay_", "submits", NULL),
    SPREAD(struct queue_stats, delay, "delay_", NULL, "median delay", "p95", "p99", "max"),
};

static const struct column gpu_zone_columns[] = {
    COLUMN(struct zone_stats, name, TEXT, "zone"),
    COLUMN(struct zone_stats, kind, TEXT, "kind"),
    COLUMN_IF_VARIED(struct zone_stats, size, TEXT, "size"),
    PID(struct zone_stats),
    COLUMN_IF_VARIED(struct zone_stats, queue, TEXT, "queue"),
    ZONE_TIMES,
    PER_FRAME,
};

static const struct column cpu_zone_columns[] = {
    COLUMN(struct zone_stats, name, TEXT, "zone"),
    PID(struct zone_stats),
    ZONE_TIMES,
    COLUMN_IF_VARIED(struct zone_stats, unfinished_count, COUNT, "unfinished"),
    PER_FRAME,
};

static const struct column lock_columns[] = {
    COLUMN(struct lock_stats, name, TEXT, "lock"),
    PID(struct lock_stats),
    COLUMN(struct lock_stats, contended_count, COUNT, "contended"),
    SUMS(struct lock_stats, wait, "wait_", "waits", "waited"),
    SPREAD(struct lock_stats, wait, "wait_", NULL, "median", NULL, NULL, "max"),
    SUMS(struct lock_stats, hold, "hold_", "holds", "held"),
    SPREAD(struct lock_stats, hold, "hold_", NULL, "median", NULL, NULL, "max"),
};

static const struct column pool_columns[] = {
    COLUMN(struct pool_stats, name, TEXT, "pool"),
    PID(struct pool_stats),
    COLUMN(struct pool_stats, allocation_count, COUNT, "allocations"),
    COLUMN(struct pool_stats, free_count, COUNT, "frees"),
    COLUMN(struct pool_stats, allocated_bytes, BYTES, "allocated"),
    COLUMN(struct pool_stats, peak_bytes, BYTES, "peak"),
    COLUMN(struct pool_stats, unfreed_bytes, BYTES, "unfreed"),
    COLUMN(struct pool_stats, unfreed_count, COUNT, "in blocks"),
};

static const struct column counter_columns[] = {
    COLUMN(struct counter_stats, name, TEXT, "counter"),
    PID(struct counter_stats),
    COLUMN(struct counter_stats, count, COUNT, "count"),
    COLUMN(struct counter_stats, min, NUMBER, "min"),
    COLUMN(struct counter_stats, mean, NUMBER, "mean"),
    COLUMN(struct counter_stats, max, NUMBER, "max"),
    COLUMN(struct counter_stats, last, NUMBER, "last"),
    COLUMN(struct counter_stats, unit, TEXT, "unit"),
};

static const struct column function_columns[] = {
    COLUMN(struct function_stats, name, TEXT, "function"),
    PID(struct function_stats),
    COLUMN_IF_VARIED(struct function_stats, kind, TEXT, "kind"),
    COLUMN(struct function_stats, self_count, COUNT, "samples"),
    COLUMN(struct function_stats, total_count, COUNT, NULL),
    COLUMN(struct function_stats, self_share, SHARE, "self"),
    COLUMN(struct function_stats, total_share, SHARE, "with callees"),
    COLUMN(struct function_stats, module, TEXT, "module"),
};

static const struct column blocked_columns[] = {
    COLUMN(struct blocked_stats, name, TEXT, "function"),
    PID(struct blocked_stats),
    COLUMN(struct blocked_stats, thread, TEXT, "thread"),
    COLUMN(struct blocked_stats, count, COUNT, "waits"),
    COLUMN(struct blocked_stats, total_ns, TIME, "total"),
    COLUMN(struct blocked_stats, max_ns, TIME, "max"),
    COLUMN(struct blocked_stats, callee, TEXT, "calling"),
    COLUMN(struct blocked_stats, module, TEXT, NULL),
};

static const struct column event_columns[] = {
    COLUMN(struct event_count, name, TEXT, "type"),
    COLUMN(struct event_count, count, COUNT, "count"),
};

static const struct column loss_columns[] = {
    COLUMN(struct loss_stats, name, TEXT, "cause"),
    PID(struct loss_stats),
    COLUMN(struct loss_stats, count, COUNT, "count"),
    COLUMN(struct loss_stats, meaning, TEXT, "meaning"),
};

#define LIST(key, title, columns) ARRAY_TABLE(#key, title, columns, stats->key)

void stats_tables(const struct stats *stats, struct table tables[STATS_TABLE_COUNT])
{
    const struct table all[STATS_TABLE_COUNT] = {
        LIST(frames, "Frames", frame_columns),
        LIST(causes, "Frames by cause", cause_columns),
        LIST(displays, "Display", display_columns),
        LIST(queues, "Queues, and the delay from submit to start", queue_columns),
        LIST(gpu_zones, "GPU zones", gpu_zone_columns),
        LIST(cpu_zones, "CPU zones", cpu_zone_columns),
        LIST(slices, "Slices", cpu_zone_columns),
        LIST(locks, "Locks", lock_columns),
        LIST(pools, "Memory", pool_columns),
        LIST(counters, "Counters", counter_columns),
        LIST(functions, "Sampled functions", function_columns),
        LIST(blocked, "Where threads blocked", blocked_columns),
        LIST(events, "Events", event_columns),
        LIST(losses, "Losses", loss_columns),
    };
    memcpy(tables, all, sizeof all);
}
