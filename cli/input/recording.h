/* A trace that stays open for many readings of different stretches, and may still be growing: what
 * `view` and `top` look at. One thread at a time per recording. Failures go to say(); losses are
 * only events here. */
#ifndef GPUZONE_CLI_INPUT_RECORDING_H
#define GPUZONE_CLI_INPUT_RECORDING_H

#include "cli/input/input.h"

#include <stdatomic.h>

struct open_recording;

/* The times are 0 until the first process has begun to record. */
struct recording_status {
    bool is_live;     /* it may still grow */
    bool was_live;    /* at any time since it was opened */
    bool has_crashed; /* a process ended without stopping; while live, also by exec */
    int pid;          /* that `pause` and `resume` take; 0 unless it is live */
    const char *name; /* of the trace's file, as the user knows it */
    /* The start of the run, or of what was held when it was opened. No rotation moves it; only a
     * process that began sooner than the first one seen does, in the first moments. */
    int64_t origin_ns;
    int64_t start_ns; /* of what is held now */
    int64_t whole_ns; /* from here on, no flight recorder has dropped anything */
    int64_t end_ns;
    /* What ended or was submitted before this has arrived, unless something hangs. It only rises.
     */
    int64_t settled_ns;
    uint64_t revision; /* rises whenever the contents have changed */
    /* Rises when the pids or frame numbers of earlier readings may no longer hold: after an exec,
     * which takes the pid from the old program, and after a rotation under --step. */
    uint64_t numbering;
};

/* `name` is a trace, the name that a running `record` was given, or a process id as for `snapshot`.
 * The filter applies to every reading; it and `name` must last. NULL on failure. */
struct open_recording *recording_open(const char *name, const struct filter *filter);
/* The same recording, for another thread. The two share one index, so this costs nothing, and any
 * thread may call it. They may be closed in any order. */
struct open_recording *recording_open_again(const struct open_recording *recording);
void recording_close(struct open_recording *recording);

/* Takes in what has been written since, at a cost that follows only that. Close its inputs first.
 */
bool recording_refresh(struct open_recording *recording);
/* Lets go of its files until the next refresh, which must come before any other use. Else an idle
 * recording keeps those on the disk that a rotation or the join has removed. */
void recording_rest(struct open_recording *recording);
/* As of the last refresh. Inputs may hold more, if another thread has refreshed since. */
struct recording_status recording_status(const struct open_recording *recording);

/* Once `*is_cancelled` is set, its readings soon end, and fail without a word. NULL: never. */
void recording_cancel_by(struct open_recording *recording, const atomic_bool *is_cancelled);

/* An input of a stretch, in the times of events. It is empty where the recording holds nothing. Its
 * losses are the recorders' totals so far, and what reading the stretch finds. It may lack the
 * memory events. Where threads run fibers, and for JSON Lines, it costs a reading of everything. */
struct input *recording_window(struct open_recording *recording, int64_t from_ns, int64_t to_ns);
/* With the memory events, which costs a reading of every allocation in the recording. */
struct input *recording_window_with_allocations(struct open_recording *recording, int64_t from_ns,
                                                int64_t to_ns);

/* An input from that time on, of which only the processes and frames count. A frame that began
 * earlier may have a wrong start. */
struct input *recording_frames(struct open_recording *recording, int64_t from_ns);

/* A fresh index for what is from that time on, until the next call of this or recording_refresh().
 * NULL where there can be none: for JSON Lines, a trace without summaries, or --step. */
struct trace_index *recording_index(struct open_recording *recording, int64_t from_ns);
/* Takes a trace that view_open() made of that index, and filters it as recording_window() does. */
struct input *recording_input_of(struct open_recording *recording, struct trace *copy,
                                 int64_t from_ns, int64_t to_ns);

#endif
