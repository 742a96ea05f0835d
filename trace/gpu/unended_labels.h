/* Which of a queue's labels are never ended. The prepass finds them, so that a read knows at a
 * label's begin, and need not hold it to the end of the trace. */
#ifndef GPUZONE_TRACE_GPU_UNENDED_LABELS_H
#define GPUZONE_TRACE_GPU_UNENDED_LABELS_H

#include "base/array.h"
#include "format/marks.h"

/* Open labels whose numbers rise in equal steps, as when a program leaks one in each frame. Begins
 * are numbered from 0 in their scope. */
struct label_run {
    uint64_t first, step, count;
};

/* The open labels of one scope, outermost first; after the prepass, those that never end. Starts as
 * zeros; free() the runs' items. */
struct open_labels {
    ARRAY(struct label_run) runs;
    uint64_t begins;
    uint64_t too_deep; /* open ones past the limit on runs, which are not listed */
};

#define LABEL_SCOPES 2u

/* False if out of memory. */
bool open_labels_begin(struct open_labels *labels);
void open_labels_end(struct open_labels *labels);

/* Records are missing here, so nothing can be said of those that are open. */
void open_labels_forget(struct open_labels *labels);

/* A read's place among the begins. Starts as zeros. */
struct label_cursor {
    uint64_t begins;
    size_t run;
    uint64_t taken; /* of that run */
};

/* Steps over the scope's next begin, and says whether that never ends. */
bool label_is_unended(const struct open_labels *labels, struct label_cursor *cursor);

#endif
