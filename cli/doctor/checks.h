/* What `doctor` examines. Each function adds its findings to the exam. */
#ifndef GPUZONE_CLI_DOCTOR_CHECKS_H
#define GPUZONE_CLI_DOCTOR_CHECKS_H

#include "cli/doctor/binary.h"
#include "cli/doctor/exam.h"

/* Each of these is a topic. */
void check_variables(struct exam *exam);
void check_api(struct exam *exam, enum gpu_api api);
void check_program(struct exam *exam, const char *path, unsigned apis);
void check_machine(struct exam *exam);

/* As a shell would find it. To be freed, or NULL. */
char *program_find(const char *name);
bool has_layer_for(struct exam *exam, enum gpu_api api, struct binary program);

#endif
