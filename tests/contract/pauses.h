/* The contract suite's scenarios that pause and resume, and their checks. */
#ifndef GPUZONE_TESTS_CONTRACT_PAUSES_H
#define GPUZONE_TESTS_CONTRACT_PAUSES_H

#include "tests/contract/cases.h"

void zones_across_a_pause(void);
void check_zones_across_a_pause(const struct run *run);

void requests_race_threads(void);
void check_requests_race_threads(const struct run *run);

#endif
