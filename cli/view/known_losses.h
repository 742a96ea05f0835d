/* The losses that readings of a recording's stretches have told of. Some show only in the stretch
 * that holds them. Others are totals that each reading repeats, and stretches overlap, so counts
 * cannot be added up: each is the highest so far, and may be too low. One thread at a time. */
#ifndef GPUZONE_CLI_VIEW_KNOWN_LOSSES_H
#define GPUZONE_CLI_VIEW_KNOWN_LOSSES_H

#include "analysis/stats/stats.h"

/* Starts as zeros. */
struct known_losses {
    struct map all, texts;
    uint64_t numbering;
};

void known_losses_free(struct known_losses *known);

/* Forgets the counts if a recording's `numbering` has changed, since their pids may have. */
void known_losses_follow(struct known_losses *known, uint64_t numbering);
void known_losses_add(struct known_losses *known, const struct loss_stats *loss);
/* Adds those of the stats, which then get all that are known. Their texts last as `known` does. */
void known_losses_exchange(struct known_losses *known, struct stats *stats);

#endif
