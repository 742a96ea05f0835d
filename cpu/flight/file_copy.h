/* Copying a trace. */
#ifndef GPUZONE_CPU_FLIGHT_FILE_COPY_H
#define GPUZONE_CPU_FLIGHT_FILE_COPY_H

#include "cpu/os.h"

/* `to` is empty. `meanwhile`, or NULL, is called after each piece. Returns 0 or an error number. */
static inline int file_copy(struct os_file *from, struct os_file *to, void (*meanwhile)(void))
{
    const size_t capacity = (size_t)256 * 1024;
    void *piece = NULL;
    int error = os_map_private(capacity, &piece);
    while (!error && to->size < from->size) {
        const uint64_t left = from->size - to->size;
        const size_t size = left < capacity ? (size_t)left : capacity;
        error = os_file_read(from, to->size, piece, size);
        if (!error)
            error = os_file_append(to, piece, size);
        if (meanwhile)
            meanwhile();
    }
    if (piece)
        os_unmap(piece, capacity);
    return error;
}

#endif
