/* Sketches in a temporary file, at a few bytes a bar. One thread at a time. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_TILES_H
#define GPUZONE_CLI_VIEW_TIMELINE_TILES_H

#include "analysis/selection.h"
#include "cli/view/timeline/sketch.h"

#include <stdio.h>

struct tile {
    uint64_t offset;
    size_t size;
    struct time_range range; /* of all its bars */
    int64_t resolution_ns;
};

/* Starts as zeros. */
struct tile_file {
    FILE *file;
    uint64_t size;
    ARRAY(uint8_t) bytes;
};
void tile_file_close(struct tile_file *file);

/* The sketch must be tidy. This and the next are false, with errno set, if the file failed. */
bool tile_write(struct tile_file *file, const struct sketch *sketch, struct tile *tile);

struct tile_reading {
    struct time_range range;
    bool (*wants_row)(void *context, uint32_t row); /* may be NULL */
    void *context;
    int64_t coarsest_ns; /* is raised to the resolution of each tile that gives a run */
};

/* Adds the tile's bars that reach into the range. */
bool tile_read(struct tile_file *file, const struct tile *tile, struct tile_reading *reading,
               struct sketch *sketch);

#endif
