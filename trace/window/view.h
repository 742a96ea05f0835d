/* Opens the chosen pieces of an indexed file as a trace of their own, by way of a temporary file.
 */
#ifndef GPUZONE_TRACE_WINDOW_VIEW_H
#define GPUZONE_TRACE_WINDOW_VIEW_H

#include "trace/window/choose.h"

/* Of an index that index_tree_open() made, or failed to. */
void view_index_close(struct trace_index *index);

/* Whether stored summaries tell how its zones nest. They do not where threads run fibers. */
bool view_can_seek(const struct trace_index *index);

/* The choice for a stretch, with enough of each queue's work around it to fit its clock well. It
 * gives up where reading the whole file would cost no more. */
struct choice view_choice(const struct trace_index *index, int64_t from_ns, int64_t to_ns);

/* After pieces_choose(). NULL, with `error` set, on failure. */
struct trace *view_open(struct trace_index *index, const struct choice *choice,
                        struct trace_error *error);

#endif
