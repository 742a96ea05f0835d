/* Keeps the longest bars of a stretch of time, and writes as many as fit. */
#include "cli/report/excerpt.h"

#include "analysis/dictionary.h"
#include "analysis/spans.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define uthash_fatal(message) out_of_memory()
#include <uthash.h>

/* Many more rows are followed than drawn, since the busiest are known only at the end. */
enum { MOST_BARS = 8000, MOST_ROWS = 80, MOST_FOLLOWED_ROWS = 1024 };

struct row {
    UT_hash_handle hh;
    uint64_t key;
    struct row_owner owner;
    double total_ns;
    size_t place;        /* among those that stay or are written, from 1; or 0 */
    struct cells hidden; /* where it lost a bar */
};

struct kept_bar {
    struct bar bar;
    struct row *row;
    int64_t inside_ns;
};

static size_t cell_of(const struct excerpt *excerpt, int64_t ns)
{
    double share = (double)(ns - excerpt->from_ns) / (double)(excerpt->to_ns - excerpt->from_ns);
    return share <= 0 ? 0 : share < 1 ? (size_t)(share * CELL_COUNT) : CELL_COUNT - 1;
}

static void leave_out(struct excerpt *excerpt, const struct kept_bar *kept)
{
    size_t last = cell_of(excerpt, kept->bar.end_ns);
    for (size_t cell = cell_of(excerpt, kept->bar.start_ns); cell <= last; cell++)
        kept->row->hidden.digits[cell / CELLS_PER_DIGIT] |= (uint8_t)(1u << cell % CELLS_PER_DIGIT);
    excerpt->left_out++;
}

/* What never ended goes before all else: it may have begun just before the end. */
static int longest_first(const void *left, const void *right)
{
    const struct kept_bar *a = left, *b = right;
    if (!a->bar.unfinished != !b->bar.unfinished)
        return a->bar.unfinished ? -1 : 1;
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
        excerpt->shortest_ns = shortest->inside_ns + 1;
        leave_out(excerpt, shortest);
        free((void *)shortest->bar.name);
    }
}

/* Frames and queues before all else, so that a crowd of threads cannot push them off the page. */
static int weightiest_first(const struct row *a, const struct row *b)
{
    const bool a_is_crowd = a->owner.type == ROW_THREAD || a->owner.type == ROW_TRACK;
    const bool b_is_crowd = b->owner.type == ROW_THREAD || b->owner.type == ROW_TRACK;
    return a_is_crowd != b_is_crowd ? COMPARE(a_is_crowd, b_is_crowd)
                                    : COMPARE(b->total_ns, a->total_ns);
}

static void drop_light_rows(struct excerpt *excerpt)
{
    HASH_SORT(excerpt->rows, weightiest_first);
    size_t count = 0;
    for (struct row *row = excerpt->rows; row; row = row->hh.next)
        row->place = ++count <= MOST_FOLLOWED_ROWS / 2 ? count : 0;

    count = 0;
    for (size_t i = 0; i < excerpt->bars.count; i++) {
        const struct kept_bar *kept = &excerpt->bars.items[i];
        if (kept->row->place) {
            excerpt->bars.items[count++] = *kept;
        } else {
            leave_out(excerpt, kept);
            free((void *)kept->bar.name);
        }
    }
    excerpt->bars.count = count;

    for (struct row *row = excerpt->rows, *next = NULL; row; row = next) {
        next = row->hh.next;
        if (row->place)
            continue;
        for (size_t i = 0; i < sizeof row->hidden.digits; i++)
            excerpt->dropped.digits[i] |= row->hidden.digits[i];
        HASH_DEL(excerpt->rows, row);
        free(row);
    }
}

static struct row *row_of(struct excerpt *excerpt, const struct row_owner *owner)
{
    const uint64_t key = (uint64_t)owner->index * ROW_TYPE_COUNT + owner->type;
    struct row *row = NULL;
    HASH_FIND(hh, excerpt->rows, &key, sizeof key, row);
    if (row)
        return row;
    if (HASH_COUNT(excerpt->rows) == MOST_FOLLOWED_ROWS)
        drop_light_rows(excerpt);
    row = allocated(calloc(1, sizeof *row));
    row->key = key;
    HASH_ADD(hh, excerpt->rows, key, sizeof key, row);

    uint8_t *met = ARRAY_AT(excerpt->has_met[owner->type], owner->index / CHAR_BIT);
    const uint8_t bit = (uint8_t)(1u << owner->index % CHAR_BIT);
    if (*met & bit)
        row->hidden = excerpt->dropped; /* its earlier bars lay somewhere in there */
    else
        excerpt->owner_count++;
    *met |= bit;
    return row;
}

void excerpt_add(struct excerpt *excerpt, const struct row_owner *owner, const struct bar *bar)
{
    if (bar->end_ns < excerpt->from_ns || bar->start_ns > excerpt->to_ns)
        return;
    struct kept_bar kept = {*bar, row_of(excerpt, owner),
                            least_of(bar->end_ns, excerpt->to_ns) -
                                most_of(bar->start_ns, excerpt->from_ns)};
    kept.row->owner = *owner;
    kept.row->total_ns += (double)kept.inside_ns;
    if (kept.inside_ns < excerpt->shortest_ns && !bar->unfinished) {
        leave_out(excerpt, &kept);
        return;
    }
    kept.bar.name = allocated(strndup(bar->name, NAME_BYTES + MB_LEN_MAX));
    ARRAY_APPEND(excerpt->bars, kept);
    if (excerpt->bars.count == (size_t)2 * MOST_BARS)
        keep_longest(excerpt);
}

static void write_row(struct page *page, const struct row_owner *owner)
{
    static const char *const types[] = {"frames", "thread", "track", "queue", "in_flight"};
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

static void write_cells(struct json *json, const struct cells *cells)
{
    char text[sizeof cells->digits + 1] = "";
    for (size_t i = 0; i < sizeof cells->digits; i++)
        text[i] = "0123456789abcdef"[cells->digits[i]];
    json_string(json, NULL, text);
}

void excerpt_write(struct page *page, struct excerpt *excerpt, int64_t zero_ns, size_t bytes)
{
    const size_t start = page->size;
    json_int(&page->json, "from", excerpt->from_ns - zero_ns);
    json_int(&page->json, "to", excerpt->to_ns - zero_ns);
    json_begin_array(&page->json, "rows");
    HASH_SORT(excerpt->rows, weightiest_first);
    size_t shown = 0;
    for (struct row *row = excerpt->rows; row; row = row->hh.next) {
        row->place = shown < MOST_ROWS && page->size < start + bytes / 2 ? ++shown : 0;
        if (row->place)
            write_row(page, &row->owner);
    }
    json_end_array(&page->json);
    json_uint(&page->json, "rowsLeftOut", excerpt->owner_count - shown);

    write_bars(page, excerpt, zero_ns, start + bytes - shown * sizeof(struct cells));
    json_begin_array(&page->json, "hidden");
    for (const struct row *row = excerpt->rows; row && row->place; row = row->hh.next)
        write_cells(&page->json, &row->hidden);
    json_end_array(&page->json);
}

void excerpt_free(struct excerpt *excerpt)
{
    struct row *row = excerpt->rows;
    HASH_CLEAR(hh, excerpt->rows);
    for (struct row *next = NULL; row; row = next) {
        next = row->hh.next;
        free(row);
    }
    for (size_t type = 0; type < ROW_TYPE_COUNT; type++)
        free(excerpt->has_met[type].items);
    for (size_t i = 0; i < excerpt->bars.count; i++)
        free((void *)excerpt->bars.items[i].bar.name);
    free(excerpt->bars.items);
}
