/* Each task finds the first block in a stretch of the file, and follows the blocks to its end. */
#include "trace/file/check_ahead.h"

#include "os/command/workers.h"

enum { STRETCHES = 16, MOST_WORKERS = 7, LEAST_SIZE = 2 << 20 };

struct checked_stretch {
    struct os_task task;
    const struct block_file *file;
    uint64_t start, end; /* the task moves each on to the next block */
    bool is_whole;
};

static void check_stretch(struct os_task *task)
{
    struct checked_stretch *stretch = (struct checked_stretch *)task;
    struct error_log errors = {.is_cancelled = stretch->file->errors->is_cancelled};
    struct block_file file = {&errors, .parts = stretch->file->parts};
    struct block_cursor cursor = {.offset = stretch->start};
    struct block block;
    stretch->start = block_file_find(&file, &cursor, &block) ? block.offset : cursor.offset;
    cursor.offset = stretch->start;
    file.holes.count = 0;
    while (cursor.offset < stretch->end && block_file_find(&file, &cursor, &block))
        continue;
    stretch->end = cursor.offset;
    stretch->is_whole = !file.holes.count && !errors.failed;
    free(file.holes.items);
    free(file.window.items);
}

bool block_file_check_ahead(const struct block_file *file, size_t part)
{
    const uint64_t size = file->parts->all.items[part].size;
    struct os_workers *workers = size >= LEAST_SIZE ? os_workers_start(MOST_WORKERS) : NULL;
    if (!workers)
        return false;
    struct checked_stretch stretches[STRETCHES];
    for (uint64_t i = 0, start = part_first_offset(part); i < STRETCHES; i++) {
        const uint64_t end =
            part_offset(part) + (i + 1 < STRETCHES ? size / STRETCHES * (i + 1) : size);
        stretches[i] = (struct checked_stretch){{.run = check_stretch}, file, start, .end = end};
        os_workers_add(workers, &stretches[i].task);
        start = end;
    }
    uint64_t whole_end = part_first_offset(part);
    for (struct checked_stretch *stretch = stretches; stretch < stretches + STRETCHES; stretch++) {
        os_workers_await(workers, &stretch->task);
        if (!stretch->is_whole || stretch->start != whole_end)
            break;
        whole_end = stretch->end;
    }
    os_workers_stop(workers);
    return whole_end == part_offset(part) + size;
}
