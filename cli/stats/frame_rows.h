/* Frames' rows as a table. */
#ifndef GPUZONE_CLI_STATS_FRAME_ROWS_H
#define GPUZONE_CLI_STATS_FRAME_ROWS_H

#include "analysis/verdict/frames.h"
#include "cli/common/table.h"

struct table frame_rows_table(const struct frame_row *rows, size_t count);

#endif
