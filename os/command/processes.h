/* Processes, seen from outside: their descent, threads, rights, memory, variables and view of the
 * files. Nothing here stops one or can be noticed by it. An id is the one that the command sees: a
 * process in a container may know itself by another. */
#ifndef GPUZONE_OS_COMMAND_PROCESSES_H
#define GPUZONE_OS_COMMAND_PROCESSES_H

#include "base/text.h"
#include "os/files.h"

#include <stdio.h>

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

/* Every process on the machine, by rising id. */
struct os_pid_list os_processes_list(void);

bool os_process_descends_from(int pid, int ancestor);

/* Visits each descendant before its children, which are left out if `visit` returns false. It is
 * cheap, but may miss a process whose parent ends meanwhile. False if the system cannot tell. */
typedef bool os_process_visitor(void *context, int pid, const struct os_process_state *state);
bool os_descendants_visit(int root, os_process_visitor *visit, void *context);

/* How a child of ours ended. */
struct os_ending {
    int status; /* as a shell gives it */
    int signal; /* that ended it, or 0 */
    const char *signal_name;
};

/* Of a status in the system's own form. */
struct os_ending os_ending_of(int wait_status);

struct os_thread_state {
    char name[16];
    uint32_t inner_id;        /* as it knows itself */
    uint32_t user, file_user; /* whose rights it has, and who owns what it creates */
    const char *privilege;    /* what gave it more rights than its user, as in "is set-uid" */
    uint32_t filter_count;    /* of seccomp */
    uint32_t sleeps, preemptions;
    uint64_t library_kb; /* of code, in the whole process */
    bool has_ended;      /* the whole process */
};

/* A process's first thread has its pid. A tid of 0 reads the same from the process's own entry. */
bool os_thread_read(int pid, int tid, struct os_thread_state *state);

/* The thread of that process which knows itself as `inner_id`, or 0. `guess` is tried first. */
int os_thread_find(int pid, uint32_t inner_id, int guess, struct os_thread_state *state);

/* For reading a thread's `sleeps` and `preemptions` often, at half the cost. NULL on failure; else
 * to be closed. The reading sets only those two, and is false once the thread has ended. */
FILE *os_thread_switches_open(int pid, int tid);
bool os_thread_switches_read(FILE *switches, struct os_thread_state *state);

uint32_t os_own_user(void);

/* Whether the process gained rights when it started, so that libraries ignore its variables. */
bool os_process_is_secure(int pid);

/* The variables that it was started with, each with its zero. To be freed; NULL if unknown. */
char *os_process_variables(int pid, size_t *size);

/* A walk over a process's memory. It must be taken to its end. */
struct os_mappings {
    int error;        /* why there are none, or 0 */
    const char *path; /* of the mapping at hand; NULL if it is of no file */
    uint64_t start, offset;
    bool is_executable, is_shared_and_writable;

    FILE *file;
    char *line;
    size_t capacity;
};

struct os_mappings os_mappings_open(int pid);
bool os_mappings_next(struct os_mappings *mappings);

/* Paths by which the command reaches a process's executable, and what it knows as `path`. */
struct os_inner_path {
    char text[PATH_TEXT_SIZE];
};
struct os_inner_path os_process_executable(int pid);
struct os_inner_path os_process_path(int pid, const char *path);

/* The system cuts a long name short. This completes it from the executable's. */
void os_process_name_complete(int pid, char *name, size_t size);

enum os_access { OS_ACCESS_GIVEN, OS_ACCESS_HIDDEN, OS_ACCESS_DENIED };

/* Whether the process may read an absolute path; it is given the doubt. If not, `denied_size` is
 * the length of the path up to the folder or file that it may not open. */
enum os_access os_process_access(int pid, const char *path, size_t *denied_size);

bool os_is_on_read_only_mount(const char *path);

/* Opens the file behind a descriptor of the process. False unless it is an empty regular file of
 * the process's user, with that low half of an inode: the command may have more rights than it. */
bool os_process_file_open(struct os_file *file, int pid, int descriptor, uint32_t inode);

#endif
