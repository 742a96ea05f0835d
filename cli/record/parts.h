/* The folder in which each recorder of a process tree writes a trace of its own, and the joining
 * of those parts. Every failure has been explained on stderr. */
#ifndef GPUZONE_CLI_RECORD_PARTS_H
#define GPUZONE_CLI_RECORD_PARTS_H

#include <stdbool.h>

/* Makes the folder, beside the output only if no temporary place will do. Returns its absolute
 * path, to be freed, or NULL. */
char *parts_create_folder(const char *output_path);

enum parts_result { PARTS_JOINED, PARTS_PARTLY_JOINED, PARTS_NOT_WRITTEN };

/* Removes the parts that are safely in the output, and the folder if that empties it. */
enum parts_result parts_join(const char *folder, const char *output_path, bool may_replace);

#endif
