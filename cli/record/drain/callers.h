/* Finding the process behind a call to the mailbox. It knows only its own namespace's id, which a
 * process in another sandbox may have too. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_CALLERS_H
#define GPUZONE_CLI_RECORD_DRAIN_CALLERS_H

#include "format/mailbox.h"
#include "os/command/inspection.h"

/* The process that the call names, if it descends from `root` or is of our own user; else 0. */
int caller_find(const struct call *call, int root, struct os_thread_state *state);

#endif
