/* What `gpuzone stats` finds, as plain data. Each list is sorted with the weightiest row first,
 * and its strings last as long as the input. docs/analysis.md defines the figures. */
#ifndef GPUZONE_ANALYSIS_STATS_STATS_H
#define GPUZONE_ANALYSIS_STATS_STATS_H

#include "analysis/stats/display_stats.h"
#include "analysis/verdict/frame_summary.h"

/* Times are NO_TIME, but for the total, if the count is 0. */
struct durations {
    uint64_t count;
    int64_t total_ns, min_ns, median_ns, p95_ns, p99_ns, max_ns;
};

struct zone_stats {
    const char *name;
    const char *kind; /* these three of a GPU zone only */
    const char *queue;
    const char *size; /* of its dispatches, if they are split by that */
    uint64_t pid;
    struct durations time;
    int64_t self_ns;
    int64_t per_frame_ns;      /* NO_TIME if its process has no frames */
    uint64_t unfinished_count; /* among them; timed up to the end of their thread or recording */
};

typedef ARRAY(struct zone_stats) zone_stats_list;

struct frame_stats {
    const char *name;
    uint64_t pid;
    struct durations time;
    double fps, low_1_percent_fps;
    struct frame_sums sums;
    int64_t gpu_latency_median_ns;
};

/* The frames of one series that have one cause. */
struct cause_stats {
    const char *name; /* the cause */
    const char *series;
    uint64_t pid;
    struct frame_sums sums;
};

struct queue_stats {
    const char *name, *api, *device;
    uint64_t pid;
    int64_t busy_ns;
    double busy_share;
    struct durations delay; /* from submit to start; its count is that of the submits */
};

struct lock_stats {
    const char *name;
    uint64_t pid;
    uint64_t contended_count;
    struct durations wait, hold;
};

struct pool_stats {
    const char *name;
    uint64_t pid;
    uint64_t allocation_count, free_count, allocated_bytes, peak_bytes, unfreed_bytes,
        unfreed_count;
    const struct trace_process *process; /* these two are of its last event */
    int64_t last_ns;
};

struct counter_stats {
    const char *name, *unit;
    uint64_t pid;
    uint64_t count;
    double min, mean, max, last;
};

struct function_stats {
    const char *name, *module, *kind;
    uint64_t pid;
    uint64_t self_count, total_count; /* innermost; anywhere in the stack */
    double self_share, total_share;   /* by weight, of the process's samples of that kind */
};

/* Where the threads of one name waited: see struct blocked_call. */
struct blocked_stats {
    const char *name, *module, *callee, *thread;
    uint64_t pid;
    uint64_t count;
    int64_t total_ns, max_ns;
};

struct event_count {
    const char *name; /* its type in JSON Lines */
    uint64_t count;
};

struct loss_stats {
    const char *name, *meaning;
    uint64_t pid;
    uint64_t count;
};

struct stats {
    int64_t start_ns, end_ns; /* the selected time */
    int64_t paused_ns;        /* of that, in any process */
    bool has_shaders;         /* in any chosen process */
    ARRAY(struct frame_stats) frames;
    ARRAY(struct cause_stats) causes;
    ARRAY(struct display_stats) displays;
    ARRAY(struct queue_stats) queues;
    zone_stats_list gpu_zones, cpu_zones, slices;
    ARRAY(struct lock_stats) locks;
    ARRAY(struct pool_stats) pools;
    ARRAY(struct counter_stats) counters;
    ARRAY(struct function_stats) functions;
    ARRAY(struct blocked_stats) blocked;
    ARRAY(struct event_count) events;
    ARRAY(struct loss_stats) losses;
    struct map texts;
};

/* Accepts zeros. */
static inline void stats_free(struct stats *stats)
{
    void *lists[] = {stats->frames.items,   stats->causes.items,    stats->displays.items,
                     stats->queues.items,   stats->gpu_zones.items, stats->cpu_zones.items,
                     stats->slices.items,   stats->locks.items,     stats->pools.items,
                     stats->counters.items, stats->functions.items, stats->events.items,
                     stats->losses.items,   stats->blocked.items};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
    map_clear(&stats->texts);
}

#endif
