/* A thread that watches the program's processes from outside, so that the summary can say why one
 * of them, or an API in one, is not in the trace. */
#ifndef GPUZONE_CLI_RECORD_WATCH_WATCHER_H
#define GPUZONE_CLI_RECORD_WATCH_WATCHER_H

#include "cli/record/watch/diagnosis.h"

/* One process, from one exec to the next. */
struct seen_process {
    int pid;
    int own_pid; /* in its own namespace, as a trace has it */
    char name[64];
    bool is_forked;     /* and has not run exec */
    unsigned inherited; /* if so, 1 << role for what its parent has mapped */
    struct loaded_files loaded;
    struct diagnosis diagnosis;
    char *hidden_by; /* why its mappings do not show what it uses, as a diagnosis; or NULL */
    bool has_other_rights;

    uint64_t start_time; /* these two tell it from a later one with its pid */
    uint64_t stack_address;
    uint64_t library_kb;
    int64_t mappings_due_ns;
    unsigned looks;
    unsigned last_look;
};

struct seen_processes {
    ARRAY(struct seen_process) ended; /* only those that there may be something to say about */
    bool is_blind;                    /* the system does not list our descendants */
    bool may_have_missed_some;        /* a process that was not seen may have used a GPU API */
    bool was_recorder_opened;         /* by some process on the machine */
};

/* Before the program starts. From here on, our environment must not change. */
void watcher_open(const char *parts_folder);
void watcher_start(void);
/* Takes a last look. `name` is the program as it was typed, and `was_alone` is from
 * os_program_wait(). */
const struct seen_processes *watcher_finish(int program, const char *name, bool was_alone);

#endif
