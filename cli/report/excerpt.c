/* Keeps the longest bars of a stretch of time, and writes as many as fit. */
#include "cli/report/excerpt.h"

#include "analysis/dictionary.h"
#include "analysis/spans.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BARS = 8000, MOST_ROWS = 64, CELLS = 512, CELLS_PER_DIGIT = 4 };

struct row {
    struct row_owner owner;
    double total_ns;
    size_t place;                            /* among those written, from 1; or 0 */
    uint8_t hidden[CELLS / CELLS_PER_DIGIT]; /* a bit for each cell that lost a bar */
};

struct kept_bar {
    struct bar bar;
    struct row *row;
    int64_t inside_ns;
};

static size_t cell_of(const struct excerpt *excerpt, int64_t ns)
{
    double share = (double)(ns - excerpt->from_ns) / (double)(excerpt->to_ns - excerpt->from_ns);
    return share <= 0 ? 0 : share < 1 ? (size_t)(share * CELLS) : CELLS - 1;
}

static void leave_out(struct excerpt *excerpt, const struct kept_bar *kept)
{
    size_t last = cell_of(excerpt, kept->bar.end_ns);
    for (size_t cell = cell_of(excerpt, kept->bar.start_ns); cell <= last; cell++)
        kept->row->hidden[cell / CELLS_PER_DIGIT] |= (uint8_t)(1u << cell % CELLS_PER_DIGIT);
    excerpt->left_out++;
}

static int longest_first(const void *left, const void *right)
{
    const struct kept_bar *a = left, *b = right;
    if (a->inside_ns != b->inside_ns)
        return a->inside_ns > b->inside_ns ? -1 : 1;
    return (a->bar.start_ns > b->bar.start_ns) - (a->bar.start_ns < b->bar.start_ns);
}

static void keep_longest(struct excerpt *excerpt)
{
    if (excerpt->bars.count)
        qsort(excerpt->bars.items, excerpt->bars.count, sizeof *excerpt->bars.items, longest_first);
    while (excerpt->bars.count > MOST_BARS) {
        const struct kept_bar *shortest = &excerpt->bars.items[--excerpt->bars.count];
        excerpt->too_short_ns = shortest->inside_ns;
        leave_out(excerpt, shortest);
        free((void *)shortest->bar.name);
    }
}

void excerpt_add(struct excerpt *excerpt, const struct row_owner *owner, const struct bar *bar)
{
    if (bar->end_ns < excerpt->from_ns || bar->start_ns > excerpt->to_ns)
        return;
    struct row **row = ARRAY_AT(excerpt->rows[owner->type], owner->index);
    if (!*row)
        *row = allocated(calloc(1, sizeof **row));
    struct kept_bar kept = {*bar, *row,
                            least_of(bar->end_ns, excerpt->to_ns) -
                                most_of(bar->start_ns, excerpt->from_ns)};
    kept.row->owner = *owner;
    kept.row->total_ns += (double)kept.inside_ns;
    if (excerpt->left_out && kept.inside_ns <= excerpt->too_short_ns) {
        leave_out(excerpt, &kept);
        return;
    }
    kept.bar.name = allocated(strndup(bar->name, NAME_BYTES + MB_LEN_MAX));
    ARRAY_APPEND(excerpt->bars, kept);
    if (excerpt->bars.count == (size_t)2 * MOST_BARS)
        keep_longest(excerpt);
}

/* Queues before all else, so that a crowd of threads cannot push the GPU off the page. */
static int weightiest_first(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    int queues = (b->owner.type == ROW_QUEUE) - (a->owner.type == ROW_QUEUE);
    return queues ? queues : (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

static void write_row(struct page *page, const struct row_owner *owner)
{
    static const char *const types[] = {"frames", "thread", "track", "queue"};
    json_begin_object(&page->json, NULL);
    json_string(&page->json, "type", types[owner->type]);
    json_uint(&page->json, "index", owner->index);
    json_uint(&page->json, "pid", owner->process->pid);
    json_uint(&page->json, "tid", owner->tid);
    page_name(page, "name", owner->name);
    json_end_object(&page->json);
}

/* A text the first time, and after that its number among the texts. */
static void write_once(struct page *page, struct dictionary *texts, const char *text)
{
    size_t known = texts->values.count;
    const struct entry *entry = dictionary_get(texts, 0, text, sizeof *entry);
    if (entry->index < known)
        json_uint(&page->json, NULL, entry->index);
    else
        page_name(page, NULL, text);
}

static void write_bar(struct page *page, struct dictionary *texts, const struct kept_bar *kept,
                      int64_t zero_ns)
{
    struct json *json = &page->json;
    const struct bar *bar = &kept->bar;
    json_begin_array(json, NULL);
    json_uint(json, NULL, kept->row->place - 1);
    write_once(page, texts, bar->name);
    write_once(page, texts, bar->kind);
    json_int(json, NULL, bar->start_ns - zero_ns);
    json_int(json, NULL, bar->end_ns - bar->start_ns);
    json_uint(json, NULL, bar->depth);
    json_uint(json, NULL, bar->unfinished);
    if (bar->submit_tid) {
        json_int(json, NULL, bar->start_ns - bar->submit_ns);
        json_uint(json, NULL, bar->submit_tid);
    }
    json_end_array(json);
}

static void write_bars(struct page *page, struct excerpt *excerpt, int64_t zero_ns, size_t limit)
{
    struct dictionary texts = {0};
    keep_longest(excerpt);
    json_begin_array(&page->json, "bars");
    for (size_t i = 0; i < excerpt->bars.count; i++) {
        const struct kept_bar *kept = &excerpt->bars.items[i];
        if (kept->row->place && page->size < limit)
            write_bar(page, &texts, kept, zero_ns);
        else
            leave_out(excerpt, kept);
    }
    json_end_array(&page->json);
    json_uint(&page->json, "barsLeftOut", excerpt->left_out);
    dictionary_free(&texts);
}

static void write_hidden_cells(struct json *json, const struct row *row)
{
    char digits[sizeof row->hidden + 1] = "";
    for (size_t i = 0; i < sizeof row->hidden; i++)
        digits[i] = "0123456789abcdef"[row->hidden[i]];
    json_string(json, NULL, digits);
}

void excerpt_write(struct page *page, struct excerpt *excerpt, int64_t zero_ns, size_t bytes)
{
    const size_t start = page->size;
    ARRAY(struct row *) rows = {0};
    for (size_t type = 0; type < ROW_TYPE_COUNT; type++)
        for (size_t i = 0; i < excerpt->rows[type].count; i++)
            if (excerpt->rows[type].items[i])
                ARRAY_APPEND(rows, excerpt->rows[type].items[i]);
    if (rows.count)
        qsort(rows.items, rows.count, sizeof(struct row *), weightiest_first);

    json_int(&page->json, "from", excerpt->from_ns - zero_ns);
    json_int(&page->json, "to", excerpt->to_ns - zero_ns);
    json_begin_array(&page->json, "rows");
    size_t shown = 0;
    for (; shown < rows.count && shown < MOST_ROWS && page->size < start + bytes / 2; shown++) {
        rows.items[shown]->place = shown + 1;
        write_row(page, &rows.items[shown]->owner);
    }
    json_end_array(&page->json);
    json_uint(&page->json, "rowsLeftOut", rows.count - shown);

    write_bars(page, excerpt, zero_ns, start + bytes - shown * (CELLS / CELLS_PER_DIGIT));
    json_begin_array(&page->json, "hidden");
    for (size_t i = 0; i < shown; i++)
        write_hidden_cells(&page->json, rows.items[i]);
    json_end_array(&page->json);
    free(rows.items);
}

void excerpt_free(struct excerpt *excerpt)
{
    for (size_t type = 0; type < ROW_TYPE_COUNT; type++) {
        for (size_t i = 0; i < excerpt->rows[type].count; i++)
            free(excerpt->rows[type].items[i]);
        free(excerpt->rows[type].items);
    }
    for (size_t i = 0; i < excerpt->bars.count; i++)
        free((void *)excerpt->bars.items[i].bar.name);
    free(excerpt->bars.items);
}
