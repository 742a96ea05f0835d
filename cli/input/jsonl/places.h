/* The places in the source that a line of JSON Lines names. */
#ifndef GPUZONE_CLI_INPUT_JSONL_PLACES_H
#define GPUZONE_CLI_INPUT_JSONL_PLACES_H

#include "cli/input/jsonl/fields.h"

const struct trace_site *site_of(struct line line, const char *name);
/* These two are NULL if the line has none. */
const struct trace_site *lock_site_of(struct line line, const char *lock_name);
const struct trace_site *zone_site_of(struct line line);
/* For each CPU zone in the survey. */
void note_zone_place(struct json_events *events, const struct trace_site *site);

/* It lasts until the next line. */
struct trace_stack stack_of(struct line line);

#endif
