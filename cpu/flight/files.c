/* Creating and copying the files beside a trace, with no call of the program's allocator. */
#include "cpu/flight/files.h"

#include <errno.h>
#include <stdio.h>

#define PIECE_SIZE ((size_t)256 * 1024)

int file_create_beside(struct os_file *file, const struct os_file *trace, const char *suffix)
{
    static char path[OS_PATH_SIZE];
    if (snprintf(path, sizeof path, "%s%s", trace->path, suffix) >= (int)sizeof path)
        return ENAMETOOLONG;
    os_remove(path);
    return os_file_create(file, path);
}

int file_copy(struct os_file *from, uint64_t start, uint64_t end, struct os_file *to,
              void (*meanwhile)(void))
{
    void *piece = NULL;
    int error = os_map_private(PIECE_SIZE, &piece);
    for (uint64_t offset = start; !error && offset < end; offset += PIECE_SIZE) {
        const size_t size = end - offset < PIECE_SIZE ? (size_t)(end - offset) : PIECE_SIZE;
        error = os_file_read(from, offset, piece, size);
        if (!error)
            error = os_file_append(to, piece, size);
        if (meanwhile)
            meanwhile();
    }
    if (piece)
        os_unmap(piece, PIECE_SIZE);
    return error;
}

int file_append_block(void *file, const void *block, size_t size)
{
    return os_file_append(file, block, size);
}
