/* The folder in which `gpuzone record` gathers its parts, and the note in it by which other
 * commands find the recording while it has no file yet. Only the user's own folders are found. */
#ifndef GPUZONE_CLI_RECORD_PARTS_FOLDER_H
#define GPUZONE_CLI_RECORD_PARTS_FOLDER_H

#include "base/array.h"
#include "base/text.h"
#include "os/command/files.h"

/* Adds the parts' paths, in the order in which they are joined. */
bool parts_folder_list(const char *folder, struct text_list *parts);
bool parts_folder_is_empty(const char *folder);

/* `output` is NULL for a stream. The recording counts as running for as long as the result, or that
 * of parts_note_hold(), is open in any process. NULL on failure, which only leaves it unfindable.
 */
FILE *parts_note_write(const char *folder, const char *output);
FILE *parts_note_hold(const char *folder);
void parts_note_remove(const char *folder);

struct parts_note {
    char *folder;
    char *output;              /* absolute; empty for a stream */
    int pid;                   /* of `record` */
    struct os_status replaced; /* what had the output's name at the start */
    int64_t written_ns;
    bool is_running; /* `record` or one of its writers is */
};

/* False, with nothing to free, if there is none. */
bool parts_note_read(const char *folder, struct parts_note *note);
void parts_note_free(struct parts_note *note);

/* Whether the output's name has been given to a new file, which then has the better claim to it. */
bool parts_note_is_superseded(const struct parts_note *note);

/* The newest recording that is to be, or was to be, joined at `path`. */
bool parts_note_find(const char *path, struct parts_note *note);

/* The running recordings that the process is, runs under, or has started. Free each note. */
typedef ARRAY(struct parts_note) parts_notes;
parts_notes parts_notes_of_process(int pid);

#endif
