/* A job: this executable run again in a process of its own, which may crash or hang without harm
 * to the command. The two share a block of memory. One job at a time. */
#ifndef GPUZONE_OS_COMMAND_JOB_H
#define GPUZONE_OS_COMMAND_JOB_H

#include "os/command/processes.h"

struct os_job {
    /* Set by the caller. */
    const char *name; /* its argv[0]; argv[1] is for os_job_attach() */
    void *memory;     /* the job gets a copy, which comes back however it ends */
    size_t memory_size;
    int64_t timeout_ns;
    /* What this does to the environment reaches the job alone. */
    void (*set_variables)(const struct os_job *job);
    /* Runs once the job has ended or been killed, while its folder is still there. */
    void (*collect)(const struct os_job *job);

    /* Set for those two functions. */
    const char *folder; /* empty, and private to the job */

    /* Set for `collect`. */
    uint32_t pid;
    bool has_ended; /* by itself, and in time; else `ending` means nothing */
    struct os_ending ending;
    char printed[4096]; /* the end of its stdout and stderr together */
};

/* Makes the folder in os_temporary_folder(), named `folder_stem` and six more letters. Returns
 * NULL, or why the job could not be run, which is to be freed. If the command is interrupted
 * meanwhile, it ends once job and folder are gone. */
char *os_job_run(struct os_job *job, const char *folder_stem);

/* In the job: the shared memory, or NULL. */
void *os_job_attach(const char *argument, size_t memory_size);

#endif
