/* Turns a finding into a verdict, with its tables. */
#ifndef GPUZONE_CLI_EXPLAIN_VERDICTS_H
#define GPUZONE_CLI_EXPLAIN_VERDICTS_H

#include "cli/explain/wording.h"

/* All but its scope and heading. */
struct verdict verdict_of(const struct wording *wording);

#endif
