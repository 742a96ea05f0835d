/* What a trace says about its process. For the session. */
#ifndef GPUZONE_CPU_IDENTITY_H
#define GPUZONE_CPU_IDENTITY_H

#include "cpu/writer/paths.h"
#include "format/fields.h"

/* Asks the system, which a sandbox may forbid later. The others give what this last found. */
void identity_read(void);

uint64_t identity_instance(void);
struct trace_owner identity_as_owner(void);

/* The fields of a RECORD_PROCESS. Returns their size. */
#define PROCESS_FIELDS_SIZE (8 * VARINT_MAX)
size_t identity_put(uint8_t fields[PROCESS_FIELDS_SIZE], uint32_t session_name);

#endif
