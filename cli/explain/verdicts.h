/* Turns a finding into a verdict. verdicts.c makes its tables, and reasons.c its sentences. */
#ifndef GPUZONE_CLI_EXPLAIN_VERDICTS_H
#define GPUZONE_CLI_EXPLAIN_VERDICTS_H

#include "analysis/finding.h"
#include "cli/explain/explain.h"

struct wording {
    const struct finding *finding;
    struct model *model;
    struct dictionary *texts;
};

/* All but its scope and heading. */
struct verdict verdict_of(const struct wording *wording);
void verdict_set_cause(struct verdict *verdict, enum cause cause);

const char *finding_reason(const struct wording *wording);
/* As row_thread(), but never one that only waited for the GPU on the program's behalf. */
thread_key finding_thread(const struct finding *finding);
const char *time_use_name(enum part part);
/* NULL for NO_THREAD. */
const char *thread_key_words(const struct wording *wording, thread_key key);

#endif
