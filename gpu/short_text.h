/* A list in one line of text, short enough for a name. What does not fit becomes "...". */
#ifndef GPUZONE_GPU_SHORT_TEXT_H
#define GPUZONE_GPU_SHORT_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as zeros. */
struct short_text {
    size_t size;
    bool is_cut;
    char bytes[2048];
};

/* Adds an item whole or not at all, after the separator unless it is the first. */
__attribute__((format(printf, 3, 4))) void
short_text_add(struct short_text *text, const char *separator, const char *format, ...);

#endif
