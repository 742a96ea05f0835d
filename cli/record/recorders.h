/* The recorders that are running in a process tree, and asking them for something through their
 * pools, which needs no signal or socket. */
#ifndef GPUZONE_CLI_RECORD_RECORDERS_H
#define GPUZONE_CLI_RECORD_RECORDERS_H

#include "cli/common/base.h"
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

/* The kernel's PF_ flags. */
enum process_flag { FLAG_EXITING = 0x4, FLAG_FORKED_WITHOUT_EXEC = 0x40, FLAG_SIGNALED = 0x400 };

struct process_status {
    char name[64];
    char state; /* as ps shows it */
    long parent;
    uint64_t flags; /* of enum process_flag */
    uint64_t threads;
    uint64_t start_ticks;
    uint64_t stack_address;   /* 0 if it is hidden from us */
    uint64_t children_faults; /* the minor ones of the children that it has waited for */
    uint64_t ignored_signals; /* a bit for each, from signal 1 */
    bool is_dying;            /* it is killed or exiting, and not yet a zombie */
};

bool process_status_read(long pid, struct process_status *status);

#endif
