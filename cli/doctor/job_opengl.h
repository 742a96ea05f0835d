/* doctor's job for OpenGL. */
#ifndef GPUZONE_CLI_DOCTOR_JOB_OPENGL_H
#define GPUZONE_CLI_DOCTOR_JOB_OPENGL_H

#include "cli/doctor/job_process.h"

void job_opengl(const struct job_request *request, struct job_answer *answer);

#endif
