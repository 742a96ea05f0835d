/* Files that the command and the recorded program's processes map together. A function that fails
 * sets errno. os_unmap() ends a mapping. */
#ifndef GPUZONE_OS_COMMAND_SHARED_FILES_H
#define GPUZONE_OS_COMMAND_SHARED_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The folder whose files lie in memory, and how much room it has. */
const char *os_memory_folder(uint64_t *free_bytes);

/* A folder for such files. It has one from the start, which whoever knows its path can map. */
struct os_shared_folder {
    char *path;
    char *mailbox_path;
    void *mailbox; /* starts as zeros */
    size_t mailbox_size;
    int lock; /* whoever has this descriptor keeps the folder from being taken for a stale one */
};

/* Makes one within `parent`, and removes those with the prefix that a killed command left there.
 * False where files of `file_size` cannot be had, or are not safe to write through a mapping. */
bool os_shared_folder_create(struct os_shared_folder *folder, const char *parent,
                             const char *prefix, size_t mailbox_size, uint64_t file_size);
void os_shared_folder_remove(const struct os_shared_folder *folder);
void os_shared_folder_close(struct os_shared_folder *folder);

/* An empty file that is that user's alone, or NULL. */
FILE *os_shared_file_create(const char *path, uint32_t user);

/* Map a range, or return NULL. The second first gives the file the room for it. */
void *os_shared_file_map(FILE *file, uint64_t offset, size_t size);
void *os_shared_file_grow(FILE *file, uint64_t offset, size_t size);

/* The name that os_pool_file_create() was given for the file that a process maps. To be freed. */
char *os_pool_file_name(const char *mapped_path);

/* Zeros, which this process shares with those that it forks; or NULL. */
void *os_shared_memory_create(size_t size);

#endif
