/* What `shaders` prints for people. */
#ifndef GPUZONE_CLI_SHADERS_TEXT_H
#define GPUZONE_CLI_SHADERS_TEXT_H

#include "cli/common/output.h"
#include "cli/shaders/listing.h"

/* `most_rows` is 0 for all. `trace_path` goes into the commands that are suggested. */
void shaders_print_text(struct output *output, const struct shader_listing *listing,
                        size_t most_rows, const char *trace_path);

#endif
