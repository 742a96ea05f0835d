/* An external sort: runs of rows are sorted in memory, written out, and merged if they overlap. */
#include "analysis/containers/row_store.h"

#include "os/command/files.h"

#include <errno.h>

enum { BLOCK_ROWS = 64, RUN_BLOCKS = 128, RUN_ROWS = BLOCK_ROWS * RUN_BLOCKS };

int row_key_compare(const void *left, const void *right)
{
    const struct row_key *a = left, *b = right;
    int order = COMPARE(a->group, b->group);
    order = order ? order : COMPARE(a->ns, b->ns);
    return order ? order : COMPARE(b->end_ns, a->end_ns);
}

/* As when memory runs out, no analysis can go on. The status is the command's for unusable input.
 */
static void check_file(bool is_well)
{
    if (is_well)
        return;
    const char *reason = strerror(errno);
    fprintf(stderr,
            "gpuzone: cannot use a temporary file in %s: %s; TMPDIR chooses another folder\n",
            os_temporary_folder(), reason);
    exit(2);
}

static void *row_in(const struct row_store *store, char *rows, uint64_t index)
{
    return rows + (size_t)index * store->row_size;
}

static void read_block(const struct row_store *store, uint64_t block, char *rows)
{
    const size_t size = BLOCK_ROWS * store->row_size;
    check_file(os_read_at(store->file, block * size, rows, size) > 0);
}

static void write_run(struct row_store *store, size_t count)
{
    if (!store->file)
        store->file = os_temporary_file();
    check_file(store->file);
    if (store->is_unordered)
        qsort(store->rows, count, store->row_size, store->compare);
    for (size_t i = 0; i < count; i += BLOCK_ROWS)
        ARRAY_APPEND(store->block_starts, *(struct row_key *)row_in(store, store->rows, i));
    check_file(fwrite(store->rows, store->row_size, count, store->file) == count &&
               fflush(store->file) == 0);
}

void row_store_add_bytes(struct row_store *store, const void *row, size_t size)
{
    store->row_size = size;
    store->compare = store->compare ? store->compare : row_key_compare;
    if (store->count && !store->is_unordered)
        store->is_unordered =
            store->compare(row_in(store, store->rows, (store->count - 1) % RUN_ROWS), row) > 0;
    const size_t slot = (size_t)(store->count++ % RUN_ROWS);
    if (!array_grow(&store->rows, &store->capacity, slot + 1, store->row_size))
        out_of_memory();
    memcpy(row_in(store, store->rows, slot), row, store->row_size);
    if (slot + 1 == RUN_ROWS)
        write_run(store, RUN_ROWS);
}

/* A sorted run that is being merged. */
struct sorted_run {
    uint64_t next, end;
    char *block;
};

static void *run_row(const struct row_store *store, const struct sorted_run *run)
{
    return row_in(store, run->block, run->next % BLOCK_ROWS);
}

static void sift_down(const struct row_store *store, struct sorted_run *heap, size_t count,
                      size_t index)
{
    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        child += child + 1 < count &&
                 store->compare(run_row(store, &heap[child + 1]), run_row(store, &heap[child])) < 0;
        if (store->compare(run_row(store, &heap[index]), run_row(store, &heap[child])) <= 0)
            return;
        const struct sorted_run parent = heap[index];
        heap[index] = heap[child];
        heap[child] = parent;
    }
}

static struct row_store merge_runs(const struct row_store *store)
{
    struct row_store merged = {.compare = store->compare};
    size_t count = (size_t)((store->count + RUN_ROWS - 1) / RUN_ROWS);
    struct sorted_run *heap = allocated(calloc(count, sizeof *heap));
    char *blocks = allocated(calloc(count * BLOCK_ROWS, store->row_size));
    for (size_t i = count; i-- > 0;) {
        const uint64_t first = (uint64_t)i * RUN_ROWS;
        heap[i] = (struct sorted_run){first, i + 1 < count ? first + RUN_ROWS : store->count,
                                      row_in(store, blocks, i * BLOCK_ROWS)};
        read_block(store, first / BLOCK_ROWS, heap[i].block);
        sift_down(store, heap, count, i);
    }
    while (count) {
        row_store_add_bytes(&merged, run_row(store, heap), store->row_size);
        if (++heap->next == heap->end)
            *heap = heap[--count];
        else if (heap->next % BLOCK_ROWS == 0)
            read_block(store, heap->next / BLOCK_ROWS, heap->block);
        sift_down(store, heap, count, 0);
    }
    free(blocks);
    free(heap);
    return merged;
}

void row_store_sort(struct row_store *store)
{
    if (!store->file) {
        if (store->is_unordered)
            qsort(store->rows, (size_t)store->count, store->row_size, store->compare);
        return;
    }
    write_run(store, (size_t)(store->count % RUN_ROWS));
    if (store->is_unordered) {
        struct row_store runs = *store;
        *store = merge_runs(&runs);
        row_store_free(&runs);
        write_run(store, (size_t)(store->count % RUN_ROWS));
    }
    store->cached_blocks = allocated(calloc(RUN_BLOCKS, sizeof *store->cached_blocks));
}

void row_store_free(struct row_store *store)
{
    if (store->file)
        fclose(store->file);
    free(store->rows);
    free(store->block_starts.items);
    free(store->cached_blocks);
    *store = (struct row_store){0};
}

/* Valid until the next call. */
static inline const struct row_key *row_at(struct row_store *store, uint64_t index)
{
    const uint64_t block = index / BLOCK_ROWS, slot = block % RUN_BLOCKS;
    if (store->file && store->cached_blocks[slot] != block + 1) {
        read_block(store, block, row_in(store, store->rows, slot * BLOCK_ROWS));
        store->cached_blocks[slot] = block + 1;
    }
    return row_in(store, store->rows, index % RUN_ROWS);
}

static bool lies_before(const struct row_key *key, uint64_t group, int64_t ns)
{
    return key->group < group || (key->group == group && key->ns < ns);
}

struct row_cursor rows_all(struct row_store *store)
{
    return (struct row_cursor){store, 0, ANY_GROUP, INT64_MAX};
}

struct row_cursor rows_between(struct row_store *store, uint64_t group, int64_t from_ns,
                               int64_t to_ns)
{
    /* The starts of the blocks narrow the search to one block, with no reading. */
    const size_t block_count = store->block_starts.count;
    uint64_t block = 0;
    BISECT(block, block_count, lies_before(&store->block_starts.items[middle], group, from_ns));
    uint64_t low = block ? (block - 1) * BLOCK_ROWS : 0;
    BISECT(low, block < block_count ? block * BLOCK_ROWS : store->count,
           lies_before(row_at(store, middle), group, from_ns));
    return (struct row_cursor){store, low, group, to_ns};
}

struct row_cursor rows_across(struct row_store *store, uint64_t group, int64_t from_ns,
                              int64_t to_ns)
{
    struct row_cursor cursor = rows_between(store, group, from_ns, to_ns);
    const struct row_key *before = cursor.index ? row_at(store, cursor.index - 1) : NULL;
    cursor.index -= before && before->group == group && before->end_ns > from_ns;
    return cursor;
}

static bool copy_row(const struct row_cursor *cursor, uint64_t index, void *row)
{
    if (index >= cursor->store->count)
        return false;
    const struct row_key *key = row_at(cursor->store, index);
    if (cursor->group != ANY_GROUP && (key->group != cursor->group || key->ns >= cursor->to_ns))
        return false;
    if (row)
        memcpy(row, key, cursor->store->row_size);
    return true;
}

bool row_next(struct row_cursor *cursor, void *row)
{
    const bool has_row = copy_row(cursor, cursor->index, row);
    cursor->index += has_row;
    return has_row;
}

bool row_previous(struct row_cursor *cursor, void *row)
{
    const bool has_row = cursor->index && copy_row(cursor, cursor->index - 1, row);
    cursor->index -= has_row;
    return has_row;
}

void row_store_unite(struct row_store *store)
{
    struct row_store united = {0};
    struct row_key open = {0}, key;
    row_store_sort(store);
    for (EACH_ROW(key, rows_all(store))) {
        if (key.group == open.group && key.ns <= open.end_ns && open.ns < open.end_ns) {
            open.end_ns = most_of(open.end_ns, key.end_ns);
            continue;
        }
        if (open.ns < open.end_ns)
            row_store_add(&united, &open);
        open = key;
    }
    if (open.ns < open.end_ns)
        row_store_add(&united, &open);
    row_store_sort(&united);
    row_store_free(store);
    *store = united;
}

int64_t rows_time_within(struct row_store *store, uint64_t group, int64_t from_ns, int64_t to_ns)
{
    int64_t ns = 0;
    /* The rows may be longer than their keys. */
    for (struct row_cursor cursor = rows_across(store, group, from_ns, to_ns);
         row_next(&cursor, NULL);)
        ns += row_overlap_ns(*row_at(store, cursor.index - 1), from_ns, to_ns);
    return ns;
}
