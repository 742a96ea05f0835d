/* A GPU zone from its begin mark until it is delivered or counted as lost. */
#ifndef GPUZONE_TRACE_GPU_ZONES_H
#define GPUZONE_TRACE_GPU_ZONES_H

#include "trace/catalog/flows.h"
#include "trace/catalog/names.h"
#include "trace/gpu/queue_records.h"
#include "trace/sink.h"

/* In place of a loss's cause: the recording went on, so the stamp or mark may have come later. */
#define CAUSE_IN_FLIGHT UINT8_MAX

/* What became of a stamp. */
struct stamp_time {
    int64_t ns;
    int64_t error_ns;
    uint8_t cause; /* of its loss, if any */
};

/* The submit that a zone belongs to. */
struct submit_origin {
    uint64_t id; /* 0: none, so far */
    int64_t ns;
    uint32_t tid;
};

struct pending_argument {
    struct trace_argument argument;
    bool summed; /* from MARK_VALUEs */
    bool lost;
};

struct pending_zone {
    struct pending_zone *next; /* the open one around it; later, the next that is ready */
    uint64_t sequence;         /* of its begin, in the queue */
    uint64_t waits; /* how many things it awaits: its end mark, and each stamp or value */
    const struct trace_site *site;
    struct submit_origin origin;
    struct stamp_time begin, end;
    int64_t record_ns;
    uint32_t record_tid; /* 0: as the submit */
    uint32_t location;   /* the id of its site, or 0 */
    uint8_t scope;
    uint8_t sums_cause; /* why its summed arguments are lost, if they are */
    bool approximate;
    bool hidden;
    bool is_unended;    /* a label whose end is a guess */
    bool began_on_next; /* with STAMP_NEXT */
    ARRAY(struct pending_argument) arguments;
    struct flow_lists flows;
};

/* The pending_zones of one read, on all queues. Starts as zeros, but for the pointers. */
struct gpu_zones {
    struct sink *sink;
    struct sites *sites;
    struct flows *flows;
    size_t count;
};

/* The mark's scope must be a known one. NULL on failure. */
struct pending_zone *gpu_zone_create(struct gpu_zones *zones, const struct source *source,
                                     const struct gpu_mark *mark);

/* Finds or adds the argument with that key. Negative if there is no room. */
int gpu_zone_argument(struct gpu_zones *zones, const struct source *source,
                      struct pending_zone *zone, uint64_t key);

/* Adds a number to one of its type. Anything else replaces the value. */
void argument_add(struct trace_argument *sum, const struct trace_argument *more);

/* Takes the name and arguments of a mark with STAMP_GIVEN. */
void gpu_zone_describe(struct gpu_zones *zones, const struct source *source,
                       struct pending_zone *zone, struct gpu_mark mark);

/* Delivers or counts each zone of a list, in the order of their begins, and frees them. */
void gpu_zones_deliver(struct gpu_zones *zones, const struct stream *stream,
                       struct pending_zone *list);

/* Whether a loss with this cause means that the work was never seen to finish. */
bool cause_is_unfinished(uint8_t cause);

#endif
