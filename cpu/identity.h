/* What a trace says about its process. With the session's lock. */
#ifndef GPUZONE_CPU_IDENTITY_H
#define GPUZONE_CPU_IDENTITY_H

#include "cpu/writer/paths.h"
#include "format/codec.h"

/* Asks the system now, since a sandbox may forbid it later. The other functions use the answers. */
void identity_read(void);

uint64_t identity_instance(void);
struct trace_owner identity_as_owner(void);

/* Writes the fields of a RECORD_PROCESS, and returns their size. */
size_t identity_put(uint8_t fields[process_record_max_size], uint32_t session_name);

#endif
