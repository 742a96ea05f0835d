/* doctor's checks of the tick counter and of sampling. */
#ifndef GPUZONE_CLI_DOCTOR_MACHINE_H
#define GPUZONE_CLI_DOCTOR_MACHINE_H

#include "cli/doctor/doctor.h"

void check_machine(struct doctor *doctor);

#endif
