/* The files behind a name: a trace, JSON Lines, a pipe's copy, the parts of a `gpuzone record` that
 * is running or was killed, or what a process tree is recording. Failures go to say(). */
#ifndef GPUZONE_CLI_INPUT_TRACE_FILES_H
#define GPUZONE_CLI_INPUT_TRACE_FILES_H

#include "base/map.h"
#include "cli/record/parts_folder.h"
#include "trace/file/parts.h"

struct trace_files {
    char *name;       /* for messages */
    char *lines_path; /* of JSON Lines, which have no parts; else NULL */
    struct trace_parts parts;
    struct parts_note note; /* it has a folder if the parts are those of `record` */
    int pid;                /* of the process tree, if that is how they were found; else 0 */

    struct map paths;    /* of the parts */
    int64_t searched_ns; /* when the process tree was last searched, or the folder last changed */
    int64_t folder_modified_ns;
    bool has_whole_folder; /* as it was at that time */
    const char *kept_as;   /* the name under which trace_files_of() keeps them, or NULL */
};

/* For a command that reads once. A recording in progress is the same at each call: what it held at
 * the first. Only for the main thread; `name` must last. NULL on failure. */
struct trace_files *trace_files_of(const char *name, bool takes_lines);

/* For following. `name` may also be a process id. NULL on failure. */
struct trace_files *trace_files_follow(const char *name);
void trace_files_close(struct trace_files *files);

/* Takes in new parts and sizes. If a flight recorder has replaced a part, or `record` has joined
 * them, returns the files that take the place of these. Else NULL. */
struct trace_files *trace_files_refresh(struct trace_files *files);

/* The same files, each as it is now. NULL if one cannot be opened, as when they are being removed.
 */
struct trace_files *trace_files_open_again(const struct trace_files *files);

bool trace_files_may_grow(const struct trace_files *files);

#endif
