/* A trace that stays open for many readings of different stretches, and may still be growing: what
 * `view` and `top` look at. One thread at a time per recording. Failures go to say(). */
#ifndef GPUZONE_CLI_INPUT_RECORDING_H
#define GPUZONE_CLI_INPUT_RECORDING_H

#include "cli/input/input.h"

#include <stdatomic.h>

struct recording;

struct recording_status {
    bool is_live;      /* it may still grow */
    bool has_crashed;  /* some process ended without stopping its recording */
    int pid;           /* that `pause` and `resume` take; 0 unless it is live */
    const char *name;  /* of the trace's file, as the user knows it */
    int64_t origin_ns; /* the start of the run, which no rotation moves */
    int64_t start_ns;  /* of what is held now */
    int64_t end_ns;
    int64_t settled_ns; /* what ended before this has arrived, unless something hangs */
    uint64_t revision;  /* rises whenever the contents have changed */
};

/* `name` is a trace, the name that a running `record` was given, or a process id as for `snapshot`.
 * The filter applies to every reading; it and `name` must last. NULL on failure. */
struct recording *recording_open(const char *name, const struct filter *filter);
/* The same recording, for another thread. */
struct recording *recording_open_again(const struct recording *recording);
void recording_close(struct recording *recording);

/* Takes in what has been written since, at a cost that follows only that. Close its inputs first.
 */
bool recording_refresh(struct recording *recording);
/* As of the last refresh. */
struct recording_status recording_status(const struct recording *recording);

/* Once `*is_cancelled` is set, its readings soon end, and fail without a word. NULL: never. */
void recording_cancel_by(struct recording *recording, const atomic_bool *is_cancelled);

/* An input of a stretch, in the times of events. It is empty where the recording holds nothing. */
struct input *recording_window(struct recording *recording, int64_t from_ns, int64_t to_ns);

#endif
