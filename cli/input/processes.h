/* Which of a trace's processes --pid means. */
#ifndef GPUZONE_CLI_INPUT_PROCESSES_H
#define GPUZONE_CLI_INPUT_PROCESSES_H

#include "trace/events.h"

/* `list` is a pid or a name, or several with commas between. */
bool process_is_listed(const struct trace_process *process, const char *list);

/* The one that is listed; one that recorded wins over those that were only observed. NULL if there
 * is none or more than one, which has been explained on stderr. */
const struct trace_process *process_listed(const struct trace_process *const *processes,
                                           size_t count, const char *list, const char *path);

#endif
