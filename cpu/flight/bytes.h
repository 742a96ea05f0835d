/* A buffer that grows. Unlike base/array.h it maps its own pages, since the calling thread may be
 * inside the program's allocator and hold its lock. */
#ifndef GPUZONE_CPU_FLIGHT_BYTES_H
#define GPUZONE_CPU_FLIGHT_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as zero. */
struct bytes {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

/* Adds `size` bytes, and returns them; NULL if out of memory. */
void *bytes_extend(struct bytes *bytes, size_t size);
bool bytes_append(struct bytes *bytes, const void *data, size_t size);
void bytes_free(struct bytes *bytes);

#endif
