/* Where a trace's bytes go: a new file, named by a pattern as in GPUZONE_OUTPUT, or the program's
 * sink. Nothing here replaces a file. One thread at a time. Functions return 0 or an error number.
 */
#ifndef GPUZONE_CPU_WRITER_DESTINATION_H
#define GPUZONE_CPU_WRITER_DESTINATION_H

#include "os/files.h"

/* The process after which a trace is named. */
struct trace_owner {
    uint32_t pid;
    char program[64 + 1];
};

/* Makes a pattern absolute, so that it means the same after a change of directory. */
int pattern_anchor(const char *pattern, char anchored[OS_PATH_SIZE]);

/* Creates a file that is to be renamed to `final_path`, once it is whole: the pattern's name, or
 * the trace's if the pattern is empty, with the first free "-snapshot-N". */
int snapshot_create(const char *anchored, const struct trace_owner *owner, const char *trace_path,
                    struct os_file *file, char final_path[OS_PATH_SIZE]);

struct destination {
    char pattern[OS_PATH_SIZE]; /* from pattern_anchor() */
    struct trace_owner owner;
    int (*sink)(void *context, const void *data, size_t size); /* or NULL */
    void *sink_context;
    struct os_file file;
};

/* Creates the file, unless there is a sink. After a failure, file.path is the name it wanted. */
int destination_open(struct destination *destination);

int destination_write(struct destination *destination, const void *data, size_t size);

static inline void destination_close(struct destination *destination)
{
    if (!destination->sink)
        os_file_close(&destination->file);
}

/* Closes the file, and removes it. */
static inline void destination_discard(struct destination *destination)
{
    if (!destination->sink)
        os_remove(destination->file.path);
    destination_close(destination);
}

/* Says on stderr that `what` has happened, and why. */
void destination_complain(const struct destination *destination, const char *what, int error);

#endif
