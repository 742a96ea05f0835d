/* A context with a real window, whose swap flushes, on a machine with no display. */
#ifndef TESTS_OPENGL_GBM_WINDOW_H
#define TESTS_OPENGL_GBM_WINDOW_H

#include "samples/opengl/headless.h"

/* As headless_open(), on the first render node. There is one window at a time. */
struct headless gbm_window_open(enum profile profile);
void gbm_window_swap(const struct headless *window);

#endif
