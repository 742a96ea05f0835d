/* One description of an array of structs, printed as aligned text, Markdown, CSV or JSON. Names
 * stay plain text in each.
 *
 *     static const struct column columns[] = {
 *         COLUMN(struct row, name, TEXT, "zone"), COLUMN(struct row, total_ns, TIME, "total")};
 *     struct table table = TABLE("zones", "Zones", columns, rows, row_count);
 */
#ifndef GPUZONE_CLI_COMMON_TABLE_H
#define GPUZONE_CLI_COMMON_TABLE_H

#include "cli/common/json.h"
#include "cli/common/messages.h"

/* With the member's type, and the value that leaves a cell empty (null in JSON). */
enum column_type {
    COLUMN_TEXT,   /* const char *; NULL */
    COLUMN_COUNT,  /* uint64_t */
    COLUMN_ID,     /* uint64_t, without separators; 0 */
    COLUMN_BYTES,  /* uint64_t */
    COLUMN_TIME,   /* int64_t nanoseconds; NO_TIME */
    COLUMN_NUMBER, /* double; NAN, as for the next two */
    COLUMN_SHARE,  /* double; 0.5 shows as 50.0% */
    COLUMN_CHANGE, /* double; 0.05 shows as +5.0% */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that rows read best */
struct column {
    const char *key;     /* for scripts */
    const char *heading; /* for people; NULL: only scripts get this column */
    enum column_type type;
    size_t offset;
    bool only_if_varied; /* hidden from people if all rows have one pid or name, no time, or 0 */
};

struct table {
    const char *key;
    const char *title; /* may be NULL */
    const struct column *columns;
    size_t column_count;
    const void *rows;
    size_t row_size;
    size_t row_count;
};

/* clang-format off */
#define COLUMN(row, member, type, heading) \
    {#member, heading, COLUMN_##type, offsetof(row, member), false}
#define COLUMN_IF_VARIED(row, member, type, heading) \
    {#member, heading, COLUMN_##type, offsetof(row, member), true}
#define TABLE(key, title, columns, rows, count) \
    (struct table){key, title, columns, COUNT_OF(columns), rows, sizeof *(rows), count}
#define ARRAY_TABLE(key, title, columns, array) TABLE(key, title, columns, (array).items, (array).count)
/* clang-format on */

/* For people: the title, at most `most_rows` rows (0: all), and how many were left out. A table
 * with no rows prints nothing. */
void table_print_text(struct output *output, const struct table *table, size_t most_rows);
void table_print_markdown(struct output *output, const struct table *table, size_t most_rows);

/* Takes the heading from each column that is empty in all of the first `most_rows` rows (0: all).
 * The table's columns are copied to `columns`, which must have room for them, and last as long. */
void table_hide_empty_columns(struct table *table, struct column *columns, size_t most_rows);

/* For scripts, with every row, and times in nanoseconds. CSV is one rectangle: its first column
 * is the table's key, and the others are those of all the tables. */
void table_print_csv(struct output *output, const struct table *tables, size_t count);
/* More rows, under the header of one table with the same columns. */
void table_print_csv_rows(struct output *output, const struct table *table);
/* An array of objects, as a member of the open object. */
void table_print_json(struct json *json, const struct table *table);
/* The same objects, as items of the open array. */
void table_print_json_rows(struct json *json, const struct table *table);
/* One row's cells, as members of the open object. */
void table_print_json_members(struct json *json, const struct table *table, size_t row);

/* For other printers. The text is as people see it, with control characters as \xNN; the caller
 * frees it. The number is for sorting, and NAN for text and empty cells. */
bool table_shows_column(const struct table *table, size_t column);
char *table_cell_text(const struct table *table, size_t row, size_t column);
double table_cell_number(const struct table *table, size_t row, size_t column);

/* As plain_text(), and inert in Markdown too. The caller frees it. */
char *markdown_text(const char *text);

/* Three or four digits and a unit, as in "16.7 ms" and "1.50 MiB"; "1,234,567". */
struct number_text time_text(int64_t ns);
struct number_text bytes_text(uint64_t bytes);
struct number_text count_text(uint64_t count);

__attribute__((format(printf, 2, 3))) void output_print(struct output *output, const char *format,
                                                        ...);

#endif
