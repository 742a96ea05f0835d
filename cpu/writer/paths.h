/* The names of trace files. A pattern is as in GPUZONE_OUTPUT. Nothing here replaces a file. Each
 * function returns 0 or an error number. */
#ifndef GPUZONE_CPU_WRITER_PATHS_H
#define GPUZONE_CPU_WRITER_PATHS_H

#include "os/os.h"

/* The process after which a trace is named. */
struct trace_owner {
    uint32_t pid;
    char program[64 + 1];
};

/* Makes a pattern absolute, so that it means the same after a change of directory. */
int pattern_anchor(const char *pattern, char anchored[OS_PATH_SIZE]);

/* Creates the file that a pattern names. After a failure, file->path is the name it wanted. */
int pattern_create(const char *anchored, const struct trace_owner *owner, struct os_file *file);

/* Creates a file that is to be renamed to `final_path`, once it is whole: the pattern's name, or
 * the trace's if the pattern is empty, with the first free "-snapshot-N". */
int snapshot_create(const char *anchored, const struct trace_owner *owner, const char *trace_path,
                    struct os_file *file, char final_path[OS_PATH_SIZE]);

#endif
