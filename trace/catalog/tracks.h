/* The tracks that a program's slices and instants lie on. They live as long as the trace. */
#ifndef GPUZONE_TRACE_CATALOG_TRACKS_H
#define GPUZONE_TRACE_CATALOG_TRACKS_H

#include "trace/catalog/definitions.h"
#include "trace/sink.h"

struct track_entry {
    struct map_entry entry; /* by source and id; a spare one by process, name and ordinal */
    struct trace_track info;
    uint64_t announced_in;
    struct track_entry *parent;
    struct track_entry *next_free; /* of a spare one: for cpu/slices.c */
    unsigned depth;
};

/* Starts as zeros, but for the first two. */
struct tracks {
    struct sink *sink;
    const struct map *definitions; /* the `tracks` of struct definitions */
    struct map defined, spare;
    uint32_t index_count;
};

void tracks_free(struct tracks *tracks);

/* NULL if the program did not define the id. */
struct track_entry *track_defined(struct tracks *tracks, const struct source *source, uint64_t id);

/* Spare tracks serve the ids that the program did not define, and are named after their events.
 * NULL if out of memory. */
struct track_entry *track_spare(struct tracks *tracks, const struct trace_process *process,
                                const char *name, uint64_t ordinal);

/* Call before each event on the track, which may be NULL. Announces its ancestors first. */
void track_announce(struct tracks *tracks, struct track_entry *track);

#endif
