/* Writes shaders' code into a folder. */
#ifndef GPUZONE_CLI_SHADERS_DUMP_H
#define GPUZONE_CLI_SHADERS_DUMP_H

#include "cli/shaders/listing.h"

/* Makes the folder if it is missing, and sets each code's `file`. If any name is taken by other
 * contents, and may not be replaced, nothing is written. A failure has been explained on stderr. */
bool shaders_dump(struct shader_listing *listing, const char *folder, const char *trace_path,
                  bool may_replace);

#endif
