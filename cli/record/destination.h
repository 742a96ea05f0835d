/* Where `record` puts its files. The working folder and the output's are the program's while it
 * runs: it may empty, remove or replace them. Every failure has been explained on stderr. */
#ifndef GPUZONE_CLI_RECORD_DESTINATION_H
#define GPUZONE_CLI_RECORD_DESTINATION_H

#include <stdbool.h>
#include <stdio.h>

/* Starts as zeros. A trace for a stream is joined in a file first, and then sent. */
struct destination {
    FILE *stream;         /* standard output, a pipe or a device; or NULL */
    char *private_folder; /* that a trace for a stream is joined in */
    char *path;           /* where the trace is joined */
    char *absolute;       /* the same, as it was before the program ran */
    char *snapshots;      /* the absolute path that snapshots are named after */
    char *parts_folder;   /* absolute */
};

/* If the stream is standard output, what the program prints goes to stderr instead. */
bool destination_open_stream(struct destination *destination, const char *path);
/* False if a file could not be put at `path` now. With a stream, `path` is only a name. */
bool destination_open(struct destination *destination, const char *path, bool may_replace);
/* Once the program has ended: makes the output's folder again, if need be. May change `path`. */
void destination_restore(struct destination *destination);
/* Sends the trace to the stream, and then removes the file. */
bool destination_send(const struct destination *destination);
/* Accepts one that failed to open. */
void destination_close(struct destination *destination);

#endif
