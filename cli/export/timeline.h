/* Decides how each kind of event looks on a timeline. The Perfetto and Chrome exporters only spell
 * that out. With a bound in time, nothing is drawn outside it. */
#ifndef GPUZONE_CLI_EXPORT_TIMELINE_H
#define GPUZONE_CLI_EXPORT_TIMELINE_H

#include "cli/common/output.h"
#include "cli/export/tracks.h"
#include "cli/input/input.h"

/* Stops early, with false, once `output` has failed. */
bool timeline_write(struct input *input, const struct output *output,
                    const struct timeline_writer *writer, void *context);

#endif
