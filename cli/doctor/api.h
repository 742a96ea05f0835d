/* doctor's checks of one graphics API. */
#ifndef GPUZONE_CLI_DOCTOR_API_H
#define GPUZONE_CLI_DOCTOR_API_H

#include "cli/doctor/doctor.h"

void check_api(struct doctor *doctor, enum gpu_api api);

#endif
