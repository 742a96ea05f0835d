/* The stretch that shows how a program ended badly. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_ENDING_H
#define GPUZONE_CLI_VIEW_FIGURES_ENDING_H

#include "analysis/selection.h"
#include "cli/explain/explanation.h"

/* The last moments of the process that left something open: a few frames, or else a tenth of the
 * explained time. They reach back to before the first work that never finished, where a hang began.
 * False if all ended well, or before that time. */
static inline bool explanation_ending(const struct explanation *explanation,
                                      struct time_range explained, struct time_range *ending)
{
    int64_t end_ns = explained.to_ns, stuck_ns = end_ns;
    for (ARRAY_EACH(leftover, explanation->leftovers)) {
        if (strcmp(leftover->state, "last_finished") != 0)
            end_ns = least_of(end_ns, leftover->start_ns + leftover->before_end_ns);
        if (strcmp(leftover->state, "in_flight") == 0)
            stuck_ns = least_of(stuck_ns, leftover->start_ns);
    }
    const int64_t frame_ns = explanation->typical.end_ns - explanation->typical.start_ns;
    const int64_t length_ns = explanation->typical.number ? saturating_sum(frame_ns, frame_ns)
                                                          : (end_ns - explained.from_ns) / 10;
    *ending = (struct time_range){
        most_of(explained.from_ns, least_of(stuck_ns, end_ns) - length_ns), end_ns};
    return explanation->endings.count && end_ns > explained.from_ns;
}

#endif
