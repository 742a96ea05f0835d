/* Where `record` puts its files. The working folder and the output's are the program's while it
 * runs: it may empty, remove or replace them. Every failure has been explained on stderr. */
#ifndef GPUZONE_CLI_RECORD_RECORD_FILES_H
#define GPUZONE_CLI_RECORD_RECORD_FILES_H

#include <stdbool.h>
#include <stdio.h>

/* Starts as zeros. A trace for a stream is joined in a file first, and then sent. */
struct record_files {
    FILE *stream;         /* standard output, a pipe or a device; or NULL */
    char *private_folder; /* that a trace for a stream is joined in */
    char *path;           /* where the trace is joined */
    char *absolute;       /* the same, as it was before the program ran */
    char *snapshots;      /* the absolute path that snapshots are named after */
    char *parts_folder;   /* absolute */
    FILE *note;           /* by which readers find that folder; or NULL */
};

/* If the stream is standard output, what the program prints goes to stderr instead. */
bool record_files_open_stream(struct record_files *files, const char *path);
/* False if a file could not be put at `path` now. With a stream, `path` is only a name. */
bool record_files_open(struct record_files *files, const char *path, bool may_replace);

enum parts_result { PARTS_JOINED, PARTS_PARTLY_JOINED, PARTS_NOT_WRITTEN };

/* Once the program has ended: joins the parts, which its recorders have written, at `path`, which
 * may change. Removes those that are safely in the output, and their folder if that empties it. */
enum parts_result record_files_join(struct record_files *files, bool may_replace);
/* Sends the trace to the stream, and then removes the file. */
bool record_files_send(const struct record_files *files);
/* Accepts one that failed to open. */
void record_files_close(struct record_files *files);

#endif
