/* What each thread did when: which call it was in, and which queue it lives on. */
#ifndef GPUZONE_ANALYSIS_THREAD_TIME_H
#define GPUZONE_ANALYSIS_THREAD_TIME_H

#include "analysis/model.h"

/* For model.c. Fills `calls`, `rests` and the threads' facts. */
void thread_time_finish(struct model *model);

/* The time between two moments in which the thread neither waited in a call nor compiled. */
int64_t thread_free_ns(struct model *model, thread_key thread, int64_t from_ns, int64_t to_ns);

/* Of a thread's stretch of time, what is in none of its zones. */
int64_t untraced_ns(struct model *model, struct place at);

/* The one that swaps or presents most; else the first of those that keep submitting, which a
 * thread for background work is not; else the one that is in zones for longest. */
thread_key leading_thread(const struct model *model, const struct trace_process *process);

/* False if the arrow does not start at GPU work. */
bool arrow_start(struct model *model, uint64_t arrow, struct arrow_row *work);

#endif
