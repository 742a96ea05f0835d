/* The files beside a trace. Each function returns 0 or an error number. */
#ifndef GPUZONE_CPU_FLIGHT_FILES_H
#define GPUZONE_CPU_FLIGHT_FILES_H

#include "os/files.h"

/* Named as the trace and the suffix, in place of any such file. Under the trace file's lock. */
int file_create_beside(struct os_file *file, const struct os_file *trace, const char *suffix);

/* Appends the bytes at [start, end). `meanwhile`, or NULL, is called after each piece. */
int file_copy(struct os_file *from, uint64_t start, uint64_t end, struct os_file *to,
              void (*meanwhile)(void));

/* A block_builder's `write`, whose context is a struct os_file. */
int file_append_block(void *file, const void *block, size_t size);

#endif
