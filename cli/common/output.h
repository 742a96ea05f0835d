/* An output file that appears whole or not at all, and replaces another only when asked to.
 * One is open at a time. Every failure has been explained on stderr. */
#ifndef GPUZONE_CLI_COMMON_OUTPUT_H
#define GPUZONE_CLI_COMMON_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct output {
    FILE *file;
    const char *path;           /* as the user gave it */
    struct gzFile_s *gzip;      /* NULL unless output_gzip() was called */
    struct output_queue *queue; /* NULL unless another thread writes */
    bool is_draft;              /* else it is a stream, which is written to as it is */
    bool may_replace;
    uint64_t size; /* that output_write() was given */
    int error;     /* errno of the first write that failed */
};

/* "-", pipes and devices: they are written to as they are, never replaced. */
bool output_is_stream(const char *path);
bool output_is_same_file(const char *path, const char *input_path);
/* False, with the reason on stderr, if the path has the ending of another of our formats. */
bool output_is_named_for(const char *path, const char *command, const char *ending);

/* Whether what is at `path` now would let a file be put there. Creates nothing. */
bool output_check(const char *path, bool may_replace);

/* Until the commit, exiting or a signal that ends the command removes what was written. */
bool output_open(struct output *output, const char *path, bool may_replace);
/* Has output_write() compress. Call it before the first write. */
void output_gzip(struct output *output);
/* Has another thread compress and write what output_write() is given, where that pays. Call it
 * before the first write, and then leave `file` alone. `error` is set a little later. */
void output_write_behind(struct output *output);
/* A failure is kept in `error`, and explained by the commit. */
void output_write(struct output *output, const void *bytes, size_t size);

/* Either one closes the output. */
bool output_commit(struct output *output);
void output_discard(struct output *output);

#endif
