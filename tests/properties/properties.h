/* What must hold of any trace. Each function fails the test, naming the trace and the filter, if
 * its property does not. A filter is options as the shell reads them. */
#ifndef TESTS_PROPERTIES_PROPERTIES_H
#define TESTS_PROPERTIES_PROPERTIES_H

#include "tests/cli/files.h"

/* What `gpuzone COMMAND TRACE FILTER --json` prints. */
const char *answer_of(const char *command, const char *trace, const char *filter);
const char *cut_of(const char *trace, const char *filter);
/* Fails with the place where the two answers part. */
void assert_same_answer(const char *expected, const char *actual, const char *what);

void assert_busy_time_within_window(const char *trace, const char *filter);
void assert_self_times_sum_to_the_whole(const char *trace);
void assert_frames_sum_to_stats(const char *trace, const char *filter);
void assert_order_of_lines_is_immaterial(const char *trace, uint64_t seed);
void assert_order_of_merging_is_immaterial(const char *first, const char *second);
/* `other` is what `diff` compares it with. */
void assert_cut_is_as_the_filter(const char *trace, const char *other, const char *filter);

#endif
