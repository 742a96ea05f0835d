/* Reads our JSON Lines as a trace. The lines may be in any order, and any may have been taken out:
 * a process, thread or queue that no line defines is made up from its events. Memory follows the
 * number of lines, at about 70 bytes each. The functions are those of trace/reader.h. */
#ifndef GPUZONE_CLI_INPUT_JSONL_LINES_H
#define GPUZONE_CLI_INPUT_JSONL_LINES_H

#include "trace/reader.h"

struct json_lines;

/* Whether the file is meant to be JSON Lines, even if some are bad. */
bool json_lines_detect(const char *path);

struct json_lines *json_lines_open(const char *path, const atomic_bool *is_cancelled,
                                   trace_warning_fn *warn, void *warn_context,
                                   struct trace_error *error);
bool json_lines_read(struct json_lines *lines, const struct trace_visitor *visitor, void *context,
                     struct trace_error *error);
void json_lines_close(struct json_lines *lines);

#endif
