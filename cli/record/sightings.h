/* What has been seen of the program's processes, from outside, by looking at /proc now and then. */
#ifndef GPUZONE_CLI_RECORD_SIGHTINGS_H
#define GPUZONE_CLI_RECORD_SIGHTINGS_H

#include "cli/common/base.h"
#include "cli/record/obstacles.h"

/* One process, from one exec to the next. */
struct sighting {
    pid_t pid;
    pid_t own_pid; /* in its own namespace, as a trace has it */
    char name[64];
    bool is_forked;     /* and has not run exec */
    unsigned inherited; /* if so, 1 << role for what its parent has mapped */
    struct mapped mapped;
    struct obstacles obstacles;
    char *hidden_by; /* why its mappings do not show what it uses, as an obstacle; or NULL */
    bool has_other_rights;

    uint64_t start_ticks; /* these two tell it from a later one with its pid */
    uint64_t stack_address;
    uint64_t code_size;
    unsigned looks;
    unsigned last_look;
};

/* Starts zeroed, but for the folder. */
struct sightings {
    const char *parts_folder;
    ARRAY(struct sighting) running;
    ARRAY(struct sighting) ended; /* only those that there may be something to say about */
    unsigned look;
    bool is_blind; /* /proc does not list children */
    /* That some process on the machine opened a GPU API's files, or gpuzone's library. */
    bool may_have_missed_some;
    bool was_recorder_opened;
};

/* Looks at every descendant. True if there was news. */
bool sightings_update(struct sightings *sightings);
/* Notes what the first program's file shows, since it may end before it is seen. */
void sightings_add_program(struct sightings *sightings, pid_t pid, const char *name);
/* Moves the running ones to `ended`. */
void sightings_end(struct sightings *sightings);
void sightings_free(struct sightings *sightings);

#endif
