/* A new file, or the program's sink, to which a trace's bytes are appended. One thread at a time.
 * Each function returns 0 or an error number. */
#ifndef GPUZONE_CPU_WRITER_OUTLET_H
#define GPUZONE_CPU_WRITER_OUTLET_H

#include "cpu/writer/paths.h"

struct outlet {
    char pattern[OS_PATH_SIZE]; /* from pattern_anchor() */
    struct trace_owner owner;
    int (*sink)(void *context, const void *data, size_t size); /* or NULL */
    void *sink_context;
    struct os_file file;
};

static inline int outlet_open(struct outlet *outlet)
{
    return outlet->sink ? 0 : pattern_create(outlet->pattern, &outlet->owner, &outlet->file);
}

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
