/* A thread that watches the program's processes from outside, so that the summary can say why one
 * of them, or an API in one, is not in the trace. */
#ifndef GPUZONE_CLI_RECORD_WATCH_WATCHER_H
#define GPUZONE_CLI_RECORD_WATCH_WATCHER_H

#include "cli/record/watch/seen_processes.h"

/* Before the program starts. From here to the close, our environment must not change. */
void watcher_open(const char *parts_folder);
void watcher_start(void);
/* Takes a last look. `name` is the program as it was typed, and `was_alone` is from
 * os_program_wait(). What was seen lasts until the close. */
const struct seen_processes *watcher_finish(int program, const char *name, bool was_alone);
void watcher_close(void);

#endif
