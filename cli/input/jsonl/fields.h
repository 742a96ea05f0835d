/* The fields of one line of JSON Lines. One that is needed and missing, or that is there and
 * unusable, becomes `bad_field`. */
#ifndef GPUZONE_CLI_INPUT_JSONL_FIELDS_H
#define GPUZONE_CLI_INPUT_JSONL_FIELDS_H

#include "cli/input/jsonl/events.h"

/* An object in the line that is being read. */
struct line {
    struct json_events *events;
    yajl_val object;
    struct line_entry *entry; /* gets what orders the line */
    const struct trace_cpu_zone *parent;
    struct known_process *owner;
};

void reject_field(struct line line, const char *key, const char *expected);
bool has_field(struct line line, const char *key);
/* NULL if it is missing or of another type. */
yajl_val field(struct line line, const char *key, yajl_type type);

/* Where `otherwise` is NULL, the field is needed. The second one's lasts as long as the trace. */
const char *text_or(struct line line, const char *key, const char *otherwise);
const char *kept_text(struct line line, const char *key, const char *otherwise);
/* The index of the field's text among the choices, which end with NULL. */
unsigned choice_or(struct line line, const char *key, const char *const *choices,
                   const char *otherwise);
bool flag_or(struct line line, const char *key, bool otherwise);

uint64_t whole_or(struct line line, const char *key, uint64_t otherwise);
/* A pid, a tid or a line; 0 if it is missing. */
uint32_t id_of(struct line line, const char *key);
int32_t core_of(struct line line, const char *key);
int32_t color_field(struct line line);
int64_t time_or(struct line line, const char *key, int64_t otherwise);
int64_t time_of(struct line line, const char *key);

/* These last until the next line. Keys last as long as the trace. */
size_t arguments_of(struct line line, const struct trace_argument **arguments);
struct trace_flows flows_of(struct line line);

/* The objects of the array `key`, as lines. */
size_t object_count(struct line line, const char *key);
struct line object_at(struct line line, const char *key, size_t index);

#endif
