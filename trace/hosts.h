/* Puts the sources of other hosts, and of other boots, on the first source's clock. */
#ifndef GPUZONE_TRACE_HOSTS_H
#define GPUZONE_TRACE_HOSTS_H

#include "trace/file/blocks.h"
#include "trace/file/source.h"

/* A correction to where the clocks put a source's events, and how far off they may still be. */
struct trace_shift {
    int64_t correction_ns;
    int64_t uncertainty_ns;
};

/* Takes the fields of a RECORD_SHIFT into `shifts`, which starts as zeros. */
void shift_define(struct map *shifts, struct fields *in, struct error_log *errors);

/* The note that adds `shift` to the one that the source has. */
struct shift_record shift_added(const struct map *shifts, const struct source *source,
                                struct trace_shift shift);

/* Sets each source's shift. Their tick maps must be finished. */
void hosts_align(const struct map *sources, const struct map *shifts, struct error_log *errors);

#endif
