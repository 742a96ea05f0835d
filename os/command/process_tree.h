/* Processes and their descent, seen from outside. An id is the one that the command sees: a process
 * in a container may know itself by another. */
#ifndef GPUZONE_OS_COMMAND_PROCESS_TREE_H
#define GPUZONE_OS_COMMAND_PROCESS_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct os_process_state {
    char name[64]; /* may be cut short */
    int parent;
    uint64_t thread_count;
    uint64_t start_time;    /* with the next, tells it from a later program with its pid */
    uint64_t stack_address; /* 0 if it is hidden from us */
    bool is_forked;         /* and has not run exec since */
    bool is_stopped;
    bool is_exiting;      /* or has exited */
    bool is_dying;        /* killed or exiting, and not yet a zombie */
    bool is_zombie;       /* its first thread has ended; others may run on */
    bool may_have_reaped; /* false if no child of its own can have ended and been forgotten */
};

bool os_process_read(int pid, struct os_process_state *state);

/* The command's id among these, or 0. It may differ from os_process_id(). */
int os_own_pid(void);

/* What os_process_instance() gives in a child of ours; 0 if that is unknown. */
uint64_t os_child_instance(int pid);
/* False if the process cannot be the one whose os_process_instance() that is. */
bool os_may_be_instance(int pid, uint64_t instance);

struct os_pid_list {
    int *items; /* to be freed */
    size_t count, capacity;
};

/* Every process on the machine, by rising id; and every thread of one. */
struct os_pid_list os_processes_list(void);
struct os_pid_list os_threads_list(int pid);

bool os_process_descends_from(int pid, int ancestor);

/* Visits each descendant before its children, which are left out if `visit` returns false. It is
 * cheap, but may miss a process whose parent ends meanwhile. False if the system cannot tell. */
bool os_descendants_visit(int root,
                          bool (*visit)(void *context, int pid, const struct os_process_state *),
                          void *context);

/* How a child of ours ended. */
struct os_ending {
    int status; /* as a shell gives it */
    int signal; /* that ended it, or 0 */
    const char *signal_name;
};

/* Of a status in the system's own form. */
struct os_ending os_ending_of(int wait_status);

#endif
