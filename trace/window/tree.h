/* The index of a trace that stays open, and may grow. Each stream's older pieces are folded into
 * groups, and those into larger ones, so memory follows only the logarithm of its length. One
 * thread at a time per tree; the indexes that it hands out are independent of it and each other. */
#ifndef GPUZONE_TRACE_WINDOW_TREE_H
#define GPUZONE_TRACE_WINDOW_TREE_H

#include "trace/window/index.h"

struct index_tree;

/* The parts must outlive the tree, and may only grow. NULL if out of memory. */
struct index_tree *index_tree_create(const struct trace_parts *parts, trace_warning_fn *warn,
                                     void *warn_context);
void index_tree_destroy(struct index_tree *tree);

/* Takes in what the parts have gained, reading only definitions and summaries. After a failure the
 * tree is of no further use. */
bool index_tree_extend(struct index_tree *tree, struct trace_error *error);

struct index_progress {
    uint64_t revision;      /* rises with every change */
    bool has_crashed;       /* some source ended without stopping its recording */
    uint32_t live_pid;      /* of the first source that is still recording, or 0 */
    uint32_t repeated_pids; /* sources that have the pid of an earlier one, as after an exec */
    int64_t end_ns;         /* of the last record */
    /* Up to this, the sources that are still recording have written what their threads did and what
     * their queues were given. MAX_NS if there are none. */
    int64_t settled_ns;
};
struct index_progress index_tree_progress(const struct index_tree *tree);

/* Whether most blocks have summaries. Otherwise, an index costs as much as a reading. */
bool index_tree_is_summarized(const struct index_tree *tree);

/* An index of the trace as it is now, to be closed by view_index_close() before the tree is
 * destroyed. index->trace has the sources' clocks and the streams, but no definitions, and cannot
 * be read. It is NULL on failure.
 *
 * It lacks the threads that ended before `since_ns`, unless later events may depend on theirs. A
 * thread that has the id of such a one may then get another than in the whole trace. */
void index_tree_open(const struct index_tree *tree, int64_t since_ns, struct trace_index *index,
                     struct trace_error *error);

#endif
