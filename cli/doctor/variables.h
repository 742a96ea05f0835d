/* doctor's checks of the GPUZONE variables. */
#ifndef GPUZONE_CLI_DOCTOR_VARIABLES_H
#define GPUZONE_CLI_DOCTOR_VARIABLES_H

#include "cli/doctor/doctor.h"

void check_variables(struct doctor *doctor);

#endif
