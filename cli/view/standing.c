/* Asks the recorders whether they are paused, since a paused file says nothing. */
#include "cli/view/standing.h"

#include "cli/record/capture.h"

const char *const standing_names[STANDING_COUNT] = {"file", "recording", "paused", "ended",
                                                    "crashed"};

enum standing standing_of(const struct recording_status *status)
{
    static struct capture *capture; /* kept, since finding the recorders is the dear part */
    if (!status->is_live)
        return status->has_crashed ? STANDING_CRASHED
               : status->was_live  ? STANDING_ENDED
                                   : STANDING_FILE;
    if (!capture && status->pid)
        capture = capture_open(status->pid);
    return capture && capture_status(capture) == CAPTURE_IS_PAUSED ? STANDING_PAUSED
                                                                   : STANDING_RECORDING;
}
