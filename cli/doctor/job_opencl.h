/* doctor's job for OpenCL. */
#ifndef GPUZONE_CLI_DOCTOR_JOB_OPENCL_H
#define GPUZONE_CLI_DOCTOR_JOB_OPENCL_H

#include "cli/doctor/job_process.h"

void job_opencl(const struct job_request *request, struct job_answer *answer);

#endif
