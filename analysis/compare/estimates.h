/* Estimates each zone's change, with an interval that allows for the noise that the runs show. */
#ifndef GPUZONE_ANALYSIS_COMPARE_ESTIMATES_H
#define GPUZONE_ANALYSIS_COMPARE_ESTIMATES_H

#include "analysis/compare/measurements.h"

/* After the last run. Fills in each zone's `is_row`, `unit` and `estimates`. */
void estimates_make(struct measurements *all);

#endif
