/* Loads blocks in the order in which the merge will ask for them, into a fixed number of slots. */
#include "trace/file/read_ahead.h"

#include "os/command/workers.h"

enum {
    LEAST_SPAN = 16 * 1024, /* a smaller block is loaded sooner than a thread wakes */
    LEAST_BLOCKS = 8,
    MOST_WORKERS = 3, /* more would wait for the reading */
    MOST_AHEAD = 6,
    SLOT_COUNT = 16, /* a stream keeps its slot while it waits for others within a block */
    MOST_RUNS = 128,
    MOST_TYPED_FOR_A_RUN = 256, /* among more records, runs are not worth the search */
};

struct loaded_block {
    struct os_task task;
    enum { SLOT_FREE, SLOT_AHEAD, SLOT_TAKEN } state;
    uint64_t offset;
    const struct source *source; /* NULL if runs are not wanted */

    /* The task's own. */
    struct error_log errors;
    struct block_file file;
    struct compression compression;
    struct block block;
    struct fields records;
    struct run_pairer pairer;
    ARRAY(struct paired_run) runs;
    size_t next_run;
};

struct read_ahead {
    struct os_workers *workers;
    const struct large_block *next, *end;
    bool pairs_runs;
    size_t ahead_count;
    struct loaded_block slots[SLOT_COUNT];
};

void large_blocks_note(large_blocks *blocks, struct block_file *file, struct stream *stream,
                       const struct block *block)
{
    if (stream->kind != STREAM_THREAD || block->offset >= ADDED_OFFSET)
        return;
    if (block->header.span >= LEAST_SPAN && stream->summarized_ticks)
        check_memory(file->errors, array_push(blocks, (struct large_block){
                                                          stream, block->offset,
                                                          .due_ticks = stream->summarized_ticks}));
    const struct summary *summary = block_file_summary(file, block);
    stream->summarized_ticks = summary ? summary_last_ticks(&summary->fields) : 0;
}

/* Tries run_pair() wherever the reading will. */
static void pair_runs(struct loaded_block *loaded)
{
    if (!array_fit(&loaded->runs, MOST_RUNS))
        return;
    struct block_records records = {.in = loaded->records};
    struct paired_run *run = loaded->runs.items;
    const uint8_t *start = run_pairing_start(&records);
    size_t typed_count = 0;
    for (struct record record; get_record(&records.in, &records.ticks, &record);) {
        if (!record_is_zone_edge(&record)) {
            if (++typed_count > MOST_TYPED_FOR_A_RUN * (loaded->runs.count + 1))
                return;
            start = run_pairing_start(&records);
            continue;
        }
        records_skip_zones(&records, start);
        if (records.in.next < start)
            continue;
        while (run_pair(&loaded->pairer, &records, loaded->source, run)) {
            run_skip(run++, &records);
            if (++loaded->runs.count == MOST_RUNS)
                return;
        }
        records_skip_zones(&records, records.in.end);
    }
}

static void load(struct os_task *task)
{
    struct loaded_block *loaded = (struct loaded_block *)task;
    loaded->errors.failed = false;
    loaded->runs.count = loaded->next_run = 0;
    if (!block_file_load_at(&loaded->file, loaded->offset, &loaded->block))
        return;
    loaded->records = block_expand(&loaded->compression, &loaded->block);
    if (loaded->source)
        pair_runs(loaded);
}

static int compare_due(const void *left, const void *right)
{
    const struct large_block *a = left, *b = right;
    return a->due_ns != b->due_ns ? COMPARE(a->due_ns, b->due_ns) : COMPARE(a->offset, b->offset);
}

struct read_ahead *read_ahead_start(large_blocks *blocks, const struct block_file *file,
                                    bool pairs_runs)
{
    struct os_workers *workers =
        blocks->count >= LEAST_BLOCKS ? os_workers_start(MOST_WORKERS) : NULL;
    struct read_ahead *ahead = workers ? calloc(1, sizeof *ahead) : NULL;
    if (!ahead) {
        os_workers_stop(workers);
        return NULL;
    }
    for (struct large_block *block = blocks->items; block < blocks->items + blocks->count;
         block++) {
        block->due_ns = source_ns(block->stream->source, block->due_ticks);
        block->stream->loaded_offset = 0;
    }
    array_sort(blocks, compare_due);
    ahead->workers = workers;
    ahead->next = blocks->items;
    ahead->end = blocks->items + blocks->count;
    ahead->pairs_runs = pairs_runs;
    for (struct loaded_block *slot = ahead->slots; slot < ahead->slots + SLOT_COUNT; slot++) {
        slot->task.run = load;
        slot->file = (struct block_file){&slot->errors, .parts = file->parts};
        slot->compression.errors = &slot->errors;
    }
    return ahead;
}

void read_ahead_stop(struct read_ahead *ahead)
{
    if (!ahead)
        return;
    os_workers_stop(ahead->workers);
    for (struct loaded_block *slot = ahead->slots; slot < ahead->slots + SLOT_COUNT; slot++) {
        free(slot->file.window.items);
        compression_free(&slot->compression);
        free(slot->runs.items);
    }
    free(ahead);
}

static void fill_slots(struct read_ahead *ahead)
{
    for (struct loaded_block *slot = ahead->slots;
         slot < ahead->slots + SLOT_COUNT && ahead->ahead_count < MOST_AHEAD; slot++) {
        while (ahead->next < ahead->end &&
               ahead->next->offset <= ahead->next->stream->loaded_offset)
            ahead->next++;
        if (slot->state != SLOT_FREE || ahead->next == ahead->end)
            continue;
        const struct large_block *block = ahead->next++;
        slot->state = SLOT_AHEAD;
        slot->offset = block->offset;
        slot->source = ahead->pairs_runs ? block->stream->source : NULL;
        ahead->ahead_count++;
        os_workers_add(ahead->workers, &slot->task);
    }
}

struct loaded_block *read_ahead_take(struct read_ahead *ahead, struct stream *stream,
                                     struct block *block, struct fields *records)
{
    if (!ahead)
        return NULL;
    stream->loaded_offset = stream->offsets.items[stream->cursor->block];
    fill_slots(ahead);
    struct loaded_block *slot = ahead->slots;
    while (slot->state != SLOT_AHEAD || slot->offset != stream->loaded_offset)
        if (++slot == ahead->slots + SLOT_COUNT)
            return NULL;
    os_workers_await(ahead->workers, &slot->task);
    ahead->ahead_count--;
    slot->state = slot->errors.failed ? SLOT_FREE : SLOT_TAKEN;
    *block = slot->block;
    *records = slot->records;
    return slot->errors.failed ? NULL : slot;
}

void loaded_block_release(struct loaded_block *loaded)
{
    if (loaded)
        loaded->state = SLOT_FREE;
}

const struct paired_run *loaded_block_find_run(struct loaded_block *loaded, const uint8_t *start)
{
    for (; loaded && loaded->next_run < loaded->runs.count; loaded->next_run++) {
        const struct paired_run *run = &loaded->runs.items[loaded->next_run];
        if (run->start >= start)
            return run->start == start ? run : NULL;
    }
    return NULL;
}
