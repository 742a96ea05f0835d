/* Puts the evidence for a verdict into words. */
#ifndef GPUZONE_CLI_EXPLAIN_REASONS_H
#define GPUZONE_CLI_EXPLAIN_REASONS_H

#include "cli/explain/wording.h"

/* A sentence or two. */
const char *finding_reason(const struct wording *wording);

#endif
