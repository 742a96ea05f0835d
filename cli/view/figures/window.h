/* Opens the stretch that a question asks about. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_WINDOW_H
#define GPUZONE_CLI_VIEW_FIGURES_WINDOW_H

#include "cli/view/question.h"

/* A side that reaches the recording's end has no bound, so that the figures are those of a command
 * with no --from or --to. */
static inline struct time_range window_bounds(const struct question *question,
                                              struct time_range range)
{
    const struct recording_status status = recording_status(question->recording);
    return (struct time_range){range.from_ns > status.start_ns ? range.from_ns : INT64_MIN,
                               range.to_ns < status.end_ns ? range.to_ns : INT64_MAX};
}

/* Of `from` and `to`, which it also gives. NULL on failure. */
static inline struct input *question_window(const struct question *question,
                                            struct time_range *range)
{
    if (!question_range(question, range))
        return NULL;
    const struct time_range bounds = window_bounds(question, *range);
    return recording_window(question->recording, bounds.from_ns, bounds.to_ns);
}

#endif
