/* Looking into a running process: its threads, rights, memory, variables and view of the files.
 * Nothing here stops it or can be noticed by it. Ids are as in os/command/process_tree.h. */
#ifndef GPUZONE_OS_COMMAND_INSPECTION_H
#define GPUZONE_OS_COMMAND_INSPECTION_H

#include "os/files.h"

#include <stdio.h>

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
    char text[OS_PATH_SIZE + 32];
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
