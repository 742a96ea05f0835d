/* Keeps frames in blocks of consecutive numbers. Numbers and times rise together. */
#include "cli/view/figures/frame_log.h"

#include "os/command/files.h"

#include <errno.h>

enum { BLOCK_FRAMES = 512, VOLUME_BLOCKS = 64 };

struct frame_block {
    uint64_t index; /* its frames' numbers, divided by BLOCK_FRAMES */
    uint32_t slot;  /* in the file */
    uint8_t least_grade;
    struct frame_group all;
    struct frame_entry worst;
};

/* The durations of a run of blocks, once a question has needed them. */
struct frame_volume {
    struct map_entry entry; /* by the blocks' index, divided by VOLUME_BLOCKS */
    struct distribution times;
};

/* Those that are absent are zeros. */
struct block_entries {
    struct frame_entry items[BLOCK_FRAMES];
};

#define EACH_ENTRY(entry, entries)                                          \
    const struct frame_entry *(entry) = (entries).items;                    \
    ((entry) = skip_absent(entry, (entries).items + BLOCK_FRAMES)) != NULL; \
    (entry)++

static const struct frame_entry *skip_absent(const struct frame_entry *entry,
                                             const struct frame_entry *end)
{
    while (entry < end && entry->grade == FRAME_ABSENT)
        entry++;
    return entry < end ? entry : NULL;
}

static bool check(struct frame_file *file, bool is_well)
{
    if (!is_well && !file->error)
        file->error = errno ? errno : EIO;
    return is_well;
}

void frame_file_close(struct frame_file *file)
{
    if (file->file)
        fclose(file->file);
    free(file->free_slots.items);
}

static void read_block(const struct frame_log *log, const struct frame_block *block,
                       struct block_entries *entries)
{
    const uint64_t offset = (uint64_t)block->slot * sizeof *entries;
    if (log->file->error || !check(log->file, os_read_at(log->file->file, offset, entries,
                                                         sizeof *entries) == sizeof *entries))
        memset(entries, 0, sizeof *entries);
}

static bool is_worse(const struct frame_entry *entry, const struct frame_entry *other)
{
    int order = COMPARE(entry->grade != FRAME_ABSENT, other->grade != FRAME_ABSENT);
    order = order ? order : COMPARE(entry->is_hitch, other->is_hitch);
    order = order ? order : COMPARE(other->is_start_up, entry->is_start_up);
    return order ? order > 0 : frame_entry_ns(entry) > frame_entry_ns(other);
}

static void forget_volume(struct frame_log *log, const struct frame_block *block)
{
    struct frame_volume *volume = map_find(&log->volumes, NULL, block->index / VOLUME_BLOCKS);
    if (!volume)
        return;
    distribution_free(&volume->times);
    map_remove(&log->volumes, volume);
}

static void write_block(struct frame_log *log, struct frame_block *block,
                        const struct block_entries *entries)
{
    struct frame_file *file = log->file;
    log->count -= block->all.count;
    *block = (struct frame_block){block->index, block->slot, .least_grade = FRAME_FINAL};
    for (EACH_ENTRY(entry, *entries)) {
        const struct frame_group alone = frame_group_of(entry);
        frame_group_join(&block->all, &alone);
        block->least_grade = (uint8_t)least_of(block->least_grade, entry->grade);
        if (is_worse(entry, &block->worst))
            block->worst = *entry;
    }
    log->count += block->all.count;
    forget_volume(log, block);
    if (!file->file)
        file->file = os_temporary_file();
    check(file, file->file && os_write_at(file->file, (uint64_t)block->slot * sizeof *entries,
                                          entries, sizeof *entries));
}

static size_t first_block_from(const struct frame_log *log, uint64_t index)
{
    uint64_t position = 0;
    BISECT(position, log->blocks.count, log->blocks.items[middle].index < index);
    return (size_t)position;
}

static struct frame_block *open_block(struct frame_log *log, uint64_t index,
                                      struct block_entries *entries)
{
    struct frame_file *file = log->file;
    const size_t position = first_block_from(log, index);
    if (position < log->blocks.count && log->blocks.items[position].index == index) {
        read_block(log, &log->blocks.items[position], entries);
    } else {
        const struct frame_block block = {
            index, .slot = file->free_slots.count ? file->free_slots.items[--file->free_slots.count]
                                                  : file->slot_count++};
        ARRAY_INSERT(log->blocks, position, block);
        memset(entries, 0, sizeof *entries);
    }
    return &log->blocks.items[position];
}

void frame_log_store(struct frame_log *log, const struct frame_entry *entries, size_t count)
{
    for (const struct frame_entry *entry = entries; entry < entries + count;) {
        struct block_entries held;
        struct frame_block *block = open_block(log, entry->number / BLOCK_FRAMES, &held);
        for (; entry < entries + count && entry->number / BLOCK_FRAMES == block->index; entry++)
            if (entry->grade >= held.items[entry->number % BLOCK_FRAMES].grade)
                held.items[entry->number % BLOCK_FRAMES] = *entry;
        write_block(log, block, &held);
    }
}

static void drop_blocks(struct frame_log *log, int64_t before_ns)
{
    size_t kept = 0;
    for (ARRAY_EACH(block, log->blocks)) {
        if (block->all.count && block->all.end_ns >= before_ns) {
            log->blocks.items[kept++] = *block;
            continue;
        }
        log->count -= block->all.count;
        forget_volume(log, block);
        ARRAY_APPEND(log->file->free_slots, block->slot);
    }
    log->blocks.count = kept;
}

void frame_log_drop_below(struct frame_log *log, enum frame_grade grade)
{
    for (ARRAY_EACH(block, log->blocks)) {
        if (block->least_grade >= grade)
            continue;
        struct block_entries held;
        read_block(log, block, &held);
        for (size_t i = 0; i < BLOCK_FRAMES; i++)
            if (held.items[i].grade < grade)
                held.items[i] = (struct frame_entry){0};
        write_block(log, block, &held);
    }
    drop_blocks(log, INT64_MIN);
}

void frame_log_drop_before(struct frame_log *log, int64_t ns)
{
    if (log->blocks.count && log->blocks.items->all.end_ns < ns)
        drop_blocks(log, ns);
}

void frame_log_free(struct frame_log *log)
{
    for (MAP_EACH(frame_volume, volume, &log->volumes))
        distribution_free(&volume->times);
    map_clear(&log->volumes);
    free(log->blocks.items);
}

/* ---- Questions ---- */

int64_t frame_log_end_ns(const struct frame_log *log)
{
    return log->blocks.count ? log->blocks.items[log->blocks.count - 1].all.end_ns : INT64_MIN;
}

/* The blocks that may have frames in a range. */
struct block_span {
    size_t first, end;
};

static struct block_span blocks_in(const struct frame_log *log, struct time_range range)
{
    uint64_t first = 0;
    BISECT(first, log->blocks.count, log->blocks.items[middle].all.end_ns < range.from_ns);
    uint64_t end = first;
    BISECT(end, log->blocks.count, log->blocks.items[middle].all.start_ns < range.to_ns);
    return (struct block_span){(size_t)first, (size_t)end};
}

static bool lies_within(const struct frame_block *block, struct time_range range)
{
    return block->all.start_ns >= range.from_ns && block->all.end_ns < range.to_ns;
}

static bool reaches_into(const struct frame_entry *entry, struct time_range range)
{
    return time_range_has(range, entry->start_ns, entry->end_ns);
}

static uint64_t count_in(const struct frame_log *log, struct time_range range)
{
    const struct block_span span = blocks_in(log, range);
    uint64_t count = 0;
    for (size_t i = span.first; i < span.end; i++) {
        const struct frame_block *block = &log->blocks.items[i];
        if (lies_within(block, range)) {
            count += block->all.count;
            continue;
        }
        struct block_entries held;
        read_block(log, block, &held);
        for (EACH_ENTRY(entry, held))
            count += reaches_into(entry, range);
    }
    return count;
}

/* Adds the durations of the volume that begins at that position, if all of it is in the range.
 * Returns the position up to which it has added them. */
static size_t add_volume(struct frame_log *log, size_t position, struct frame_chart *chart)
{
    const struct frame_block *blocks = log->blocks.items;
    const uint64_t index = blocks[position].index / VOLUME_BLOCKS;
    if (position && blocks[position - 1].index / VOLUME_BLOCKS == index)
        return position;
    const size_t end = first_block_from(log, (index + 1) * VOLUME_BLOCKS);
    if (!lies_within(&blocks[position], chart->range) ||
        !lies_within(&blocks[end - 1], chart->range))
        return position;
    struct frame_volume *volume = allocated(map_get(&log->volumes, NULL, index, sizeof *volume));
    for (size_t i = volume->times.count ? end : position; i < end; i++) {
        struct block_entries held;
        read_block(log, &blocks[i], &held);
        for (EACH_ENTRY(entry, held))
            distribution_add(&volume->times, frame_entry_ns(entry));
    }
    distribution_add_all(&chart->times, &volume->times);
    return end;
}

struct frame_chart frame_log_chart(struct frame_log *log, int64_t origin_ns,
                                   struct time_range range, uint64_t columns)
{
    struct frame_chart chart = frame_chart_start(origin_ns, range, count_in(log, range), columns);
    const struct block_span span = blocks_in(log, range);
    for (size_t i = span.first, timed_end = 0; i < span.end; i++) {
        const struct frame_block *block = &log->blocks.items[i];
        if (i >= timed_end)
            timed_end = add_volume(log, i, &chart);
        if (i < timed_end && block->all.end_ns - block->all.start_ns < chart.column_ns) {
            frame_chart_add(&chart, &block->all);
            continue;
        }
        struct block_entries held;
        read_block(log, block, &held);
        for (EACH_ENTRY(entry, held)) {
            if (!reaches_into(entry, range))
                continue;
            const struct frame_group alone = frame_group_of(entry);
            frame_chart_add(&chart, &alone);
            if (i >= timed_end)
                distribution_add(&chart.times, frame_entry_ns(entry));
        }
    }
    return chart;
}

/* The first frame from that number on which ends after that time. */
static struct frame_entry first_from(struct frame_log *log, size_t position, uint64_t number,
                                     int64_t ns)
{
    for (; position < log->blocks.count; position++) {
        struct block_entries held;
        read_block(log, &log->blocks.items[position], &held);
        for (EACH_ENTRY(entry, held))
            if (entry->number >= number && entry->end_ns > ns)
                return *entry;
    }
    return (struct frame_entry){0};
}

struct frame_entry frame_log_from_number(struct frame_log *log, uint64_t number)
{
    return first_from(log, first_block_from(log, number / BLOCK_FRAMES), number, INT64_MIN);
}

struct frame_entry frame_log_from_time(struct frame_log *log, int64_t ns)
{
    return first_from(log, blocks_in(log, (struct time_range){ns, ns}).first, 0, ns);
}

struct frame_entry frame_log_last(struct frame_log *log)
{
    struct frame_entry last = {0};
    if (!log->blocks.count)
        return last;
    struct block_entries held;
    read_block(log, &log->blocks.items[log->blocks.count - 1], &held);
    for (EACH_ENTRY(entry, held))
        last = *entry;
    return last;
}

struct frame_entry frame_log_unjudged(struct frame_log *log, struct time_range range)
{
    const struct block_span span = blocks_in(log, range);
    for (size_t i = span.first; i < span.end; i++) {
        if (log->blocks.items[i].least_grade > FRAME_TIMED)
            continue;
        struct block_entries held;
        read_block(log, &log->blocks.items[i], &held);
        for (EACH_ENTRY(entry, held))
            if (entry->grade == FRAME_TIMED && reaches_into(entry, range))
                return *entry;
    }
    return (struct frame_entry){0};
}

struct frame_entry frame_log_hitch(struct frame_log *log, struct time_range range, bool wants_last)
{
    const struct block_span span = blocks_in(log, range);
    struct frame_entry found = {0};
    for (size_t i = span.first; i < span.end && !found.grade; i++) {
        const struct frame_block *block =
            &log->blocks.items[wants_last ? span.end - 1 - (i - span.first) : i];
        if (!block->all.hitch_count)
            continue;
        struct block_entries held;
        read_block(log, block, &held);
        for (EACH_ENTRY(entry, held))
            if (entry->is_hitch && entry->start_ns >= range.from_ns &&
                entry->start_ns < range.to_ns && (wants_last || !found.grade))
                found = *entry;
    }
    return found;
}

struct frame_entry frame_log_worst(struct frame_log *log, struct time_range range)
{
    const struct block_span span = blocks_in(log, range);
    struct frame_entry worst = {0};
    for (size_t i = span.first; i < span.end; i++) {
        const struct frame_block *block = &log->blocks.items[i];
        if (!is_worse(&block->worst, &worst))
            continue;
        if (lies_within(block, range)) {
            worst = block->worst;
            continue;
        }
        struct block_entries held;
        read_block(log, block, &held);
        for (EACH_ENTRY(entry, held))
            if (reaches_into(entry, range) && is_worse(entry, &worst))
                worst = *entry;
    }
    return worst;
}
