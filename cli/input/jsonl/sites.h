/* Keeps one site or stack frame for each that the lines of JSON Lines name. */
#ifndef GPUZONE_CLI_INPUT_JSONL_SITES_H
#define GPUZONE_CLI_INPUT_JSONL_SITES_H

#include "cli/input/jsonl/fields.h"

/* Starts as zeros. */
struct jsonl_sites {
    struct map sites, frames, zone_locations;
    ARRAY(const struct trace_stack_frame *) stack; /* of the last line */
};

const struct trace_site *jsonl_sites_get(struct jsonl_sites *sites, struct jsonl_line line,
                                         const char *name);
/* NULL if the line has no source location. */
const struct trace_site *jsonl_sites_get_located(struct jsonl_sites *sites, struct jsonl_line line,
                                                 const char *name);

/* Some lines give only the name of the zone around them. That gets the first source location of the
 * CPU zones with the name, which must all have been noted. NULL if the line lacks the key. */
const struct trace_site *jsonl_sites_get_zone(struct jsonl_sites *sites, struct jsonl_line line,
                                              const char *key);
void jsonl_sites_note_zone(struct jsonl_sites *sites, const struct trace_site *site);

/* It lasts until the next line. */
struct trace_stack jsonl_sites_get_stack(struct jsonl_sites *sites, struct jsonl_line line,
                                         const char *key);

/* Lets indices start from 0 again. What was noted stays. */
void jsonl_sites_forget(struct jsonl_sites *sites);
void jsonl_sites_free(struct jsonl_sites *sites);

#endif
