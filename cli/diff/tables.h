/* A comparison as tables and a sentence. */
#ifndef GPUZONE_CLI_DIFF_TABLES_H
#define GPUZONE_CLI_DIFF_TABLES_H

#include "analysis/compare/comparison.h"
#include "cli/common/table.h"

/* Fills in the words of each zone and shader, which the tables show. */
void comparison_add_words(struct comparison *comparison);
/* The zones with one verdict, under a title, with the columns that suit it. */
struct table comparison_table(const struct comparison *comparison, enum change_verdict verdict);
/* All zones, with all columns. */
struct table comparison_whole_table(const struct comparison *comparison);
/* The shaders that changed, for people. Its columns go into `columns`, which must last as long. */
enum { SHADER_CHANGE_COLUMN_COUNT = 12 };
struct table comparison_shaders_table(const struct comparison *comparison,
                                      struct column columns[SHADER_CHANGE_COLUMN_COUNT]);
/* The same, for scripts. */
struct table comparison_whole_shaders_table(const struct comparison *comparison);
struct table comparison_warnings_table(const struct comparison *comparison);
/* A sentence or two that hold no user's name. The caller frees it. */
char *comparison_summary(const struct comparison *comparison);

#endif
