/* What few zones have: arguments, flows, a text, a name from run time, a call stack. */
#ifndef GPUZONE_TRACE_CPU_ATTRIBUTES_H
#define GPUZONE_TRACE_CPU_ATTRIBUTES_H

#include "trace/catalog/flows.h"
#include "trace/catalog/names.h"
#include "trace/catalog/stacks.h"
#include "trace/sink.h"

/* Starts as zeros, but for the pointers. map_clear() frees `open_flows`. */
struct attribute_reader {
    struct sink *sink;
    struct sites *sites;
    struct stacks *stacks;
    struct flows *flows;
    struct map open_flows; /* the program's flows that have not been ended */
};

/* Owns what one trace_zone points to. */
struct zone_details;

/* The attributes that must be known before there is a zone to add the others to. */
struct event_placement {
    uint64_t track; /* or 0 */
    bool has_time;
    int64_t time_ns;
    const char *category;
};

struct event_placement attributes_placement(const struct source *source, struct fields attributes);

/* Adds to `zone` what the rest of a record's fields say: attributes, an argument, or a link to GPU
 * work, by its type. Makes *details if that is NULL. */
void zone_details_add(struct attribute_reader *reader, const struct source *source,
                      struct record *record, struct trace_zone *zone,
                      struct zone_details **details);

/* Frees *details, and clears the zone. */
void zone_details_drop(struct trace_zone *zone, struct zone_details **details);

#endif
