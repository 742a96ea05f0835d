/* Prints tables as aligned text, Markdown, CSV and JSON. */
#include "cli/common/table.h"

#include "os/command/text.h"

#include <inttypes.h>
#include <math.h>

/* A longer name sticks out of its column, so that it does not widen every row. */
enum { MOST_PADDED_WIDTH = 60 };

void output_print(struct output *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    output_write(output, text, strlen(text));
    free(text);
}

char *markdown_text(const char *text)
{
    char *plain = plain_text(text);
    char *inert = allocated(calloc(strlen(plain) + 1, sizeof "&amp;"));
    char *cursor = inert;
    for (const char *c = plain; *c; c++) {
        if (strchr("<>&", *c)) {
            cursor = stpcpy(cursor, *c == '<' ? "&lt;" : *c == '>' ? "&gt;" : "&amp;");
            continue;
        }
        if (strchr("\\`*_[]|~#@$!:", *c))
            *cursor++ = '\\';
        *cursor++ = *c;
    }
    free(plain);
    return inert;
}

static struct number_text scaled_text(double value, double step, const char *const *units)
{
    const char *const *unit = units;
    for (; unit[1] && fabs(value) >= 999.5; unit++)
        value /= step;
    int decimals = unit == units || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, *unit);
    return result;
}

struct number_text time_text(int64_t ns)
{
    return scaled_text((double)ns, 1000, (const char *[]){"ns", "us", "ms", "s", NULL});
}

struct number_text bytes_text(uint64_t bytes)
{
    return scaled_text((double)bytes, 1024,
                       (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

struct number_text count_text(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct number_text result = {""};
    for (int i = 0, used = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            result.text[used++] = ',';
        result.text[used++] = digits[i];
    }
    return result;
}

struct cell {
    enum column_type type;
    bool is_empty;
    union {
        const char *text;
        uint64_t count;
        int64_t ns;
        double number;
    };
};

static struct cell cell_at(const struct table *table, size_t row, size_t column)
{
    struct cell cell = {.type = table->columns[column].type};
    const char *member =
        (const char *)table->rows + row * table->row_size + table->columns[column].offset;
    memcpy(&cell.count, member, cell.type == COLUMN_TEXT ? sizeof cell.text : sizeof cell.count);
    cell.is_empty = cell.type == COLUMN_TEXT     ? !cell.text
                    : cell.type == COLUMN_ID     ? cell.count == 0
                    : cell.type == COLUMN_TIME   ? cell.ns == NO_TIME
                    : cell.type >= COLUMN_NUMBER ? !isfinite(cell.number)
                                                 : false;
    return cell;
}

double table_cell_number(const struct table *table, size_t row, size_t column)
{
    struct cell cell = cell_at(table, row, column);
    if (cell.is_empty || cell.type == COLUMN_TEXT)
        return NAN;
    return cell.type >= COLUMN_NUMBER ? cell.number
           : cell.type == COLUMN_TIME ? (double)cell.ns
                                      : (double)cell.count;
}

static char *number_text(double number)
{
    double size = fabs(number);
    if (size < 1e15 && (size >= 1000 || number == floor(number)))
        return text_format("%s%s", number < 0 ? "-" : "", count_text((uint64_t)round(size)).text);
    return text_format("%.4g", number);
}

char *table_cell_text(const struct table *table, size_t row, size_t column)
{
    struct cell cell = cell_at(table, row, column);
    if (cell.is_empty)
        return text_format("%s", cell.type == COLUMN_TEXT ? "" : "-");
    switch (cell.type) {
    case COLUMN_TEXT:
        return plain_text(cell.text);
    case COLUMN_COUNT:
        return text_format("%s", count_text(cell.count).text);
    case COLUMN_ID:
        return text_format("%" PRIu64, cell.count);
    case COLUMN_BYTES:
        return text_format("%s", bytes_text(cell.count).text);
    case COLUMN_TIME:
        return text_format("%s", time_text(cell.ns).text);
    case COLUMN_NUMBER:
        return number_text(cell.number);
    default:
        return text_format(cell.type == COLUMN_CHANGE ? "%+.1f%%" : "%.1f%%", 100 * cell.number);
    }
}

static bool cells_are_equal(struct cell a, struct cell b)
{
    if (a.is_empty || b.is_empty)
        return a.is_empty == b.is_empty;
    return a.type == COLUMN_TEXT ? strcmp(a.text, b.text) == 0 : a.count == b.count;
}

bool table_shows_column(const struct table *table, size_t column)
{
    if (!table->columns[column].heading || !table->columns[column].only_if_varied)
        return table->columns[column].heading;
    for (size_t row = 1; row < table->row_count; row++)
        if (!cells_are_equal(cell_at(table, 0, column), cell_at(table, row, column)))
            return true;
    if (!table->row_count)
        return false;
    const struct cell first = cell_at(table, 0, column);
    return (first.type == COLUMN_TIME && !first.is_empty) ||
           (first.type == COLUMN_COUNT && first.count > 0);
}

static int width_of(const char *plain)
{
    int width = 0;
    wchar_t character = 0;
    for (int size; (size = mbtowc(&character, plain, MB_CUR_MAX)) > 0; plain += size)
        width += os_character_width((uint32_t)character);
    return width;
}

/* Line 0 holds the headings. */
static char *text_in_line(const struct table *table, size_t line, size_t column)
{
    return line ? table_cell_text(table, line - 1, column)
                : plain_text(table->columns[column].heading);
}

static size_t rows_shown(const struct table *table, size_t most_rows)
{
    return most_rows && most_rows < table->row_count ? most_rows : table->row_count;
}

void table_hide_empty_columns(struct table *table, struct column *columns, size_t most_rows)
{
    for (size_t column = 0; column < table->column_count; column++) {
        bool is_empty = true;
        for (size_t row = 0; is_empty && row < rows_shown(table, most_rows); row++)
            is_empty = cell_at(table, row, column).is_empty;
        columns[column] = table->columns[column];
        if (is_empty)
            columns[column].heading = NULL;
    }
    table->columns = columns;
}

/* 0 for a column that is not shown. */
static int column_width(const struct table *table, size_t column, size_t row_count)
{
    int widest = 0;
    if (!table_shows_column(table, column))
        return 0;
    for (size_t line = 0; line <= row_count; line++) {
        char *text = text_in_line(table, line, column);
        int width = width_of(text);
        widest = width > widest ? width : widest;
        free(text);
    }
    return widest < MOST_PADDED_WIDTH ? widest : MOST_PADDED_WIDTH;
}

static void print_text_line(struct output *output, const struct table *table, size_t line,
                            const int *widths)
{
    int owed = 0; /* spaces, which are written only before more text */
    for (size_t column = 0; column < table->column_count; column++) {
        if (!widths[column])
            continue;
        char *text = text_in_line(table, line, column);
        int width = width_of(text);
        int padding = width < widths[column] ? widths[column] - width : 0;
        bool is_left = table->columns[column].type == COLUMN_TEXT;
        owed += 2 + (is_left ? 0 : padding);
        if (*text) {
            output_print(output, "%*s%s", owed, "", text);
            owed = 0;
        }
        owed += is_left ? padding : 0;
        free(text);
    }
    output_print(output, "\n");
}

void table_print_text(struct output *output, const struct table *table, size_t most_rows)
{
    size_t shown = rows_shown(table, most_rows);
    if (shown == 0)
        return;
    if (table->title)
        output_print(output, "%s\n", table->title);
    int *widths = allocated(calloc(table->column_count, sizeof *widths));
    for (size_t column = 0; column < table->column_count; column++)
        widths[column] = column_width(table, column, shown);
    for (size_t line = 0; line <= shown; line++)
        print_text_line(output, table, line, widths);
    if (shown < table->row_count)
        output_print(output, "  and %s more\n", count_text(table->row_count - shown).text);
    free(widths);
}

static void print_markdown_line(struct output *output, const struct table *table, size_t line,
                                const bool *shows)
{
    for (size_t column = 0; column < table->column_count; column++) {
        if (!shows[column])
            continue;
        char *text = text_in_line(table, line, column);
        char *inert = markdown_text(text);
        output_print(output, "| %s ", inert);
        free(inert);
        free(text);
    }
    output_print(output, "|\n");
}

void table_print_markdown(struct output *output, const struct table *table, size_t most_rows)
{
    size_t shown = rows_shown(table, most_rows);
    if (shown == 0)
        return;
    if (table->title)
        output_print(output, "### %s\n\n", table->title);
    bool *shows = allocated(calloc(table->column_count, sizeof *shows));
    for (size_t column = 0; column < table->column_count; column++)
        shows[column] = table_shows_column(table, column);
    print_markdown_line(output, table, 0, shows);
    for (size_t column = 0; column < table->column_count; column++)
        if (shows[column])
            output_print(output, table->columns[column].type == COLUMN_TEXT ? "|---" : "|--:");
    output_print(output, "|\n");
    for (size_t line = 1; line <= shown; line++)
        print_markdown_line(output, table, line, shows);
    if (shown < table->row_count)
        output_print(output, "\nand %s more\n", count_text(table->row_count - shown).text);
    free(shows);
}

static void print_csv_text(struct output *output, const char *text)
{
    char *plain = plain_text(text);
    char first = plain[strspn(plain, " ")];
    bool is_formula = first && strchr("=+-@", first);
    bool needs_quotes = is_formula || strpbrk(plain, ",;\"");
    output_print(output, "%s%s", needs_quotes ? "\"" : "", is_formula ? "'" : "");
    for (const char *c = plain; *c; c++)
        output_write(output, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
    output_write(output, "\"", needs_quotes);
    free(plain);
}

static void print_csv_cell(struct output *output, const struct table *table, size_t row,
                           const char *key)
{
    for (size_t column = 0; column < table->column_count; column++) {
        struct cell cell = cell_at(table, row, column);
        if (cell.is_empty || strcmp(table->columns[column].key, key) != 0)
            continue;
        if (cell.type == COLUMN_TEXT)
            print_csv_text(output, cell.text);
        else if (cell.type == COLUMN_TIME)
            output_print(output, "%" PRId64, cell.ns);
        else if (cell.type < COLUMN_NUMBER)
            output_print(output, "%" PRIu64, cell.count);
        else
            output_print(output, "%s", double_text(cell.number).text);
    }
}

/* With no `keys`, the table's own columns. */
static void print_csv_rows(struct output *output, const struct table *table, const char **keys,
                           size_t key_count)
{
    for (size_t row = 0; row < table->row_count; row++) {
        output_print(output, "%s", table->key);
        for (size_t i = 0; i < key_count; i++) {
            output_write(output, ",", 1);
            print_csv_cell(output, table, row, keys ? keys[i] : table->columns[i].key);
        }
        output_write(output, "\n", 1);
    }
}

void table_print_csv(struct output *output, const struct table *tables, size_t count)
{
    ARRAY(const char *) keys = {0};
    output_print(output, "table");
    for (const struct table *table = tables; table < tables + count; table++) {
        for (size_t column = 0; column < table->column_count; column++) {
            const char *key = table->columns[column].key;
            size_t known = 0;
            while (known < keys.count && strcmp(keys.items[known], key) != 0)
                known++;
            if (known == keys.count) {
                ARRAY_APPEND(keys, key);
                output_print(output, ",%s", key);
            }
        }
    }
    output_write(output, "\n", 1);
    for (const struct table *table = tables; table < tables + count; table++)
        print_csv_rows(output, table, keys.items, keys.count);
    free(keys.items);
}

void table_print_csv_rows(struct output *output, const struct table *table)
{
    print_csv_rows(output, table, NULL, table->column_count);
}

void table_print_json_members(struct json *json, const struct table *table, size_t row)
{
    for (size_t column = 0; column < table->column_count; column++) {
        struct cell cell = cell_at(table, row, column);
        const char *key = table->columns[column].key;
        if (cell.is_empty)
            json_null(json, key);
        else if (cell.type == COLUMN_TEXT)
            json_string(json, key, cell.text);
        else if (cell.type == COLUMN_TIME)
            json_int(json, key, cell.ns);
        else if (cell.type < COLUMN_NUMBER)
            json_uint(json, key, cell.count);
        else
            json_double(json, key, cell.number);
    }
}

void table_print_json_rows(struct json *json, const struct table *table)
{
    for (size_t row = 0; row < table->row_count; row++) {
        json_begin_object(json, NULL);
        table_print_json_members(json, table, row);
        json_end_object(json);
    }
}

void table_print_json(struct json *json, const struct table *table)
{
    json_begin_array(json, table->key);
    table_print_json_rows(json, table);
    json_end_array(json);
}
