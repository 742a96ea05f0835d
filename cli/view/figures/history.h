/* The rows of `gpuzone frames` for all of a recording, which threads of its own work out and keep
 * up to date. The answers about frames read it. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_HISTORY_H
#define GPUZONE_CLI_VIEW_FIGURES_HISTORY_H

#include "cli/input/recording.h"

struct frame_history;

/* Opens the recording again for itself. NULL on failure, which has been explained. */
struct frame_history *frame_history_start(const struct open_recording *recording);
/* Once no question uses it. Accepts NULL. */
void frame_history_stop(struct frame_history *history);

#endif
