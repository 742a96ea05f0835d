/* What is special about a part of a recording: where its window starts, and whether GPU work that
 * it never sees finish is hung or only in flight. */
#ifndef GPUZONE_TRACE_SNAPSHOTS_H
#define GPUZONE_TRACE_SNAPSHOTS_H

#include "trace/streams.h"

/* Whether the program went on recording after the source's last record. */
static inline bool source_runs_on(const struct source *source)
{
    return source->drained_ticks || source->live;
}

/* For the survey: takes each record of the shared stream of a flight recorder's source, and notes
 * there when its first whole frames began. `marks` starts as zeros, and is the caller's to clear.
 */
void snapshot_note_frame(struct trace *trace, struct map *marks, struct source *source,
                         struct record *record);

/* Notes a zone that was open on a thread when its stream ended, and those around it. */
void snapshot_note_open_zones(struct source *source, const struct trace_cpu_zone *innermost);

/* Of a queue whose source runs on, once all threads are read. `longest_ns` is the longest that any
 * of its submits waited for results. */
bool snapshot_shows_hang(const struct stream *queue, uint64_t pending_since_ticks,
                         int64_t longest_ns);

#endif
