/* What every format shows as the same text. */
#ifndef GPUZONE_CLI_COMMON_TEXTS_H
#define GPUZONE_CLI_COMMON_TEXTS_H

#include "trace/events.h"

struct color_text {
    char text[sizeof "#rrggbb"];
};
struct color_text color_text(int32_t color);

/* The caller frees these. */

/* A frame a line, innermost first. */
char *stack_text(const struct trace_stack *stack);

/* Its name, or else its id. */
char *thread_label(const struct trace_thread *thread);

#endif
