/* Keeps the longest bars of a stretch of time, and writes as many as fit. */
#include "cli/report/timeline_bars.h"

#include <limits.h>

/* Many more rows are followed than drawn, since the busiest are known only at the end. */
enum { MOST_BARS = 8000, MOST_ROWS = 80, MOST_FOLLOWED_ROWS = 1024 };

struct timeline_row {
    struct map_entry entry; /* by the owner's index and type */
    struct row_owner owner;
    double total_ns;
    size_t position;          /* among those that stay or are written, from 1; or 0 */
    struct time_cells hidden; /* where it lost a bar */
};

struct kept_bar {
    struct timeline_bar bar;
    struct timeline_row *row;
    int64_t inside_ns;
};

static size_t cell_of(const struct timeline_bars *bars, int64_t ns)
{
    double share = (double)(ns - bars->from_ns) / (double)(bars->to_ns - bars->from_ns);
    return share <= 0 ? 0 : share < 1 ? (size_t)(share * CELL_COUNT) : CELL_COUNT - 1;
}

static void leave_out(struct timeline_bars *bars, const struct kept_bar *kept)
{
    size_t last = cell_of(bars, kept->bar.end_ns);
    for (size_t cell = cell_of(bars, kept->bar.start_ns); cell <= last; cell++)
        kept->row->hidden.digits[cell / CELLS_PER_DIGIT] |= (uint8_t)(1u << cell % CELLS_PER_DIGIT);
    bars->left_out++;
}

/* What never ended goes before all else: it may have begun just before the end. */
static int longest_first(const void *left, const void *right)
{
    const struct kept_bar *a = left, *b = right;
    if (!a->bar.unfinished != !b->bar.unfinished)
        return a->bar.unfinished ? -1 : 1;
    if (a->inside_ns != b->inside_ns)
        return a->inside_ns > b->inside_ns ? -1 : 1;
    return COMPARE(a->bar.start_ns, b->bar.start_ns);
}

static void keep_longest(struct timeline_bars *bars)
{
    array_sort(&bars->kept, longest_first);
    while (bars->kept.count > MOST_BARS) {
        const struct kept_bar *shortest = &bars->kept.items[--bars->kept.count];
        bars->shortest_ns = shortest->inside_ns + 1;
        leave_out(bars, shortest);
        free((void *)shortest->bar.name);
    }
}

/* Frames and queues before all else, so that a crowd of threads cannot push them off the page. */
static int weightiest_first(const void *left, const void *right)
{
    const struct timeline_row *a = left, *b = right;
    const bool a_is_crowd = a->owner.type == ROW_THREAD || a->owner.type == ROW_TRACK;
    const bool b_is_crowd = b->owner.type == ROW_THREAD || b->owner.type == ROW_TRACK;
    return a_is_crowd != b_is_crowd ? COMPARE(a_is_crowd, b_is_crowd)
                                    : COMPARE(b->total_ns, a->total_ns);
}

static void drop_light_rows(struct timeline_bars *bars)
{
    map_sort(&bars->rows, weightiest_first);
    size_t count = 0;
    for (MAP_EACH(timeline_row, row, &bars->rows))
        row->position = ++count <= MOST_FOLLOWED_ROWS / 2 ? count : 0;

    count = 0;
    for (ARRAY_EACH(kept, bars->kept)) {
        if (kept->row->position) {
            bars->kept.items[count++] = *kept;
        } else {
            leave_out(bars, kept);
            free((void *)kept->bar.name);
        }
    }
    bars->kept.count = count;

    for (struct timeline_row *row = map_first(&bars->rows), *next = NULL; row; row = next) {
        next = map_next(row);
        if (row->position)
            continue;
        for (size_t i = 0; i < sizeof row->hidden.digits; i++)
            bars->dropped.digits[i] |= row->hidden.digits[i];
        map_remove(&bars->rows, row);
    }
}

static struct timeline_row *row_of(struct timeline_bars *bars, const struct row_owner *owner)
{
    const uint64_t key = (uint64_t)owner->index * ROW_TYPE_COUNT + owner->type;
    struct timeline_row *row = map_find(&bars->rows, NULL, key);
    if (row)
        return row;
    if (map_count(&bars->rows) == MOST_FOLLOWED_ROWS)
        drop_light_rows(bars);
    row = allocated(map_get(&bars->rows, NULL, key, sizeof *row));

    uint8_t *met = ARRAY_AT(bars->has_met[owner->type], owner->index / CHAR_BIT);
    const uint8_t bit = (uint8_t)(1u << owner->index % CHAR_BIT);
    if (*met & bit)
        row->hidden = bars->dropped; /* its earlier bars lay somewhere in there */
    else
        bars->owner_count++;
    *met |= bit;
    return row;
}

void timeline_bars_add(struct timeline_bars *bars, const struct row_owner *owner,
                       const struct timeline_bar *bar)
{
    if (bar->end_ns < bars->from_ns || bar->start_ns > bars->to_ns)
        return;
    struct kept_bar kept = {*bar, row_of(bars, owner),
                            least_of(bar->end_ns, bars->to_ns) -
                                most_of(bar->start_ns, bars->from_ns)};
    kept.row->owner = *owner;
    kept.row->total_ns += (double)kept.inside_ns;
    if (kept.inside_ns < bars->shortest_ns && !bar->unfinished) {
        leave_out(bars, &kept);
        return;
    }
    kept.bar.name = allocated(strndup(bar->name, NAME_BYTES + MB_LEN_MAX));
    ARRAY_APPEND(bars->kept, kept);
    if (bars->kept.count == (size_t)2 * MOST_BARS)
        keep_longest(bars);
}

static void write_row(struct page_writer *page, const struct row_owner *owner)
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

/* Writes a text the first time, and after that its number among the texts. */
static void write_once(struct page_writer *page, struct map *texts, const char *text)
{
    size_t known = map_count(texts);
    const struct map_entry *entry = map_named(texts, 0, text, sizeof *entry);
    if (entry->index < known)
        json_uint(&page->json, NULL, entry->index);
    else
        page_name(page, NULL, text);
}

static void write_bar(struct page_writer *page, struct map *texts, const struct kept_bar *kept,
                      int64_t zero_ns)
{
    struct json *json = &page->json;
    const struct timeline_bar *bar = &kept->bar;
    json_begin_array(json, NULL);
    json_uint(json, NULL, kept->row->position - 1);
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

static void write_bars(struct page_writer *page, struct timeline_bars *bars, int64_t zero_ns,
                       size_t limit)
{
    struct map texts = {0};
    keep_longest(bars);
    json_begin_array(&page->json, "bars");
    for (ARRAY_EACH(kept, bars->kept)) {
        if (kept->row->position && page->size < limit)
            write_bar(page, &texts, kept, zero_ns);
        else
            leave_out(bars, kept);
    }
    json_end_array(&page->json);
    json_uint(&page->json, "barsLeftOut", bars->left_out);
    map_clear(&texts);
}

static void write_cells(struct json *json, const struct time_cells *cells)
{
    char text[sizeof cells->digits + 1] = "";
    for (size_t i = 0; i < sizeof cells->digits; i++)
        text[i] = "0123456789abcdef"[cells->digits[i]];
    json_string(json, NULL, text);
}

void timeline_bars_write(struct page_writer *page, struct timeline_bars *bars, int64_t zero_ns,
                         size_t bytes)
{
    const size_t start = page->size;
    json_int(&page->json, "from", bars->from_ns - zero_ns);
    json_int(&page->json, "to", bars->to_ns - zero_ns);
    json_begin_array(&page->json, "rows");
    map_sort(&bars->rows, weightiest_first);
    size_t shown = 0;
    for (MAP_EACH(timeline_row, row, &bars->rows)) {
        row->position = shown < MOST_ROWS && page->size < start + bytes / 2 ? ++shown : 0;
        if (row->position)
            write_row(page, &row->owner);
    }
    json_end_array(&page->json);
    json_uint(&page->json, "rowsLeftOut", bars->owner_count - shown);

    write_bars(page, bars, zero_ns, start + bytes - shown * sizeof(struct time_cells));
    json_begin_array(&page->json, "hidden");
    for (const struct timeline_row *row = map_first(&bars->rows); row && row->position;
         row = map_next(row))
        write_cells(&page->json, &row->hidden);
    json_end_array(&page->json);
}

void timeline_bars_free(struct timeline_bars *bars)
{
    map_clear(&bars->rows);
    for (size_t type = 0; type < ROW_TYPE_COUNT; type++)
        free(bars->has_met[type].items);
    for (size_t i = 0; i < bars->kept.count; i++)
        free((void *)bars->kept.items[i].bar.name);
    free(bars->kept.items);
}
