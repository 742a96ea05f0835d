/* The order in which the lines of JSON Lines are delivered, which follows from what they say and
 * not from where they stand. It keeps the promises of trace/events.h. */
#ifndef GPUZONE_CLI_INPUT_JSONL_ORDER_H
#define GPUZONE_CLI_INPUT_JSONL_ORDER_H

#include "trace/events.h"

/* Lines that end at one time come in the order of their stages. The first stage comes before all
 * that has a time, and the last three after it. */
enum line_stage {
    STAGE_INFO = 1,
    STAGE_RELEASE, /* a hold of a lock, before the waits that it ended */
    STAGE_NESTED,  /* zones, and what lies in them */
    STAGE_MOMENT,
    STAGE_GPU, /* by its start, where the others go by their ends */
    STAGE_UNFINISHED,
    STAGE_DEFINITION, /* of what no event has announced */
    STAGE_LOSS,
};

#define NO_PARENT UINT32_MAX
#define UNKNOWN_DEPTH (UINT32_MAX - 1)
#define LEAF_DEPTH UINT32_MAX /* of what lies in a zone, and holds none */

/* All that is kept of a line between readings. */
struct line_entry {
    int64_t offset;
    int64_t start_ns, end_ns;
    union {
        uint64_t group;              /* its stack of zones, its queue or its series */
        struct trace_cpu_zone *open; /* once ordered: a zone whose first child has come, or NULL */
    };
    uint64_t rank; /* orders those of one group and time */
    uint32_t size;
    uint32_t hash;   /* of its text, which settles what nothing else does */
    uint32_t depth;  /* of STAGE_NESTED: as the line gives it */
    uint32_t parent; /* an index among the entries, or NO_PARENT */
    uint8_t stage;
};

/* Finds each entry's parent. Returns the entries' indices in order; the caller frees them. */
uint32_t *line_entries_order(struct line_entry *entries, uint32_t count);

#endif
