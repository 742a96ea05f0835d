/* The running sums behind `stats`. tally.c keeps them, and stats.c turns them into rows. */
#ifndef GPUZONE_CLI_STATS_TALLY_H
#define GPUZONE_CLI_STATS_TALLY_H

#include "analysis/dictionary.h"
#include "analysis/gpu_time.h"
#include "analysis/nesting.h"
#include "cli/stats/stats.h"

/* A row's name is NULL until its first event. */

struct zone_tally {
    struct entry entry;
    struct distribution time;
    struct zone_stats row;
};

struct queue_tally {
    const struct trace_queue *queue;
    struct distribution delay;
};

struct lock_tally {
    struct distribution wait, hold;
    struct lock_stats row;
};

struct counter_tally {
    long double sum;
    int64_t last_ns;
    struct counter_stats row;
};

/* With no function, it holds all the samples of its process and kind. */
struct function_tally {
    struct entry entry;
    const struct function_tally *all;
    uint64_t last_sample;
    double self_weight, total_weight;
    struct function_stats row;
};

/* The three kinds of counter are in the order of trace_counter_kind. */
/* clang-format off */
#define COUNTED_EVENTS(X) \
    X(process) X(thread) X(fiber) X(queue) X(cpu_zone) X(gpu_zone) X(unfinished_gpu_zone) X(frame) \
    X(counter) X(load) X(power) X(fiber_run) X(slice) X(instant) X(message) X(lock_wait) \
    X(lock_hold) X(memory) X(sample) X(context_switch) X(wakeup) X(thread_time) X(gpu_busy) \
    X(loss)
/* clang-format on */
#define COUNT_INDEX(type) EVENT_##type,
enum { COUNTED_EVENTS(COUNT_INDEX) EVENT_TYPE_COUNT };

struct site_memo {
    const struct trace_process *process;
    struct zone_tally *zone;
};

/* Starts as zeros, but for the first four. */
struct tally {
    struct model model; /* first, since it shares the visitor's context */
    bool splits_by_size;
    struct stats *stats;               /* gets the losses at once */
    const struct selection *selection; /* NULL if it chooses no times and no names */
    uint64_t events[EVENT_TYPE_COUNT];
    struct dictionary cpu_zones, gpu_zones, slices, functions, kinds;
    ARRAY(struct site_memo) sites;
    ARRAY(struct nesting) threads, tracks;
    ARRAY(struct queue_tally) queues;
    ARRAY(struct lock_tally) locks;
    ARRAY(struct pool_stats) pools;
    ARRAY(struct counter_tally) counters;
};

extern const struct trace_visitor tally_kept;
/* Zones that the filter drops still take their time from their parents. */
struct trace_visitor tally_dropped(void);

#endif
