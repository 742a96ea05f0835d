/* Decodes a long run of zone edges, gives them their times, and pairs them. That depends on nothing
 * but the bytes and the clock, so any thread can do it ahead of the reading, with the same result.
 */
#ifndef GPUZONE_TRACE_FILE_PAIRED_RUNS_H
#define GPUZONE_TRACE_FILE_PAIRED_RUNS_H

#include "trace/event_forest.h"
#include "trace/file/streams.h"

enum { RUN_MAX_PARTS = 2 * TRACE_FOREST_MAX_DEPTH + 1 };

/* A forest, which may be empty, and then an edge whose partner lies outside the run. */
struct run_part {
    uint16_t first, end; /* of the run's zones */
    uint32_t end_ns, roots_ns;
    enum { LONE_BEGIN, LONE_END, NO_EDGE } edge;
    uint32_t edge_ns; /* a begin is also the zone at `end` */
};

struct paired_run {
    const uint8_t *start, *end; /* of its records */
    uint64_t end_ticks;
    int64_t origin_ns; /* the time of its first edge, from which its other times count */
    size_t part_count, site_count;
    struct run_part parts[RUN_MAX_PARTS];
    uint16_t site_ids[TRACE_FOREST_MAX_SITES]; /* in the order of their first use */
    struct trace_forest_zone zones[TRACE_FOREST_MAX_ZONES];
};

/* What one thread pairs with. Starts as zeros, and run_pair() leaves it so. */
struct run_pairer {
    uint8_t site_numbers[UINT16_MAX + 1]; /* by id: 1 + its index in the run */
};

/* Pairing pays only for a long run, and a run that has lasted a while mostly goes on. This is where
 * to begin with it, if only edges lie between here and there. */
static inline const uint8_t *run_pairing_start(const struct block_records *records)
{
    enum { UNPAIRED_SIZE = 64 };
    return fields_left(&records->in) > UNPAIRED_SIZE ? records->in.next + UNPAIRED_SIZE
                                                     : records->in.end;
}

/* Pairs the edges that come next. False if there is none, or the clock is not straight there. */
bool run_pair(struct run_pairer *pairer, const struct block_records *records,
              const struct source *source, struct paired_run *run);

/* Moves the records on past the run. */
static inline void run_skip(const struct paired_run *run, struct block_records *records)
{
    records->in.next = run->end;
    records->ticks = run->end_ticks;
}

#endif
