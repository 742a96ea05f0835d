/* Reads a trace's stats, and gives them as tables. */
#ifndef GPUZONE_CLI_STATS_TABLES_H
#define GPUZONE_CLI_STATS_TABLES_H

#include "analysis/stats/stats.h"
#include "cli/common/table.h"
#include "cli/input/input.h"

/* Takes one reading. Call stats_free() whatever it returns. */
bool stats_read(struct input *input, bool splits_by_size, struct stats *stats);

/* A table for each list, in the order of the struct. They point into `stats`. */
enum { STATS_TABLE_COUNT = 14 };
void stats_tables(const struct stats *stats, struct table tables[STATS_TABLE_COUNT]);

#endif
