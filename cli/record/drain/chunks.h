/* Moving another process's chunks into its trace. */
#ifndef GPUZONE_CLI_RECORD_DRAIN_CHUNKS_H
#define GPUZONE_CLI_RECORD_DRAIN_CHUNKS_H

#include <stdbool.h>

/* Writes the sealed chunks, which the recorder then gets back; or everything that is recorded so
 * far. */
void chunks_drain(bool everything);

/* Also writes what lies behind a gap, which only a program that wrote over its pool leaves. */
void chunks_drain_for_good(void);

#endif
