/* When a thread slept outside its calls, and for which other thread. These are for thread_time.c.
 */
#ifndef GPUZONE_ANALYSIS_RESTS_H
#define GPUZONE_ANALYSIS_RESTS_H

#include "analysis/model.h"

/* Completes `clocks`. */
void clock_by_switches(struct model *model);
/* Makes `rests` of those, once the calls and the threads' roles are known. */
void find_rests(struct model *model);

#endif
