/* What has been seen of the program's processes, by looking at them from outside now and then. */
#ifndef GPUZONE_CLI_RECORD_WATCH_SEEN_PROCESSES_H
#define GPUZONE_CLI_RECORD_WATCH_SEEN_PROCESSES_H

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
    unsigned looks;
    unsigned last_look;
};

/* Starts zeroed, but for the folder. */
struct seen_processes {
    const char *parts_folder;
    ARRAY(struct seen_process) running;
    ARRAY(struct seen_process) ended; /* only those that there may be something to say about */
    unsigned look;                    /* counts the updates */
    bool has_changed;                 /* in this look */
    bool is_blind;                    /* the system does not list our descendants */
    bool may_have_missed_some;        /* a process that was not seen may have used a GPU API */
    bool was_recorder_opened;         /* by some process on the machine */
};

/* Looks at every descendant. True if any has loaded something of note. */
bool seen_processes_update(struct seen_processes *seen);
/* Moves the running ones to `ended`. Adds what the first program's file shows, since that process
 * may have ended before it was seen. */
void seen_processes_end(struct seen_processes *seen, int pid, const char *name);
void seen_processes_free(struct seen_processes *seen);

#endif
