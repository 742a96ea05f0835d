/* A report of an input that is already open. */
#ifndef GPUZONE_CLI_REPORT_REPORT_H
#define GPUZONE_CLI_REPORT_REPORT_H

#include "cli/common/output.h"
#include "cli/input/input.h"

/* `name` is that of the trace's file. False if a reading failed, which has been explained. */
bool report_write(struct input *input, const char *name, struct output *output);

#endif
