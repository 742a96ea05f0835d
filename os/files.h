/* Files and mappings. Functions that can fail return 0 or an error number. One thread at a time
 * per file. */
#ifndef GPUZONE_OS_FILES_H
#define GPUZONE_OS_FILES_H

#include "os/common.h"

/* An open file. It survives a program that closes our descriptor, and perhaps reuses its number. */
struct os_file {
    int descriptor;
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    char path[OS_PATH_SIZE];
};

int os_absolute_path(const char *path, char absolute[OS_PATH_SIZE]);

/* EEXIST if the path is taken. */
int os_file_create(struct os_file *file, const char *absolute_path);
int os_file_create_private(struct os_file *file, const char *absolute_path); /* mode 0600 */
void os_file_close(struct os_file *file);
void os_remove(const char *path);
bool os_exists(const char *path);

/* 0 if the descriptor is not open. */
uint64_t os_descriptor_inode(int descriptor);

/* Replaces any file of that name. */
int os_file_rename(struct os_file *file, const char *absolute_path);

/* Makes a second handle, which stays with the file when another is renamed over it. */
int os_file_duplicate(struct os_file *file, struct os_file *duplicate);
int os_file_read(struct os_file *file, uint64_t offset, void *data, size_t size);

/* Tells other processes that the file is in use, until it is closed and unmapped. */
void os_file_mark_in_use(struct os_file *file);

int os_file_empty(struct os_file *file);

/* Writes all of the data or none. */
int os_file_append(struct os_file *file, const void *data, size_t size);

/* Adds `size` zero bytes, with the disk space for them, and maps them: at *address, replacing what
 * is there, or anywhere if that is NULL. */
int os_file_append_mapped(struct os_file *file, size_t size, void **address);

/* Opens a file that another process has made. Its `size` is how much os_file_map_next() has mapped.
 * Unless `uses_high_descriptor`, it makes no system call that loading a library does not. */
int os_file_open(struct os_file *file, const char *absolute_path, bool uses_high_descriptor);

bool os_file_belongs_to_user(const struct os_file *file);

/* As os_file_append_mapped(), for bytes that the file has already. EBADF if the program has closed
 * the descriptor. */
int os_file_map_next(struct os_file *file, size_t size, void **address);

/* Maps the `size` bytes of a file that follow those whose mapping ends at `end`. Needs no
 * descriptor. */
int os_map_following(void *end, size_t size, void **address);

/* Maps private zeros, at *address as os_file_append_mapped() does. Other threads may be using the
 * memory that they replace. */
int os_map_private(size_t size, void **address);
void os_unmap(void *address, size_t size);

/* The first line of a small file, without its newline. Empty if it cannot be read. */
void os_read_line(const char *path, char *line, size_t size);

#endif
