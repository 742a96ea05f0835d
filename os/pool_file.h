/* A file that is safe to write through a mapping, even when the disk is full. */
#ifndef GPUZONE_OS_POOL_FILE_H
#define GPUZONE_OS_POOL_FILE_H

#include "os/files.h"

/* Where the file had to lie elsewhere, its path with this ending links back to its name. */
#define OS_POOL_BACK_LINK ".link"

/* Whether the descriptor's file system copies on write, so that writing to a mapping can fail for
 * lack of space. */
bool os_copies_on_write(int descriptor);

/* The path must have an extension, and may become a symbolic link. Returns 0 or an error number. */
int os_pool_file_create(struct os_file *file, const char *absolute_path);
void os_pool_file_remove(const struct os_file *file, const char *absolute_path);

#endif
