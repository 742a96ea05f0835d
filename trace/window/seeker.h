/* Opens a stretch of a long trace in time that follows the stretch's size. What it needs of the
 * file is copied to a small trace, which the ordinary reader opens. That gives every event in the
 * stretch as the whole trace would; events outside it may be missing, or stand for many. */
#ifndef GPUZONE_TRACE_WINDOW_SEEKER_H
#define GPUZONE_TRACE_WINDOW_SEEKER_H

#include "trace/reader.h"
#include "trace/window/tree.h"

/* For one look at a trace. */
struct trace_seeker {
    struct index_tree *tree;
    struct trace_index index;
};

/* Reads only the definitions, and the summaries of the other blocks. False where the whole trace is
 * the better way, or the only one: it is small or unusable, or has no summaries. trace_open() then
 * says what is wrong, if anything. trace_seeker_close() is due in any case. */
bool trace_seeker_open(struct trace_seeker *seeker, const struct trace_parts *parts,
                       trace_warning_fn *warn, void *warn_context);
void trace_seeker_close(struct trace_seeker *seeker);

/* The same test, of an index that index_tree_open() made, or failed to. */
bool index_is_worth_seeking(const struct trace_index *index);

/* The traces below outlive their index. Each is NULL on failure, or if much of the file is needed.
 */

/* The processes, and the frames of each series in runs: one frame stands for each run, and has the
 * number of its last. Each call makes shorter runs of those that end at the two times. */
struct trace *index_outline(struct trace_index *index, int64_t from_ns, int64_t to_ns);

/* The processes, and every frame that ends from that time on. Earlier ones stand for runs. */
struct trace *index_frames(struct trace_index *index, int64_t from_ns);

/* The stretch, and what its figures depend on: see needs_widen(). `pid` may be 0 for all. */
struct trace *index_window(struct trace_index *index, int64_t from_ns, int64_t to_ns, uint32_t pid);

#endif
