/* `top` without a terminal: a line for each second. */
#ifndef GPUZONE_CLI_TOP_LINES_H
#define GPUZONE_CLI_TOP_LINES_H

#include "cli/common/printout.h"
#include "cli/input/recording.h"

/* From now until the recording ends; all of one that has ended already. A failure has been
 * explained on stderr. */
bool top_print_lines(struct open_recording *recording, enum printout_form form);

#endif
