/* Other cores compress the blocks of a large file. A failure to write goes to the writer's error
 * log. */
#include "trace/file/writing.h"

#include "format/block_builder.h"
#include "os/command/workers.h"
#include "trace/file/source.h"

#include <errno.h>

static void check_written(struct block_writer *writer, bool is_written)
{
    if (!is_written)
        error_log_fail(writer->errors, "cannot write the trace: %s", strerror(errno));
}

static void write_bytes(struct block_writer *writer, const void *bytes, size_t size)
{
    if (writer->write)
        writer->write(writer->context, bytes, size);
    else
        check_written(writer, fwrite(bytes, 1, size, writer->output) == size);
}

void block_writer_add_file_header(struct block_writer *writer)
{
    static const struct file_header header = FILE_HEADER_INIT;
    write_bytes(writer, &header, sizeof header);
}

static void write_block(struct block_writer *writer, const struct block *block)
{
    write_bytes(writer, &block->header, sizeof block->header);
    write_bytes(writer, block->payload, block->header.size);
}

void block_writer_add(struct block_writer *writer, struct block block)
{
    if (!writer->stays_plain)
        block_compress(&writer->compression, &block);
    write_block(writer, &block);
}

/* Below these sizes, a thread costs more than it saves. */
enum { SHARED_FILE_SIZE = 256 * 1024, SHARED_BLOCK_SIZE = 4096 };
enum { MOST_WORKERS = 3, TASK_COUNT = 8 };

/* A block on its way to the output. One that there is no memory to compress stays plain. */
struct compression_task {
    struct os_task task;
    struct block block; /* no payload: the task is free */
    ARRAY(uint8_t) payload;
    struct compression compression;
    struct error_log ignored;
};

static void task_run(struct os_task *task)
{
    struct compression_task *own = (struct compression_task *)task;
    own->compression.errors = &own->ignored;
    block_compress(&own->compression, &own->block);
}

static void task_write(struct block_writer *writer, struct os_workers *workers,
                       struct compression_task *task)
{
    os_workers_await(workers, &task->task);
    if (task->block.payload)
        write_block(writer, &task->block);
    task->block.payload = NULL;
}

static void add_all_shared(struct block_writer *writer, struct block_file *file,
                           struct os_workers *workers)
{
    struct compression_task tasks[TASK_COUNT] = {0};
    struct block_cursor cursor = {0};
    size_t count = 0;
    for (struct block block;
         block_file_next(file, &cursor, &block) && block_file_load(file, &block); count++) {
        struct compression_task *task = &tasks[count % TASK_COUNT];
        task_write(writer, workers, task);
        if (!check_memory(writer->errors, array_fit(&task->payload, block.header.size + 1)))
            break;
        task->task.run = task_run;
        task->block = block;
        task->block.payload = memcpy(task->payload.items, block.payload, block.header.size);
        if (block.header.size < SHARED_BLOCK_SIZE)
            task_run(&task->task);
        else
            os_workers_add(workers, &task->task);
    }
    for (size_t i = 0; i < TASK_COUNT; i++) {
        struct compression_task *task = &tasks[(count + i) % TASK_COUNT];
        task_write(writer, workers, task);
        compression_free(&task->compression);
        free(task->payload.items);
    }
}

void block_writer_add_all(struct block_writer *writer, struct block_file *file)
{
    struct os_workers *workers =
        !writer->stays_plain && trace_parts_size(file->parts) >= SHARED_FILE_SIZE
            ? os_workers_start(MOST_WORKERS)
            : NULL;
    if (workers) {
        add_all_shared(writer, file, workers);
        os_workers_stop(workers);
        return;
    }
    struct block_cursor cursor = {0};
    for (struct block block;
         block_file_next(file, &cursor, &block) && block_file_load(file, &block);)
        block_writer_add(writer, block);
}

int block_writer_add_built(void *writer, const void *bytes, size_t size)
{
    (void)size;
    struct block block = {.payload = (const uint8_t *)bytes + sizeof block.header};
    memcpy(&block.header, bytes, sizeof block.header);
    block_writer_add(writer, block);
    return 0;
}

/* Each note is one block, since all have the position 0. */
static void add_note(struct block_writer *writer, uint64_t source, uint64_t ticks, uint8_t type,
                     const uint8_t *fields, const uint8_t *end)
{
    const size_t size = (size_t)(end - fields),
                 room = BLOCK_BUFFER_SIZE(size + 2 * RECORD_MAX_HEAD_SIZE);
    struct block_builder builder = {.header = {.source = source, .stream = NOTES_STREAM},
                                    .buffer = {malloc(room), room},
                                    .write = block_writer_add_built,
                                    .context = writer};
    if (!check_memory(writer->errors, builder.buffer.bytes))
        return;
    block_builder_add_typed(&builder, type, ticks, fields, size);
    block_builder_finish(&builder);
    free(builder.buffer.bytes);
}

void block_writer_add_note(struct block_writer *writer, uint8_t type, const uint8_t *fields,
                           const uint8_t *end)
{
    add_note(writer, 0, 0, type, fields, end);
}

void block_writer_add_endings(struct block_writer *writer, const struct map *sources)
{
    uint8_t fields[stream_end_record_max_size];
    for (MAP_EACH(source, source, sources))
        if (source->live && !source->is_left_out)
            add_note(
                writer, source->id, source->last_ticks, RECORD_STREAM_END, fields,
                stream_end_record_put(fields, &(struct stream_end_record){source->last_ticks}));
}

void block_writer_add_damage(struct block_writer *writer, uint64_t count)
{
    uint8_t fields[damage_record_max_size];
    if (count)
        block_writer_add_note(writer, RECORD_DAMAGE, fields,
                              damage_record_put(fields, &(struct damage_record){count}));
}

bool block_writer_finish(struct block_writer *writer, struct trace_error *error)
{
    compression_free(&writer->compression);
    check_written(writer, writer->write || fflush(writer->output) == 0);
    *error = writer->errors->error;
    return !writer->errors->failed;
}
