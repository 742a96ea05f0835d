/* An external sort: runs are sorted in memory, and merged if they overlap. */
#include "analysis/ledger.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_ROWS = 64, RUN_BLOCKS = 128, RUN_ROWS = BLOCK_ROWS * RUN_BLOCKS };

int place_compare(const void *left, const void *right)
{
    const struct place *a = left;
    const struct place *b = right;
    int order = COMPARE(a->group, b->group);
    order = order ? order : COMPARE(a->ns, b->ns);
    return order ? order : COMPARE(b->end_ns, a->end_ns);
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static void check_file(bool is_well)
{
    if (!is_well)
        temporary_file_failed(temporary_folder(), errno);
}

static FILE *temporary_file(void)
{
    char *path = NULL;
    if (asprintf(&path, "%s/gpuzone-XXXXXX", temporary_folder()) < 0)
        out_of_memory();
    const int descriptor = mkstemp(path);
    check_file(descriptor >= 0 && unlink(path) == 0);
    free(path);
    return allocated(fdopen(descriptor, "w+"));
}

static void *row_in(const struct ledger *ledger, char *rows, uint64_t index)
{
    return rows + (size_t)index * ledger->row_size;
}

static void read_block(const struct ledger *ledger, uint64_t block, char *rows)
{
    const size_t size = BLOCK_ROWS * ledger->row_size;
    check_file(pread(fileno(ledger->file), rows, size, (off_t)(block * size)) > 0);
}

static void write_run(struct ledger *ledger, size_t count)
{
    if (!ledger->file)
        ledger->file = temporary_file();
    if (ledger->is_unordered)
        qsort(ledger->rows, count, ledger->row_size, ledger->compare);
    for (size_t i = 0; i < count; i += BLOCK_ROWS)
        ARRAY_APPEND(ledger->block_starts, *(struct place *)row_in(ledger, ledger->rows, i));
    check_file(fwrite(ledger->rows, ledger->row_size, count, ledger->file) == count &&
               fflush(ledger->file) == 0);
}

void ledger_add(struct ledger *ledger, const void *row)
{
    if (ledger->count && !ledger->is_unordered)
        ledger->is_unordered =
            ledger->compare(row_in(ledger, ledger->rows, (ledger->count - 1) % RUN_ROWS), row) > 0;
    const size_t slot = (size_t)(ledger->count++ % RUN_ROWS);
    if (!array_grow(&ledger->rows, &ledger->capacity, slot + 1, ledger->row_size))
        out_of_memory();
    memcpy(row_in(ledger, ledger->rows, slot), row, ledger->row_size);
    if (slot + 1 == RUN_ROWS)
        write_run(ledger, RUN_ROWS);
}

/* A sorted run that is being merged. */
struct run {
    uint64_t next, end;
    char *block;
};

static void *run_row(const struct ledger *ledger, const struct run *run)
{
    return row_in(ledger, run->block, run->next % BLOCK_ROWS);
}

static void sift_down(const struct ledger *ledger, struct run *heap, size_t count, size_t index)
{
    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        child += child + 1 < count && ledger->compare(run_row(ledger, &heap[child + 1]),
                                                      run_row(ledger, &heap[child])) < 0;
        if (ledger->compare(run_row(ledger, &heap[index]), run_row(ledger, &heap[child])) <= 0)
            return;
        const struct run parent = heap[index];
        heap[index] = heap[child];
        heap[child] = parent;
    }
}

static void merge_runs(struct ledger *ledger)
{
    struct ledger merged = {.row_size = ledger->row_size, .compare = ledger->compare};
    size_t count = (size_t)((ledger->count + RUN_ROWS - 1) / RUN_ROWS);
    struct run *heap = allocated(calloc(count, sizeof *heap));
    char *blocks = allocated(calloc(count * BLOCK_ROWS, ledger->row_size));
    for (size_t i = count; i-- > 0;) {
        const uint64_t first = (uint64_t)i * RUN_ROWS;
        heap[i] = (struct run){first, i + 1 < count ? first + RUN_ROWS : ledger->count,
                               row_in(ledger, blocks, i * BLOCK_ROWS)};
        read_block(ledger, first / BLOCK_ROWS, heap[i].block);
        sift_down(ledger, heap, count, i);
    }
    while (count) {
        ledger_add(&merged, run_row(ledger, heap));
        if (++heap->next == heap->end)
            *heap = heap[--count];
        else if (heap->next % BLOCK_ROWS == 0)
            read_block(ledger, heap->next / BLOCK_ROWS, heap->block);
        sift_down(ledger, heap, count, 0);
    }
    free(blocks);
    free(heap);
    ledger_free(ledger);
    *ledger = merged;
}

void ledger_sort(struct ledger *ledger)
{
    if (!ledger->file) {
        if (ledger->is_unordered)
            qsort(ledger->rows, (size_t)ledger->count, ledger->row_size, ledger->compare);
        return;
    }
    write_run(ledger, (size_t)(ledger->count % RUN_ROWS));
    if (ledger->is_unordered) {
        merge_runs(ledger);
        write_run(ledger, (size_t)(ledger->count % RUN_ROWS));
    }
    ledger->cached_blocks = allocated(calloc(RUN_BLOCKS, sizeof *ledger->cached_blocks));
}

void ledger_free(struct ledger *ledger)
{
    if (ledger->file)
        fclose(ledger->file);
    free(ledger->rows);
    free(ledger->block_starts.items);
    free(ledger->cached_blocks);
    *ledger = (struct ledger){.row_size = ledger->row_size, .compare = ledger->compare};
}

/* Valid until the next call. */
static const struct place *row_at(struct ledger *ledger, uint64_t index)
{
    const uint64_t block = index / BLOCK_ROWS, slot = block % RUN_BLOCKS;
    if (ledger->file && ledger->cached_blocks[slot] != block + 1) {
        read_block(ledger, block, row_in(ledger, ledger->rows, slot * BLOCK_ROWS));
        ledger->cached_blocks[slot] = block + 1;
    }
    return row_in(ledger, ledger->rows, index % RUN_ROWS);
}

static bool lies_before(const struct place *place, uint64_t group, int64_t ns)
{
    return place->group < group || (place->group == group && place->ns < ns);
}

struct cursor ledger_all(struct ledger *ledger)
{
    return (struct cursor){ledger, 0, ANY_GROUP, INT64_MAX};
}

struct cursor ledger_between(struct ledger *ledger, uint64_t group, int64_t from_ns, int64_t to_ns)
{
    uint64_t low = 0, high = ledger->count;
    /* The starts of the blocks narrow it to one, with no reading. */
    for (size_t first = 0, end = ledger->block_starts.count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (lies_before(&ledger->block_starts.items[middle], group, from_ns)) {
            low = (uint64_t)middle * BLOCK_ROWS;
            first = middle + 1;
        } else {
            high = (uint64_t)middle * BLOCK_ROWS;
            end = middle;
        }
    }
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (lies_before(row_at(ledger, middle), group, from_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return (struct cursor){ledger, low, group, to_ns};
}

struct cursor ledger_across(struct ledger *ledger, uint64_t group, int64_t from_ns, int64_t to_ns)
{
    struct cursor cursor = ledger_between(ledger, group, from_ns, to_ns);
    const struct place *before = cursor.index ? row_at(ledger, cursor.index - 1) : NULL;
    cursor.index -= before && before->group == group && before->end_ns > from_ns;
    return cursor;
}

static bool copy_row(const struct cursor *cursor, uint64_t index, void *row)
{
    if (index >= cursor->ledger->count)
        return false;
    const struct place *place = row_at(cursor->ledger, index);
    if (cursor->group != ANY_GROUP && (place->group != cursor->group || place->ns >= cursor->to_ns))
        return false;
    memcpy(row, place, cursor->ledger->row_size);
    return true;
}

bool cursor_next(struct cursor *cursor, void *row)
{
    const bool has_row = copy_row(cursor, cursor->index, row);
    cursor->index += has_row;
    return has_row;
}

bool cursor_previous(struct cursor *cursor, void *row)
{
    const bool has_row = cursor->index && copy_row(cursor, cursor->index - 1, row);
    cursor->index -= has_row;
    return has_row;
}

static void unite(struct ledger *ledger, struct place *open, struct place place)
{
    if (place.group == open->group && place.ns <= open->end_ns && open->ns < open->end_ns) {
        open->end_ns = most_of(open->end_ns, place.end_ns);
        return;
    }
    if (open->ns < open->end_ns)
        ledger_add(ledger, open);
    *open = place;
}

void ledger_unite(struct ledger *ledger)
{
    struct ledger united = LEDGER_OF(struct place);
    struct place open = {0}, place;
    ledger_sort(ledger);
    for (struct cursor all = ledger_all(ledger); cursor_next(&all, &place);)
        unite(&united, &open, place);
    unite(&united, &open, (struct place){ANY_GROUP, 0, 0});
    ledger_sort(&united);
    ledger_free(ledger);
    *ledger = united;
}

int64_t ledger_time_within(struct ledger *ledger, uint64_t group, int64_t from_ns, int64_t to_ns)
{
    int64_t ns = 0;
    struct place place;
    for (struct cursor rows = ledger_across(ledger, group, from_ns, to_ns);
         cursor_next(&rows, &place);)
        ns += overlap_of(place, from_ns, to_ns);
    return ns;
}
