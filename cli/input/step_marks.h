/* Where some of a recording's steps end, and their numbers. With these, a window finds its own
 * steps by reading only a little more than itself. One thread at a time. */
#ifndef GPUZONE_CLI_INPUT_STEP_MARKS_H
#define GPUZONE_CLI_INPUT_STEP_MARKS_H

#include "cli/input/steps.h"

/* Starts as zeros. */
struct step_marks {
    ARRAY(struct process_marks) processes;
    int64_t known_ns; /* every step that ends up to this has been counted */
};

/* Plans the search for the steps that reach into `range`. `is_live`: more may follow those that are
 * known. Free the plan's starts. */
struct step_plan step_marks_plan(const struct step_marks *marks, struct time_range range,
                                 bool is_live);

/* The same for the steps that are not known yet, and end up to `to_ns`; and taking those in. */
struct step_plan step_marks_plan_news(const struct step_marks *marks, int64_t to_ns);
void step_marks_add(struct step_marks *marks, const struct steps *found);

void step_marks_clear(struct step_marks *marks);

#endif
