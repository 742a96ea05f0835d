/* The entry to a process that runs one of doctor's jobs: this executable, under another name. */
#ifndef GPUZONE_CLI_DOCTOR_JOB_H
#define GPUZONE_CLI_DOCTOR_JOB_H

#define JOB_NAME "gpuzone-doctor-job"

/* Takes argv[1]. */
_Noreturn void job_main(const char *argument);

#endif
