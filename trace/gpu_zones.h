/* A GPU zone from its begin mark until it is delivered or counted as lost. */
#ifndef GPUZONE_TRACE_GPU_ZONES_H
#define GPUZONE_TRACE_GPU_ZONES_H

#include "trace/flows.h"
#include "trace/reading.h"

/* In place of a loss's cause: the recording ran on, so the stamp or mark may have come later. */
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

struct gpu_argument {
    struct trace_argument argument;
    bool summed; /* from MARK_VALUEs */
    bool lost;
};

struct gpu_zone {
    struct gpu_zone *next; /* the open one around it; later, the next that is ready */
    uint64_t sequence;     /* of its begin, in the queue */
    uint64_t waits;        /* for its end mark, and for each stamp or value to come */
    const struct trace_site *site;
    struct submit_origin origin;
    struct stamp_time begin, end;
    int64_t record_ns;
    uint32_t record_tid; /* 0: as the submit */
    uint8_t scope;
    uint8_t sums_cause; /* why its summed arguments are lost, if they are */
    bool approximate;
    bool hidden;
    bool is_endless;    /* a label whose end is a guess */
    bool began_on_next; /* with STAMP_NEXT */
    ARRAY(struct gpu_argument) arguments;
    struct flow_lists flows;
};

/* NULL on failure. */
struct gpu_zone *gpu_zone_create(struct reading *reading, const struct source *source,
                                 const struct mark *begin);

/* Finds or adds the argument with that key. Negative if there is no room. */
int gpu_zone_argument(struct reading *reading, const struct source *source, struct gpu_zone *zone,
                      uint64_t key);

/* Delivers or counts each zone of a list, in the order of their begins, and frees them. */
void gpu_zones_deliver(struct reading *reading, const struct stream *stream,
                       struct gpu_zone *zones);

/* Whether a loss with this cause means that the work was never seen to finish. */
bool is_unfinished(uint8_t cause);

/* Of a begin whose scope is known. NULL if out of memory. */
const struct trace_site *site_of_mark(struct trace *trace, const struct source *source,
                                      const struct mark *begin);

#endif
