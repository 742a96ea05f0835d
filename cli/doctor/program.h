/* doctor's checks of one program, which is read and never run. */
#ifndef GPUZONE_CLI_DOCTOR_PROGRAM_H
#define GPUZONE_CLI_DOCTOR_PROGRAM_H

#include "cli/doctor/doctor.h"

/* `apis` is a set, as in format/apis.h. */
void check_program(struct doctor *doctor, const char *path, unsigned apis);

#endif
