/* Where a headline's figures of frames come from. */
#ifndef GPUZONE_CLI_VIEW_JUDGED_FRAMES_H
#define GPUZONE_CLI_VIEW_JUDGED_FRAMES_H

#include "analysis/stats/stats.h"
#include "cli/explain/explanation.h"

#include <string.h>

/* The figures of the series that was judged; or NULL. */
static inline const struct frame_stats *judged_frames(const struct explanation *explanation,
                                                      const struct stats *stats)
{
    for (ARRAY_EACH(frames, stats->frames))
        if (explanation->series && frames->pid == explanation->pid &&
            strcmp(frames->name, explanation->series) == 0)
            return frames;
    return NULL;
}

#endif
