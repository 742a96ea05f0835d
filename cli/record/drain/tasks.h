/* Threads and processes as /proc shows them. Their ids may be others in their own namespace. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_TASKS_H
#define GPUZONE_CLI_RECORD_DRAIN_TASKS_H

#include "format/mailbox.h"

#include <stdbool.h>
#include <sys/types.h>

struct task_facts {
    char name[THREAD_NAME_SIZE];
    pid_t parent;
    uid_t file_user;   /* who owns what it creates */
    uint32_t inner_id; /* as it knows itself */
    uint32_t filters;  /* of seccomp */
    uint32_t sleeps, preemptions;
    bool has_ended; /* the whole process */
};

/* Differs from getpid() where /proc is that of an outer namespace. */
pid_t task_own_id(void);

bool task_facts_read(pid_t pid, pid_t tid, struct task_facts *facts);

/* The thread of that process which knows itself as `inner_id`, or 0. `guess` is tried first. */
pid_t task_find_thread(pid_t pid, uint32_t inner_id, pid_t guess, struct task_facts *facts);

/* The process that the call names, if it descends from `root` or is of our own user; else 0. */
pid_t task_find_caller(const struct call *call, pid_t root, struct task_facts *facts);

#endif
