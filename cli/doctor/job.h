/* Runs doctor's jobs, one at a time, and survives whatever they do. */
#ifndef GPUZONE_CLI_DOCTOR_JOB_H
#define GPUZONE_CLI_DOCTOR_JOB_H

#include "cli/doctor/job_process.h"

/* A job's process is this executable, with this as argv[0]. */
#define JOB_NAME "gpuzone-doctor-job"

/* That process's main(). Takes argv[1]. */
_Noreturn void job_main(const char *argument);

/* The user's own GPUZONE variables never reach a job. */
enum tracing {
    TRACING_OFF,
    TRACING_BY_VARIABLE, /* as GPUZONE=1 PROGRAM */
    TRACING_BY_RECORD,   /* as gpuzone record PROGRAM */
};

struct job_result {
    struct job_answer answer; /* `error` also tells of a crash or a hang */
    char printed[4096];       /* the end of its stdout and stderr */

    /* What its trace holds. */
    uint64_t gpu_zone_count;
    int64_t error_ns; /* the worst */
    bool is_calibrated;
    char driver[256];
    char loss[320]; /* the first loss, in words that follow "A traced job"; may be empty */
};

/* Ends the command, with a message, if no job can be run at all. */
struct job_result job_run(struct job_request request, enum tracing tracing);
/* After this long a job counts as hanging. The default is 30 s. */
void job_timeout_set(int64_t ns);

#endif
