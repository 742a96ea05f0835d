/* Writing what the user has asked for. A function that fails sets errno. */
#ifndef GPUZONE_OS_COMMAND_OUTPUT_FILES_H
#define GPUZONE_OS_COMMAND_OUTPUT_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* From here on, a limit on the size of files makes a write fail, as a full disk does. A program
 * that is started later would inherit that. */
void os_size_limit_as_error(void);

/* A draft is a hidden file beside `path`, or beside what that links to, which takes its place once
 * it is whole. Exiting, or a signal that ends the command, removes it. One at a time. */
FILE *os_draft_open(const char *path);
/* After fclose(). Fails with EEXIST if the path is taken and may not be replaced. */
bool os_draft_publish(bool may_replace);
void os_draft_remove(void);

/* Whether os_draft_open() would succeed. */
bool os_draft_is_possible(const char *path);

/* Also true of a link to nothing. */
bool os_name_is_taken(const char *path);

/* Opens a pipe or a device as it is. With no path, it is a second handle to standard output. */
FILE *os_output_stream_open(const char *path);
bool os_is_terminal(FILE *stream);
/* Also for programs that are started later. */
void os_stdout_send_to_stderr(void);

/* fwrite(), for a FILE that only one thread uses. */
bool os_output_write(FILE *file, const void *bytes, size_t size);

/* A descriptor of its own, for a library to write to and close; or -1. */
int os_output_descriptor(FILE *file);

bool os_output_truncate(int descriptor, uint64_t size);

#endif
