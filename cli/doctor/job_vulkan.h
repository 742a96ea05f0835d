/* doctor's job for Vulkan. */
#ifndef GPUZONE_CLI_DOCTOR_JOB_VULKAN_H
#define GPUZONE_CLI_DOCTOR_JOB_VULKAN_H

#include "cli/doctor/job_process.h"

void job_vulkan(const struct job_request *request, struct job_answer *answer);

#endif
