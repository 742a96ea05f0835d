/* The recorders that are running in a process tree, and asking them for something through their
 * pools, which needs no signal or socket. */
#ifndef GPUZONE_CLI_RECORDERS_H
#define GPUZONE_CLI_RECORDERS_H

#include "cli/base.h"
#include "format/pool.h"

#include <sys/types.h>

struct recorder {
    pid_t pid;
    char *pool_path;
    struct pool_header *header;
    uint32_t ticket; /* of our last request */
};

struct recorders {
    ARRAY(struct recorder) all;
    unsigned unreachable; /* each has been explained on stderr */
};

/* Adds those of the process and its descendants. 0, or why the process cannot be looked at. */
int recorders_find(struct recorders *recorders, pid_t pid);
void recorders_free(struct recorders *recorders);

enum reply { REPLY_GIVEN, REPLY_RECORDING_ENDED, REPLY_NONE };

/* The counters are a pair in the recorder's header. A stopped process is not waited for. */
void recorder_ask(struct recorder *recorder, uint32_t *requested);
enum reply recorder_await(const struct recorder *recorder, const uint32_t *served,
                          unsigned patience_s);

struct process_status {
    char name[64];
    char state; /* as ps shows it */
    long parent;
    bool is_dying; /* it is killed or exiting, and not yet a zombie */
};

bool process_status_read(long pid, struct process_status *status);

#endif
