/* The writer's part in pausing: it obeys the latest request, and marks each gap in the trace. Only
 * for whoever gives the writer its turns. */
#ifndef GPUZONE_CPU_WRITER_PAUSING_H
#define GPUZONE_CPU_WRITER_PAUSING_H

#include "cpu/writer/trace_file.h"

/* Takes the state in which the recorder has begun, whose gap it marks itself. */
void pausing_open(const struct writer_input *input);

/* Returns when the request next changes by itself; INT64_MAX if it never does. */
int64_t pausing_obey(void);

bool pausing_is_paused(void);

/* When the last pause began or ended; else 0, or the recording's start if that was paused. */
int64_t pausing_since_ns(void);

#endif
