/* Reads and checks the fields of one line of JSON Lines. */
#ifndef GPUZONE_CLI_INPUT_JSONL_FIELDS_H
#define GPUZONE_CLI_INPUT_JSONL_FIELDS_H

#include "analysis/common.h"
#include "base/map.h"
#include "cli/input/jsonl/order.h"

#include <yajl/yajl_tree.h>

/* Starts as zeros. */
struct jsonl_fields {
    const char *bad_key;  /* the first field that was needed and missing, or unusable, */
    const char *expected; /* and what it must be */
    struct map texts;
    ARRAY(struct trace_argument) arguments; /* of the last line */
    ARRAY(uint64_t) flows;
};

void jsonl_fields_free(struct jsonl_fields *fields);

/* The line that is being read, or an object in it. */
struct jsonl_line {
    struct jsonl_fields *fields;
    yajl_val object;
    struct line_entry *entry; /* gets what orders the line */
};

void line_reject(struct jsonl_line line, const char *key, const char *expected);
bool line_has(struct jsonl_line line, const char *key);

/* Each returns `otherwise` for a missing key. A text is needed if that is NULL. A brief text lasts
 * as long as the line, and the other as long as the trace. */
const char *line_brief_text(struct jsonl_line line, const char *key, const char *otherwise);
const char *line_text(struct jsonl_line line, const char *key, const char *otherwise);
/* The index of the field's text among the words, which end with NULL. */
unsigned line_choice(struct jsonl_line line, const char *key, const char *otherwise,
                     const char *const *words);
bool line_flag(struct jsonl_line line, const char *key, bool otherwise);
uint64_t line_whole(struct jsonl_line line, const char *key, uint64_t otherwise);
uint32_t line_id(struct jsonl_line line, const char *key, uint32_t otherwise);
int64_t line_time(struct jsonl_line line, const char *key, int64_t otherwise);
int32_t line_core(struct jsonl_line line, const char *key);
int32_t line_color(struct jsonl_line line, const char *key);

/* These two are needed. A number is finite; a rejected one is 0. */
int64_t line_needed_time(struct jsonl_line line, const char *key);
const struct yajl_val_s *line_number(struct jsonl_line line, const char *key);

/* These last until the next line. Keys last as long as the trace. */
size_t line_arguments(struct jsonl_line line, const struct trace_argument **arguments);
struct trace_flows line_flows(struct jsonl_line line);

/* The objects of the array `key`. */
size_t line_object_count(struct jsonl_line line, const char *key);
struct jsonl_line line_object_at(struct jsonl_line line, const char *key, size_t index);

#endif
