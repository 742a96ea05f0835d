/* What gpuzone_start() and gpuzone_stop() do under `gpuzone record`, whose own recording goes on:
 * the program captures an excerpt of it (cpu/flight/excerpt.h). All with the session's lock. */
#ifndef GPUZONE_CPU_CAPTURE_H
#define GPUZONE_CPU_CAPTURE_H

#include <gpuzone/gpuzone.h>

bool capture_is_open(void);

/* `pattern` is as for target_choose(). */
gpuzone_status capture_start(const gpuzone_options *options, const char *pattern);

/* Gives the program's file or sink what has been written of the excerpt. */
gpuzone_status capture_flush(void);
gpuzone_status capture_stop(void);

void capture_reset_in_child(void);

#endif
