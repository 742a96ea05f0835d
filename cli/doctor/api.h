/* doctor's checks of one graphics API. */
#ifndef GPUZONE_CLI_DOCTOR_API_H
#define GPUZONE_CLI_DOCTOR_API_H

#include "format/apis.h"

void check_api(enum gpu_api api);

#endif
