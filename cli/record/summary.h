/* The lines with which `record` ends: what was recorded, what was lost and how to view it. */
#ifndef GPUZONE_CLI_RECORD_SUMMARY_H
#define GPUZONE_CLI_RECORD_SUMMARY_H

#include "cli/record/watch/watcher.h"

/* `is_sent_on`: the file will not stay. `is_whole` is false if some recording could not be put into
 * the trace. */
void summary_print(const char *trace_path, bool is_sent_on, bool is_whole,
                   const struct seen_processes *seen);

#endif
