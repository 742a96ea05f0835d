/* record --view: the viewer's server, in a process of its own, so that nothing that happens to it
 * reaches the program or the trace. */
#ifndef GPUZONE_CLI_RECORD_VIEWER_H
#define GPUZONE_CLI_RECORD_VIEWER_H

#include <stdbool.h>

/* Prints the address. Call it before the variables of the recording are set, or the browser would
 * be traced. A failure has been explained on stderr. */
bool viewer_start(const char *path);

/* Ends the server, if there is one; with `lingers`, only once the user says so. */
void viewer_finish(bool lingers);

#endif
