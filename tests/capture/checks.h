/* What holds for every trace that has pauses. */
#ifndef TESTS_CAPTURE_CHECKS_H
#define TESTS_CAPTURE_CHECKS_H

#include "tests/support/command.h"
#include "tests/support/timeline.h"

/* Asserts that no frame or CPU event reaches into a pause of its process. Returns the paused time,
 * summed over the processes. */
int64_t assert_pauses_are_empty(const struct timeline *timeline);

/* What the command prints, which lasts until exit. */
#define json_of(...) json_parse(run_gpuzone(__VA_ARGS__, "--json"))
yajl_val json_parse(struct outcome outcome);

/* The row of a list that has that "name". */
yajl_val row_named(yajl_val object, const char *list, const char *name);

#endif
