/* A snapshot holds only the last part of a recording. This finds where its window starts, and
 * whether GPU work that it never sees finish is hung or only in flight. */
#ifndef GPUZONE_TRACE_SNAPSHOTS_H
#define GPUZONE_TRACE_SNAPSHOTS_H

#include "trace/file/streams.h"

/* Takes each record of a snapshot's shared stream, and notes in the source when its first whole
 * frames began. `open_frames` starts as zeros, and is the caller's to clear. */
void snapshot_note_frame(struct map *open_frames, struct source *source, struct record *record,
                         struct error_log *errors);

/* Notes a zone that was open on a thread when its stream ended, and those around it. */
void snapshot_note_open_zones(struct source *source, const struct trace_cpu_zone *innermost);

/* Whether a queue of a source that continues is hung. All threads must have been read. `longest_ns`
 * is the longest that any of its submits waited for results. */
bool snapshot_shows_hang(const struct stream *queue, uint64_t pending_since_ticks,
                         int64_t longest_ns);

#endif
