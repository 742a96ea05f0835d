/* What a cut needs beyond the filter's window, for its figures to be those of the whole trace.
 *
 * A frame that the filter keeps is judged whole, so the cut holds all of its time. Past that, it
 * holds what the events at the edges are measured by: a zone's children for its self time, the
 * holds that a wait waited for, the reading of a thread's clock before and after, and so on. */
#ifndef GPUZONE_CLI_CUT_NEEDS_H
#define GPUZONE_CLI_CUT_NEEDS_H

#include "analysis/dictionary.h"
#include "cli/input/input.h"
#include "format/losses.h"

/* The least stretch that holds all that was added, with both its ends. Starts as zeros. */
struct hull {
    bool exists;
    int64_t from, to;
};

static inline bool hull_meets(const struct hull *hull, int64_t from, int64_t to)
{
    return hull->exists && from <= hull->to && to >= hull->from;
}

/* Threads, fibers, tracks and locks go by their ids alone: two with one id only get more. */
enum owner { OWNER_THREAD, OWNER_FIBER, OWNER_TRACK, OWNER_LOCK, OWNER_MEMORY };

struct reach {
    struct entry entry;
    struct hull all;         /* all of the owner's that lies here is needed */
    struct hull lock_starts; /* so are the zones open here, which holds and waits are named by */
    struct hull calls;       /* of the starts of its zones in `calls` below */
    ARRAY(struct hull) kept; /* of the zones that the filter keeps, by depth */
    struct hull switches[2]; /* a thread's context switches before the frames, and after them */
};

struct queue_needs {
    struct entry entry;  /* by pid and name */
    struct hull time;    /* of the work that the frames submit or that runs in them */
    struct hull submits; /* all of these are needed whole */

    /* The submits by which a queue is judged as a whole. */
    uint64_t before, after, highest, last, least_exact;
    int64_t last_end_ns, most_error_ns;
};

struct process_losses {
    struct entry entry; /* by pid */
    uint64_t counts[LOSS_CAUSE_LIMIT];
};

struct needs {
    const struct selection *selection;
    int64_t from_ns, to_ns; /* the window, with the frames that it cuts and a margin */
    int64_t work_end_ns;    /* of the GPU work that is submitted in that time */
    int64_t frames_ns, frame_count;
    uint32_t os_pid; /* of the chosen process, or 0 */
    struct dictionary reaches, queues, losses;
    struct dictionary submits; /* more that are needed whole: by id, and their queue's name */
    struct dictionary calls;   /* by start: those that submit or await the frames' work from afar */
    struct dictionary kinds, arrows, gpu_arrows;
};

/* Takes three readings. False if one failed, which has been explained on stderr. */
bool needs_find(struct needs *needs, struct input *input);
void needs_free(struct needs *needs);

/* NULL if nothing more is needed of it. */
const struct reach *needs_reach(struct needs *needs, enum owner owner, uint64_t id);
/* `reach` may be NULL. */
bool needs_time(const struct needs *needs, const struct reach *reach, int64_t start_ns,
                int64_t end_ns);
/* diff takes the waits at any depth off a zone's cost. These names include all that it takes so. */
bool name_may_be_wait(const char *name);
/* `depth` is the number of zones around it. */
bool needs_zone(struct needs *needs, const struct reach *reach, size_t depth, int64_t start_ns,
                int64_t end_ns);

#endif
