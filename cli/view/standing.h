/* How a recording stands, in the word that `view` and `top` show. */
#ifndef GPUZONE_CLI_VIEW_STANDING_H
#define GPUZONE_CLI_VIEW_STANDING_H

#include "cli/input/recording.h"

enum standing {
    STANDING_FILE,
    STANDING_RECORDING,
    STANDING_PAUSED,
    STANDING_ENDED, /* since this command saw it running */
    STANDING_CRASHED,
    STANDING_COUNT
};
extern const char *const standing_names[STANDING_COUNT];

/* One thread at a time, and one recording in the command's life. */
enum standing standing_of(const struct recording_status *status);

#endif
