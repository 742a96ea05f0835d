/* What the frame history's threads share with those that answer questions. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_HISTORY_STATE_H
#define GPUZONE_CLI_VIEW_FIGURES_HISTORY_STATE_H

#include "cli/view/figures/answer_cache.h"
#include "cli/view/figures/frame_log.h"
#include "cli/view/figures/zone_census.h"
#include "cli/view/known_losses.h"
#include "os/locks.h"
#include "os/threads.h"

/* Lasts as long as the history. */
struct history_series {
    struct map_entry entry;       /* by pid and name; its index is the series' id */
    struct trace_process process; /* only its pid, name and start */
    struct frame_log log;
};

struct known_pause {
    uint32_t pid;
    struct time_range time;
};

struct history_thread {
    struct open_recording *recording;
    os_thread thread;
    bool is_running;
    os_event wake;
    uint64_t era;
    char *error; /* of its last reading, or NULL; under the mutex */
};

struct frame_history {
    /* The timer finds when frames begin and end, which is quick. The judge works out their rows. */
    struct history_thread timer, judge;
    atomic_bool is_stopping;

    /* What else the threads that answer questions share. Each has a mutex of its own. */
    struct zone_census census;
    struct answer_cache cache;

    os_mutex mutex; /* for all below */
    struct frame_file file;
    struct map series;
    struct map texts;
    ARRAY(struct known_pause) pauses;
    struct known_losses losses;  /* the judge reads every stretch, watched or not */
    const char *chosen_name;     /* of the series that the filter asks for; or NULL */
    struct history_series *main; /* once a reading has settled which it is */

    uint64_t numbering; /* the recording's, of all that is known */
    uint64_t era;       /* rises when all is forgotten; an older reading then stores nothing */

    bool has_timed;
    int64_t timed_ns, judged_ns; /* the recording's end at the last reading of each thread */
    int64_t closed_ns;           /* while it is live, no frame before this is judged again */
    bool is_final;               /* the finished recording has been judged */
    double progress;

    int64_t asked_ns; /* when the page last asked for frames, by the monotonic clock */
    struct {
        struct history_series *series; /* NULL if there is no wish */
        struct time_range range;
    } wish; /* the frames that it looks at, if the judge has yet to reach them */
};

/* The caller of each of these holds the mutex. */

/* Forgets all if it no longer holds, or the file has failed and a live recording can refill it.
 * Returns the era of a reading with that status. */
uint64_t history_renew(struct frame_history *history, const struct recording_status *status);

/* Adds it if it is new. */
struct history_series *history_series_of(struct frame_history *history,
                                         const struct trace_process *process, const char *name);
/* These two give NULL if there is none. */
struct history_series *history_series_with_id(const struct frame_history *history, uint64_t id);
struct history_series *history_main_series(const struct frame_history *history);

/* Takes the place of any that it overlaps, since a live recording's times still move. */
void history_add_pause(struct frame_history *history, const struct trace_pause *pause);
/* Those in the range, of the series' process; with no series, of the first that paused. */
time_ranges history_pauses(const struct frame_history *history, const struct history_series *series,
                           struct time_range range);

/* The time of the frames from `first` to `last`, and of all that they are compared with. */
struct time_range history_neighbourhood(struct history_series *series, uint64_t first,
                                        uint64_t last);

#endif
