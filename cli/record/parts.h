/* Joins the parts: the traces that the recorders of a process tree have written into one folder.
 * Every failure has been explained on stderr. */
#ifndef GPUZONE_CLI_RECORD_PARTS_H
#define GPUZONE_CLI_RECORD_PARTS_H

#include <stdbool.h>

enum parts_result { PARTS_JOINED, PARTS_PARTLY_JOINED, PARTS_NOT_WRITTEN };

/* Removes the parts that are safely in the output, and the folder if that empties it. */
enum parts_result parts_join(const char *folder, const char *output_path, bool may_replace);

#endif
