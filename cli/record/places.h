/* Where `record` puts its files. The working folder and the output's are the program's while it
 * runs: it may empty, remove or replace them. Every failure has been explained on stderr. */
#ifndef GPUZONE_CLI_RECORD_PLACES_H
#define GPUZONE_CLI_RECORD_PLACES_H

#include <stdbool.h>

/* Makes a folder that only this user can enter, named `stem` and six more letters: in a temporary
 * place, or if none will do, beside `last_resort`. Its absolute path, to be freed, or NULL. */
char *private_folder_create(const char *stem, const char *last_resort);

struct destination {
    char *path;           /* where the trace is joined */
    char *absolute;       /* the same, as it was before the program ran */
    char *snapshots;      /* the absolute path that snapshots are named after */
    char *private_folder; /* of a trace that is then sent on, or NULL */
};

/* False if a file could not be put at `path` now. If `is_sent_on`, `path` is only a name. */
bool destination_open(struct destination *destination, const char *path, bool is_sent_on,
                      bool may_replace);
/* Once the program has ended: makes the output's folder again, if need be. May change `path`. */
void destination_restore(struct destination *destination);
/* Accepts one that failed to open. */
void destination_close(struct destination *destination);

#endif
