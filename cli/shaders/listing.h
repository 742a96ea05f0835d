/* What `gpuzone shaders` finds, as plain data. Its strings last as long as the input. */
#ifndef GPUZONE_CLI_SHADERS_LISTING_H
#define GPUZONE_CLI_SHADERS_LISTING_H

#include "analysis/shaders/catalog.h"
#include "cli/input/input.h"

/* The rows of one shader in another list of the listing. */
struct listed_range {
    size_t first, count;
};

/* Where a value is not known, a text is NULL, a time NO_TIME and a figure NAN. */
struct shader_row {
    const struct shader_facts *facts;
    const char *name, *id, *short_id, *api, *kind;
    uint64_t pid;
    int64_t gpu_ns, call_ns;
    double gpu_share; /* of all shaders' time, that of shared passes included */
    uint64_t calls;
    double shown_calls; /* NAN for none, since it may have run without being timed */
    int64_t shared_ns;  /* of the passes in which it is only the main shader */
    uint64_t shared_passes;
    const char *stages, *entry_points, *specialization, *short_specialization, *workgroup_size;
    int64_t created_ns, created_after_ns; /* the second counts from the start of the trace */
    uint64_t created_tid, created_frame;
    const char *created_thread;
    int64_t creation_ns;
    const char *cache;
    uint64_t creation_count, cache_miss_count;
    int64_t total_creation_ns;
    double registers, spills, waves, occupancy, instructions;
    const char *finding; /* "spills", "low occupancy", or both */
    struct listed_range statistics, codes, uses;
};

struct shader_statistic_row {
    uint64_t pid;
    const char *id, *part, *name;
    double value;
    const char *digits; /* of a whole number that the value rounds */
};

struct shader_code_row {
    uint64_t pid;
    const char *id, *part, *format;
    uint64_t size;
    const char *file; /* once it is dumped */
    const uint8_t *bytes;
};

/* A shader's time within one pass and label, either of which may be NULL. */
struct shader_use_row {
    uint64_t pid;
    const char *id, *label, *pass;
    int64_t gpu_ns, shared_ns;
    uint64_t calls, shared_passes;
};

struct shader_listing {
    ARRAY(struct shader_row) shaders; /* the dearest first */
    ARRAY(struct shader_statistic_row) statistics;
    ARRAY(struct shader_code_row) codes;
    ARRAY(struct shader_use_row) uses; /* each shader's dearest first */
    const char *pattern;               /* that chose the shaders, or NULL */
    bool misses_drawing;               /* some ran on a driver whose timestamps miss that */
    bool has_unsplit_passes;           /* that are shared, and whose draws were not timed */
    bool has_short_draws;              /* that cover no more than half of their pass */
    struct shader_catalog catalog;     /* also those that were not chosen */
    struct map texts;
};

/* `pattern` may be NULL. It chooses shaders by their names or ids, and runs by the zones that they
 * lie in, so the input's own pattern is used only in its place. False if the reading failed. */
bool shader_listing_read(struct input *input, const char *pattern, struct shader_listing *listing);
/* Accepts zeros. */
void shader_listing_free(struct shader_listing *listing);

#endif
