/* Where a trace's bytes go: a new file, named by a pattern as in GPUZONE_OUTPUT, or the program's
 * sink. Nothing here replaces a file. One thread at a time. Functions return 0 or an error number.
 */
#ifndef GPUZONE_CPU_WRITER_OUTLET_H
#define GPUZONE_CPU_WRITER_OUTLET_H

#include "os/os.h"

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

struct outlet {
    char pattern[OS_PATH_SIZE]; /* from pattern_anchor() */
    struct trace_owner owner;
    int (*sink)(void *context, const void *data, size_t size); /* or NULL */
    void *sink_context;
    struct os_file file;
};

/* Creates the file, unless there is a sink. After a failure, file.path is the name it wanted. */
int outlet_open(struct outlet *outlet);

int outlet_write(struct outlet *outlet, const void *data, size_t size);

static inline void outlet_close(struct outlet *outlet)
{
    if (!outlet->sink)
        os_file_close(&outlet->file);
}

/* Closes the file, and removes it. */
static inline void outlet_discard(struct outlet *outlet)
{
    if (!outlet->sink)
        os_remove(outlet->file.path);
    outlet_close(outlet);
}

/* Says on stderr that `what` has happened, and why. */
void outlet_complain(const struct outlet *outlet, const char *what, int error);

#endif
