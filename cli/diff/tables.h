/* A comparison as tables and a sentence. */
#ifndef GPUZONE_CLI_DIFF_TABLES_H
#define GPUZONE_CLI_DIFF_TABLES_H

#include "analysis/compare/comparison.h"
#include "cli/common/table.h"

/* Fills in each zone's `verdict`, `interval` and `note`, which the tables show. */
void comparison_add_words(struct comparison *comparison);
/* The zones with one verdict, under a title, with the columns that suit it. */
struct table comparison_table(const struct comparison *comparison, enum change_verdict verdict);
/* All zones, with all columns. */
struct table comparison_whole_table(const struct comparison *comparison);
/* A sentence or two that hold no user's name. The caller frees it. */
char *comparison_summary(const struct comparison *comparison);

#endif
