/* The words that the screen and the plain lines of `top` share. Each is NULL if there is nothing to
 * say, and is else to be freed. Names in them are not yet made harmless. */
#ifndef GPUZONE_CLI_TOP_PHRASES_H
#define GPUZONE_CLI_TOP_PHRASES_H

#include "cli/top/glance.h"

char *frames_phrase(const struct top_row *row);
char *busy_phrase(const struct top_row *row);
char *cause_phrase(const struct verdict *verdict);
char *gpu_phrase(const struct gpu_row *gpu);

#endif
