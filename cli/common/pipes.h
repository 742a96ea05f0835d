/* A trace is read more than once, so one that comes from a pipe needs a copy. */
#ifndef GPUZONE_CLI_COMMON_PIPES_H
#define GPUZONE_CLI_COMMON_PIPES_H

struct readable {
    const char *name; /* for messages */
    const char *file; /* NULL if the copy failed, which has been said */
};

/* Where `path` can be opened any number of times: there, or for a pipe or "-" at a temporary copy,
 * which is made at the first call. `path` must last as long as the command. */
struct readable readable_of(const char *path);

#endif
