/* Writes the page around its data, and the texts and tables in that. */
#include "cli/view/page.h"

#include <limits.h>
#include <math.h>

#define DATA_MARK "{{DATA}}"

enum {
    /* For the row that crosses the last limit, and the headings of tables that get no room. */
    SPARE_BYTES = 50000,
};

extern const unsigned char viewer_page[]; /* from embed.cmake */

static const char *data_mark(void)
{
    return strstr((const char *)viewer_page, DATA_MARK);
}

static void put_bytes(struct page_writer *page, const char *bytes, size_t size)
{
    if (page->json.output)
        output_write(page->json.output, bytes, size);
    page->size += size;
    if (!page->copy || !size)
        return;
    if (!array_reserve(page->copy, size))
        out_of_memory();
    memcpy(page->copy->items + page->copy->count, bytes, size);
    page->copy->count += size;
}

/* Only a '<' can end a script element or change how it is parsed, and JSON has one only within a
 * string, where it can be escaped. */
static void write_data(void *page, const char *text, size_t size)
{
    static const char escaped[] = "\\u003c";
    const char *const end = text + size;
    for (const char *mark; (mark = memchr(text, '<', (size_t)(end - text))); text = mark + 1) {
        put_bytes(page, text, (size_t)(mark - text));
        put_bytes(page, escaped, strlen(escaped));
    }
    put_bytes(page, text, (size_t)(end - text));
}

void page_repeat_members(struct page_writer *page, const char *bytes, size_t size)
{
    put_bytes(page, bytes, size);
}

/* With no output, the page only counts bytes. */
static void open_data(struct page_writer *page, struct output *output)
{
    *page = (struct page_writer){.name_bytes = NAME_BYTES};
    json_open(&page->json, output);
    yajl_gen_config(page->json.generator, yajl_gen_print_callback, write_data, page);
}

static void write_before_data(struct output *output)
{
    output_write(output, viewer_page, (size_t)(data_mark() - (const char *)viewer_page));
}

void page_write_without_data(struct output *output)
{
    write_before_data(output);
    output_print(output, "null%s", data_mark() + strlen(DATA_MARK));
}

void page_open_answer(struct page_writer *page, struct output *output)
{
    open_data(page, output);
    page->name_bytes = WHOLE_NAME_BYTES;
    json_begin_object(&page->json, NULL);
}

void page_close_answer(struct page_writer *page)
{
    json_end_object(&page->json);
    json_close(&page->json);
}

void page_begin(struct page_writer *page, struct output *output)
{
    write_before_data(output);
    open_data(page, output);
    json_begin_object(&page->json, NULL);
}

void page_end(struct page_writer *page)
{
    json_uint(&page->json, "cutTexts", page->cut_texts);
    page_close_answer(page);
    output_print(page->json.output, "%s", data_mark() + strlen(DATA_MARK));
}

/* The caller frees it. */
static char *shown_text(const char *text, size_t most, bool *is_cut)
{
    char *start = allocated(strndup(text, most + MB_LEN_MAX));
    char *plain = plain_text(start);
    size_t size = strlen(plain);
    *is_cut = size > most;
    if (*is_cut)
        for (size = most; (plain[size] & 0xc0) == 0x80;) /* not within a character */
            size--;
    char *kept = text_format("%.*s%s", (int)size, plain, *is_cut ? "..." : "");
    free(start);
    free(plain);
    return kept;
}

static void put_text(struct page_writer *page, const char *key, const char *text, size_t most)
{
    bool is_cut;
    char *shown = shown_text(text, most, &is_cut);
    json_string(&page->json, key, shown);
    page->cut_texts += is_cut;
    free(shown);
}

bool page_shows_name_as(const char *name, const char *shown)
{
    bool is_same = strcmp(name, shown) == 0, is_cut;
    if (is_same || (!strchr(shown, '\\') && !ends_with(shown, "...")))
        return is_same;
    const size_t limits[] = {NAME_BYTES, WHOLE_NAME_BYTES};
    for (size_t i = 0; i < COUNT_OF(limits) && !is_same; i++) {
        char *text = shown_text(name, limits[i], &is_cut);
        is_same = strcmp(text, shown) == 0;
        free(text);
    }
    return is_same;
}

void page_name(struct page_writer *page, const char *key, const char *name)
{
    put_text(page, key, name ? name : "", page->name_bytes);
}

void page_sentence(struct page_writer *page, const char *key, const char *sentence)
{
    put_text(page, key, sentence ? sentence : "", SENTENCE_BYTES);
}

/* A cell is its text as the commands print it, and then any number to sort it by. */
static void put_cell(struct page_writer *page, const struct table *table, size_t row, size_t column)
{
    char *text = table_cell_text(table, row, column);
    double number = table_cell_number(table, row, column);
    if (isnan(number)) {
        page_name(page, NULL, text);
    } else {
        json_begin_array(&page->json, NULL);
        json_string(&page->json, NULL, text);
        json_double(&page->json, NULL, number);
        json_end_array(&page->json);
    }
    free(text);
}

size_t page_table_members(struct page_writer *page, const struct table *table, size_t bytes)
{
    struct json *json = &page->json;
    const size_t limit = page->size + bytes;
    ARRAY(size_t) shown = {0};
    json_string(json, "key", table->key);
    page_name(page, "title", table->title);
    json_uint(json, "rowCount", table->row_count);

    json_begin_array(json, "columns");
    for (size_t column = 0; column < table->column_count; column++) {
        if (!table_shows_column(table, column))
            continue;
        ARRAY_APPEND(shown, column);
        json_begin_object(json, NULL);
        json_string(json, "key", table->columns[column].key);
        json_string(json, "heading", table->columns[column].heading);
        json_bool(json, "isText", table->columns[column].type == COLUMN_TEXT);
        json_end_object(json);
    }
    json_end_array(json);

    json_begin_array(json, "rows");
    size_t row = 0;
    for (; row < table->row_count && page->size < limit; row++) {
        json_begin_array(json, NULL);
        for (size_t i = 0; i < shown.count; i++)
            put_cell(page, table, row, shown.items[i]);
        json_end_array(json);
    }
    json_end_array(json);
    free(shown.items);
    return row;
}

void page_table(struct page_writer *page, const char *key, const struct table *table, size_t bytes)
{
    json_begin_object(&page->json, key);
    page_table_members(page, table, bytes);
    json_end_object(&page->json);
}

size_t page_measure(const struct page_writer *page, page_members_writer *write, const void *context)
{
    struct page_writer trial;
    page_open_answer(&trial, NULL);
    trial.name_bytes = page->name_bytes;
    write(&trial, context);
    page_close_answer(&trial);
    return trial.size;
}

struct table_need {
    const struct table *table;
    size_t bytes;
};

static int least_need_first(const void *left, const void *right)
{
    const struct table_need *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(a->bytes, b->bytes) : COMPARE(a->table, b->table);
}

/* The table's size in the page; exact if that is below `most`. */
static size_t table_bytes(const struct table *table, size_t name_bytes, size_t most)
{
    struct page_writer trial;
    open_data(&trial, NULL);
    trial.name_bytes = name_bytes;
    page_table(&trial, NULL, table, most);
    json_close(&trial.json);
    return trial.size;
}

size_t page_room(const struct page_writer *page)
{
    const size_t taken = strlen((const char *)viewer_page) + SPARE_BYTES + page->size;
    return taken < MOST_FILE_BYTES ? MOST_FILE_BYTES - taken : 0;
}

void page_fill_with_tables(struct page_writer *page, const char *key, const struct table *tables,
                           size_t count)
{
    const size_t room = page_room(page), limit = page->size + room;
    size_t whole_bytes = 0;
    for (size_t i = 0; i < count && whole_bytes < room; i++)
        whole_bytes += table_bytes(&tables[i], WHOLE_NAME_BYTES, room - whole_bytes);
    const bool all_fit = whole_bytes < room;
    page->name_bytes = all_fit ? WHOLE_NAME_BYTES : NAME_BYTES;

    ARRAY(struct table_need) needs = {0};
    for (size_t i = 0; i < count; i++) {
        const size_t bytes = all_fit ? 0 : table_bytes(&tables[i], NAME_BYTES, room);
        ARRAY_APPEND(needs, ((struct table_need){&tables[i], bytes}));
    }
    /* Small tables go first, and leave to the others what they do not use. */
    array_sort(&needs, least_need_first);
    json_begin_object(&page->json, key);
    for (size_t i = 0; i < count; i++) {
        const size_t share = page->size < limit ? (limit - page->size) / (count - i) : 0;
        const struct table *table = needs.items[i].table;
        page_table(page, table->key, table, all_fit ? room : share);
    }
    json_end_object(&page->json);
    free(needs.items);
}
