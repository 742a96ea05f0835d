/* Turns the running sums of one reading into the sorted rows of `stats`. */
#ifndef GPUZONE_ANALYSIS_STATS_TALLY_FINISH_H
#define GPUZONE_ANALYSIS_STATS_TALLY_FINISH_H

#include "analysis/stats/tally.h"

/* Fills tally->stats, and frees the tally. */
void tally_finish(struct tally *tally);

#endif
