/* The running sums behind `stats`, which one reading adds up. */
#ifndef GPUZONE_ANALYSIS_STATS_TALLY_H
#define GPUZONE_ANALYSIS_STATS_TALLY_H

#include "analysis/stats/nesting.h"
#include "analysis/stats/stats.h"
#include "trace/event_kinds.h"

/* A row's name is NULL until its first event. That of a CPU zone may be set sooner. */

struct zone_tally {
    struct map_entry entry;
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
    struct map_entry entry;
    const struct function_tally *all;
    uint64_t last_sample;
    double self_weight, total_weight;
    struct function_stats row;
};

struct blocked_tally {
    struct map_entry entry;
    struct blocked_stats row;
};

/* A thread's last wait, which its next blocked sample may continue. */
struct last_wait {
    const struct blocked_tally *place;
    int64_t start_ns, end_ns;
};

struct site_memo {
    const struct trace_process *process;
    struct zone_tally *zone;
};

struct tally {
    struct model model; /* first, since it shares the visitor's context */
    bool splits_by_size;
    struct stats *stats; /* gets the losses at once */
    const struct selection *selection;
    uint64_t events[TRACE_EVENT_COUNT];
    struct map cpu_zones, gpu_zones, slices, functions, blocked, kinds;
    ARRAY(struct last_wait) last_waits; /* by thread */
    ARRAY(struct site_memo) sites;
    struct zone_tally *forest_zones[TRACE_FOREST_MAX_SITES]; /* for the sites with this number: */
    uint64_t forest_sites_number;
    ARRAY(zone_nesting) threads, tracks;
    ARRAY(struct queue_tally) queues;
    ARRAY(struct lock_tally) locks;
    ARRAY(struct pool_stats) pools;
    ARRAY(struct counter_tally) counters, gpu_quantities;
    struct map gpu_series; /* gives an index in `gpu_quantities` */
};

void tally_init(struct tally *tally, const struct selection *selection, bool splits_by_size,
                struct stats *stats);

/* Their context is a tally. The second is for what a filter drops: such zones still take their time
 * from their parents. */
extern const struct trace_visitor tally_visitor;
struct trace_visitor tally_dropped_visitor(void);

#endif
