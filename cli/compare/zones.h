/* The zones of several runs, matched by name and nesting, with their durations in the last run. */
#ifndef GPUZONE_CLI_COMPARE_ZONES_H
#define GPUZONE_CLI_COMPARE_ZONES_H

#include "analysis/dictionary.h"
#include "cli/input.h"

/* All of them, up to a limit; then one at random from each stretch of `stride`, still in order. */
struct durations {
    ARRAY(int64_t) kept;
    uint64_t count;
    uint64_t stride;
};

struct zone {
    struct entry entry; /* by its parent, kind and name */
    const struct zone *parent;
    unsigned depth;
    const char *kind;
    const char *name;
    struct durations durations;
};

/* Starts as zeros. */
struct zones {
    struct dictionary all, kinds;
    uint64_t random;
    bool has_unclean_end; /* of a process, in any run */
};

/* Replaces the durations by those of this run, and adds the zones that are new. */
bool matched_zones_read(struct zones *zones, struct input *input);
void matched_zones_free(struct zones *zones);

/* "frame > draw". The caller frees it. */
char *zone_path(const struct zone *zone);

#endif
