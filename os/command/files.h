/* Files and paths, for the command. A FILE is the only handle: close it with fclose(). No program
 * that the command starts inherits one. A function that fails sets errno. */
#ifndef GPUZONE_OS_COMMAND_FILES_H
#define GPUZONE_OS_COMMAND_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum os_file_kind { OS_MISSING, OS_REGULAR_FILE, OS_FOLDER, OS_PIPE, OS_DEVICE };

struct os_status {
    enum os_file_kind kind; /* OS_MISSING for any failure */
    uint64_t size;
    uint64_t device, inode;
    int64_t modified_ns; /* by the wall clock */
};

/* Follows links. */
struct os_status os_path_status(const char *path);
struct os_status os_stream_status(FILE *file);

static inline bool os_is_same_file(struct os_status one, struct os_status other)
{
    return one.kind && other.kind && one.device == other.device && one.inode == other.inode;
}

bool os_can_read(const char *path);
bool os_can_write_in(const char *folder);

/* Absolute, and with no link in it. To be freed; NULL if nothing is there. */
char *os_real_path(const char *path);

/* The same, also where the end of the path, or what a link leads to, is not there yet. */
char *os_resolved_path(const char *path);

/* fopen(), of bytes rather than text. `mode` is "r", "r+", "w" or "wx". */
FILE *os_open(const char *path, const char *mode);

/* Opens for os_read_at(), without waiting for the other end if the path is a pipe. */
FILE *os_open_without_waiting(const char *path);

/* Reads past the FILE's buffer and leaves its position alone. Returns how many bytes were read,
 * which is less than `size` only at the end of the file; or -1. */
int64_t os_read_at(FILE *file, uint64_t offset, void *data, size_t size);
/* The same for writing. False unless all was written. */
bool os_write_at(FILE *file, uint64_t offset, const void *data, size_t size);

/* ftell(), for files of any size. */
int64_t os_stream_position(FILE *file);

/* Copies to the end of `from`, and flushes `to`. */
bool os_stream_copy(FILE *from, FILE *to);

/* Whether a running process has called os_file_mark_in_use() on this file. */
bool os_is_in_use(FILE *file);

/* Any number of processes can hold a file, until they end or close it; a fork shares the hold.
 * Asking disturbs neither them nor others who ask. */
void os_hold(FILE *file);
bool os_is_held(FILE *file);

/* All of a regular file, with a zero after its end. To be freed, or NULL. */
char *os_file_contents(const char *path, size_t *size);

/* The start of a small file, less a final newline. Empty if false. */
bool os_text_read(char *text, size_t size, const char *path);

/* For a library that takes a descriptor: opens a regular file, and nothing else, or returns -1. */
int os_descriptor_open(const char *path);
void os_descriptor_close(int descriptor); /* accepts -1 */

/* Where the user wants temporary files. */
const char *os_temporary_folder(void);

/* An empty file in that folder, for writing and reading, which goes with the FILE or process. */
FILE *os_temporary_file(void);

/* A path by which this process can open such a file again. To be freed, or NULL. */
char *os_temporary_file_path(FILE *file);

#endif
