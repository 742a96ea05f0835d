/* Pairs a queue's marks into zones when a submit is read, and times them when results come. */
#ifndef GPUZONE_TRACE_GPU_PAIRING_H
#define GPUZONE_TRACE_GPU_PAIRING_H

#include "trace/gpu/zones.h"

enum zone_wait_purpose {
    WAIT_BEGIN,
    WAIT_END,
    WAIT_TIME_ARGUMENT,
    WAIT_VALUE,
    WAIT_SUBMIT, /* for the submit that holds the begin, where the stamp may be another's */
};

/* One thing that a zone waits for. */
struct zone_wait {
    struct pending_zone *zone;
    uint32_t index; /* of the stamp or value, in its submit */
    uint8_t purpose;
    uint8_t argument;
    uint8_t value_type; /* of a WAIT_VALUE */
};

typedef ARRAY(struct zone_wait) wait_list;

/* A submit that has no results yet. */
struct pending_submit {
    struct map_entry entry;             /* by stream and id */
    struct pending_submit *prev, *next; /* of the queue */
    uint64_t ticks;
    uint64_t gaps; /* how many the stream had before it */
    struct result_counts counts;
    struct pending_zone *outermost;
    wait_list waits;
};

struct open_scope {
    struct pending_zone *innermost;
    uint32_t depth;
    uint64_t too_deep; /* zones open within it that are not kept */
};

/* The labels of one scope that will never be ended, and have not been given an end yet. */
struct unended_labels {
    struct label_cursor cursor;
    struct pending_zone *zones;
    uint64_t submits;        /* that have ended since they began */
    uint64_t submits_before; /* that the labels before them lasted */
};

/* The state of one queue. Starts as zeros, but for the first three. */
struct pairing {
    struct gpu_zones *zones;
    struct map *submits; /* the pending ones of all queues */
    const struct stream *stream;
    struct open_scope scopes[SCOPE_COUNT];
    struct unended_labels unended[LABEL_SCOPES];
    struct pending_submit *pending;
    wait_list awaiting_next;    /* the waits for the next stamp to be taken */
    struct pending_zone *ready; /* a list, for gpu_zones_deliver() */
    uint64_t begins;            /* so far */
    uint64_t stamped_begins;    /* how many of those came before the last stamp */
    uint64_t gaps;

    /* The last stamp taken: it is either pending in a submit, or has its time. */
    struct {
        bool exists;
        struct pending_submit *submit;
        uint32_t index;
        struct stamp_time time;
        struct submit_origin origin;
    } last;
};

void pairing_add_submit(struct pairing *pairing, const struct decoded_submit *record,
                        uint64_t ticks);

/* Gives a submit's zones their times and values, or else the cause of their loss, and frees it. */
void pairing_settle(struct pairing *pairing, struct pending_submit *submit, uint8_t cause,
                    const struct stamp_buffer *results);

/* Marks are missing here: all that is open is lost. */
void pairing_break(struct pairing *pairing);

/* Makes every zone ready, and frees the rest. With `is_in_flight`, what is open or pending is left
 * out, and is no loss. */
void pairing_finish(struct pairing *pairing, bool is_in_flight);

#endif
