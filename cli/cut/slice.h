/* Writes the part of a trace that a filter chose as a trace of its own. */
#ifndef GPUZONE_CLI_CUT_SLICE_H
#define GPUZONE_CLI_CUT_SLICE_H

#include "cli/common/output.h"
#include "cli/input/input.h"

/* `input` is the trace at `path`. False if that failed, which has been explained on stderr. */
bool slice_write(const char *path, struct input *input, struct output *output);

#endif
