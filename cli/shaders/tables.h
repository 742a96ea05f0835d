/* The tables of `shaders`. */
#ifndef GPUZONE_CLI_SHADERS_TABLES_H
#define GPUZONE_CLI_SHADERS_TABLES_H

#include "cli/common/table.h"
#include "cli/shaders/listing.h"

enum { SHADER_TABLE_COUNT = 4 };

/* All that scripts get. The first, with the key "shaders", has headings for a wide page too. */
void shader_tables(const struct shader_listing *listing, struct table tables[SHADER_TABLE_COUNT]);

/* Two narrow tables of the same shaders, with at most `most_rows` each (0: all). */
void shader_tables_print(struct output *output, const struct shader_listing *listing,
                         size_t most_rows);

#endif
