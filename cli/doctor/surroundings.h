/* doctor's checks that concern no single API. Each function adds one topic. */
#ifndef GPUZONE_CLI_DOCTOR_SURROUNDINGS_H
#define GPUZONE_CLI_DOCTOR_SURROUNDINGS_H

#include "cli/doctor/doctor.h"

void check_variables(void);
void check_machine(void);
/* The program is read, and never run. `apis` is a set, as in format/apis.h. */
void check_program(const char *path, unsigned apis);

#endif
