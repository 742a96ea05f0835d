/* Which of each stream's records the checkpoint keeps, and writing them as blocks again. */
#include "cpu/flight/checkpoint.h"

#include "cpu/flight/files.h"
#include "cpu/flight/hitch.h"
#include "cpu/flight/record_list.h"
#include "cpu/settings.h"
#include "format/block_builder.h"
#include "format/codec.h"
#include "format/file.h"
#include "format/hash.h"
#include "format/results_run.h"
#include "format/walk.h"

/* One stream's share of the checkpoint. Starts as zero. */
struct stream_checkpoint {
    struct block_header next;   /* of the stream's next block */
    struct bytes fragments;     /* of a record that has not ended yet */
    struct record_list lasting; /* never replaced */
    struct record_list current; /* replaced by key; for a thread, its own stack of zones */
    struct bytes keyed;         /* record_lists of TRAIT_KEYED definitions, by hash */

    uint64_t last_ticks;
    bool in_fiber;
    uint64_t unkept_depth; /* open zones past the limit */
    uint64_t clock_samples;
    struct flight_gpu_time gpu_time; /* of a queue */
};

/* The streams that have not ended. The definitions are written first, so they come first. */
static struct bytes streams;

/* Of the last record that may pair with one of another thread. Each stream is cut at a time of its
 * own, so what began before this may have lost its end. */
static uint64_t last_paired_ticks;

static uint64_t last_frame_ticks;

/* So that a program that never ends its zones, or its submits, still runs in fixed space. */
#define MAX_CURRENT 32768u
#define MAX_ZONE_BYTES 16384u
#define KEYED_LIST_COUNT 256u

/* The lists of kept records, in the order in which they are written. NULL after the last. */
static struct record_list *stream_checkpoint_list(struct stream_checkpoint *stream, size_t index)
{
    const size_t keyed_count = stream->keyed.size / sizeof(struct record_list);
    if (index == 0)
        return &stream->lasting;
    if (index <= keyed_count)
        return (struct record_list *)(void *)stream->keyed.data + index - 1;
    return index == keyed_count + 1 ? &stream->current : NULL;
}

static bool keep(struct record_list *list, uint64_t key, const struct record *record)
{
    return record_list_add(list, record->type, key, record->ticks, record->fields.next,
                           fields_left(&record->fields));
}

static bool keep_recent(struct record_list *list, uint64_t key, const struct record *record)
{
    if (list->count == MAX_CURRENT)
        record_list_remove(list, record_list_next(list, NULL));
    return keep(list, key, record);
}

static bool replace(struct record_list *list, uint64_t key, const struct record *record)
{
    record_list_remove(list, record_list_find(list, record->type, key));
    return keep_recent(list, key, record);
}

/* A fiber's zones belong to no one stream, so they are not kept. */
static bool zone_edge_note(struct stream_checkpoint *stream, const struct record *record)
{
    struct record_list *stack = &stream->current;
    const bool begins = record->type == RECORD_ZONE_BEGIN;
    if (stream->in_fiber)
        return true;
    if (begins && stack->count < MAX_CURRENT && !stream->unkept_depth)
        return record_list_add(stack, RECORD_ZONE_BEGIN, record->site, record->ticks, NULL, 0);
    if (begins || stream->unkept_depth) {
        stream->unkept_depth += begins ? 1 : UINT64_MAX;
        return true;
    }
    for (bool found = false; !found && stack->count;) {
        found = record_list_last(stack)->type == RECORD_ZONE_BEGIN;
        record_list_remove(stack, record_list_last(stack));
    }
    return true;
}

static bool thread_note(struct stream_checkpoint *stream, struct record record)
{
    struct record_list *stack = &stream->current;
    if (record.type == RECORD_FIBER) {
        if (stream->in_fiber)
            record_list_remove(stack, record_list_last(stack));
        stream->in_fiber = record_first_field(record.fields) != 0;
        return !stream->in_fiber || keep(stack, 0, &record);
    }
    bool describes_zone =
        record.type == RECORD_ZONE_ARGUMENT || record.type == RECORD_ZONE_ATTRIBUTES;
    if (!describes_zone || stream->in_fiber || stream->unkept_depth || !stack->count ||
        stack->count >= MAX_CURRENT / 2)
        return true;
    /* A zone around the main loop may be annotated in every frame. `total` counts its bytes. */
    const uint64_t zone_bytes = record_list_last(stack)->total;
    if (zone_bytes >= MAX_ZONE_BYTES)
        return true;
    if (!keep(stack, 0, &record))
        return false;
    record_list_last(stack)->total =
        zone_bytes + sizeof(struct listed_record) + fields_left(&record.fields);
    return true;
}

/* Keyed definitions are never dropped, since the recorder limits their number. They are spread over
 * many lists to be found quickly. Where their order matters, keys with the same upper half share a
 * list. */
static bool keyed_note(struct stream_checkpoint *stream, uint64_t key, const struct record *record)
{
    if (!stream->keyed.size &&
        !bytes_extend(&stream->keyed, KEYED_LIST_COUNT * sizeof(struct record_list)))
        return false;
    const uint32_t type = record->type;
    const bool is_unordered = type == RECORD_TRACK || type == RECORD_TASK_NAME ||
                              type == RECORD_COUNTER_STYLE || type == RECORD_SHADER ||
                              type == RECORD_PAUSE;
    struct record_list *list = stream_checkpoint_list(
        stream, 1 + hash_word(type, is_unordered ? key : key >> 32) % KEYED_LIST_COUNT);
    record_list_remove(list, record_list_find(list, type, key));
    return keep(list, key, record);
}

static bool definitions_note(struct stream_checkpoint *stream, struct record record)
{
    const uint64_t key = record_first_field(record.fields);
    if (record.type == RECORD_NAME && settings.hitch_ns)
        hitch_note_name(record.fields);
    if (record_has_trait(record.type, TRAIT_LASTING) || record.type == RECORD_PROCESS)
        return keep(&stream->lasting, 0, &record);
    if (record.type == RECORD_HOST_CLOCK) {
        gpu_time_note_host_clock(record.ticks, record.fields);
        return replace(&stream->current, stream->clock_samples++ % 2, &record);
    }
    /* A thread's name is dropped when the thread ends. */
    if (record_has_trait(record.type, TRAIT_KEYED) && record.type != RECORD_THREAD_NAME)
        return keyed_note(stream, key, &record);
    return replace(&stream->current, key, &record);
}

/* Keeps a series' last record, with its frame's number added. `total` counts the ended frames. */
static bool frame_note(struct record_list *list, struct record record)
{
    struct frame_record frame;
    frame_record_get(&record.fields, &frame);
    struct listed_record *last = record_list_find(list, RECORD_FRAME_BEGIN, frame.name);
    const bool is_open = last != NULL, follows_pause = frame.number != 0;
    if (!last)
        last = record_list_find(list, RECORD_FRAME, frame.name);
    if (!last)
        last = record_list_find(list, RECORD_FRAME_END, frame.name);
    if (settings.hitch_ns && record.type == RECORD_FRAME)
        hitch_note_frame_mark(frame.name, record.ticks, follows_pause);
    else if (settings.hitch_ns && is_open && !follows_pause)
        hitch_note_frame(last->ticks, record.ticks);
    const uint64_t ended =
        follows_pause ? frame.number - (record.type == RECORD_FRAME_BEGIN)
                      : (last ? last->total : 0) + (is_open || record.type == RECORD_FRAME);
    record_list_remove(list, last);
    last_frame_ticks = record.ticks;

    uint8_t numbered[frame_record_max_size];
    frame.number = ended + (record.type == RECORD_FRAME_BEGIN);
    record.fields = (struct fields){numbered, frame_record_put(numbered, &frame), false};
    if (!keep_recent(list, frame.name, &record))
        return false;
    record_list_last(list)->total = ended;
    return true;
}

static bool shared_note(struct stream_checkpoint *stream, struct record record)
{
    if (record.type == RECORD_FRAME || record.type == RECORD_FRAME_BEGIN ||
        record.type == RECORD_FRAME_END)
        return frame_note(&stream->current, record);
    if (record.type == RECORD_DISPLAY)
        return true;
    return replace(&stream->current, record_first_field(record.fields), &record);
}

static void results_note(struct stream_checkpoint *stream, const struct record *record)
{
    struct listed_record *pending =
        record_list_find(&stream->current, RECORD_QUEUE_SUBMIT, record_first_field(record->fields));
    if (pending && settings.hitch_ns)
        gpu_time_note_results(&stream->gpu_time, pending->ticks, record->ticks, record->fields);
    record_list_remove(&stream->current, pending);
}

/* Submits stay until their results come, so that a long hang still shows what never finished.
 * Flushes do not: the reader infers those of pending submits from their marks. */
static bool queue_note(struct stream_checkpoint *stream, struct record record)
{
    const uint64_t submit = record_first_field(record.fields);
    if (settings.hitch_ns &&
        !gpu_time_note(&stream->gpu_time, record.type, record.ticks, record.fields))
        return false;
    if (record.type == RECORD_QUEUE_UNWRITTEN)
        return replace(&stream->current, 0, &record);
    if (record.type == RECORD_QUEUE)
        return replace(&stream->lasting, 0, &record);
    if (record.type == RECORD_QUEUE_CLOCK)
        return replace(&stream->current, stream->clock_samples++ % 2, &record);
    if (record.type == RECORD_QUEUE_SUBMIT)
        return !submit || keep_recent(&stream->current, submit, &record);
    if (record.type == RECORD_QUEUE_RESULTS)
        results_note(stream, &record);
    if (record.type == RECORD_QUEUE_RESULTS_RUN) {
        struct results_run run;
        for (results_run_open(&run, &record); results_run_next(&run, &record);)
            results_note(stream, &record);
    }
    return true;
}

/* Takes the stream's next record. False if out of memory. */
static bool stream_checkpoint_note(struct stream_checkpoint *stream, const struct record *record)
{
    if (record->type == RECORD_ZONE_BEGIN || record->type == RECORD_ZONE_END)
        return zone_edge_note(stream, record);
    struct record joined = *record;
    if (record->type == RECORD_FRAGMENT || stream->fragments.size) {
        if (!bytes_append(&stream->fragments, record->fields.next, fields_left(&record->fields)))
            return false;
        if (record->type == RECORD_FRAGMENT)
            return true;
        joined.fields = fields_of(stream->fragments.data, stream->fragments.size);
        stream->fragments.size = 0;
    }
    switch (stream->next.kind) {
    case STREAM_DEFINITIONS:
        return definitions_note(stream, joined);
    case STREAM_THREAD:
        return thread_note(stream, joined);
    case STREAM_SHARED:
        return shared_note(stream, joined);
    default:
        return queue_note(stream, joined);
    }
}

static void stream_checkpoint_free(struct stream_checkpoint *stream)
{
    for (size_t i = 0; stream_checkpoint_list(stream, i); i++)
        bytes_free(&stream_checkpoint_list(stream, i)->bytes);
    bytes_free(&stream->keyed);
    bytes_free(&stream->fragments);
    bytes_free(&stream->gpu_time.log_memory);
}

/* NULL after the last. */
static struct stream_checkpoint *stream_at(size_t index)
{
    struct stream_checkpoint *all = (void *)streams.data;
    return index < streams.size / sizeof *all ? &all[index] : NULL;
}

static struct stream_checkpoint *stream_find_or_add(uint32_t id)
{
    struct stream_checkpoint *stream;
    for (size_t i = 0; (stream = stream_at(i)); i++) {
        if (stream->next.stream == id)
            return stream;
    }
    stream = bytes_extend(&streams, sizeof *stream);
    return stream ? memset(stream, 0, sizeof *stream) : NULL;
}

/* The name of a thread that has ended is in the files that hold its events, and needed no more. */
static void stream_remove(struct stream_checkpoint *stream)
{
    struct record_list *definitions = &stream_at(0)->current;
    if (stream->next.kind == STREAM_THREAD)
        record_list_remove(definitions,
                           record_list_find(definitions, RECORD_THREAD_NAME, stream->next.tid));
    stream_checkpoint_free(stream);
    streams.size -= sizeof *stream;
    memmove(stream, streams.data + streams.size, sizeof *stream);
}

bool checkpoint_note(const void *block)
{
    struct block_header header;
    memcpy(&header, block, sizeof header);
    struct stream_checkpoint *stream = stream_find_or_add(header.stream);
    if (!stream)
        return false;
    stream->next = (struct block_header){.source = header.source,
                                         .position = header.position + header.span,
                                         .stream = header.stream,
                                         .tid = header.tid,
                                         .kind = header.kind};

    struct fields in = block_contents(&header, (const uint8_t *)block + sizeof header);
    uint64_t ticks = 0;
    for (struct record record = {0}; get_record(&in, &ticks, &record);) {
        if (record.type == RECORD_STREAM_END) {
            stream_remove(stream);
            break;
        }
        if (record.ticks > stream->last_ticks)
            stream->last_ticks = record.ticks;
        if ((stream->in_fiber || record_has_trait(record.type, TRAIT_PAIRED)) &&
            record.ticks > last_paired_ticks)
            last_paired_ticks = record.ticks;
        if (!stream_checkpoint_note(stream, &record))
            return false;
    }
    return true;
}

static void record_list_write(const struct record_list *list, struct block_builder *builder)
{
    for (const struct listed_record *each = record_list_next(list, NULL); each;
         each = record_list_next(list, each)) {
        if (each->type == RECORD_ZONE_BEGIN)
            block_builder_add(builder, &(struct record){RECORD_ZONE_BEGIN, each->ticks,
                                                        .site = (uint32_t)each->key});
        else
            block_builder_add_typed(builder, each->type, each->ticks, each->fields, each->size);
    }
}

static int stream_restate(struct stream_checkpoint *stream, struct block_builder *builder,
                          uint64_t ticks)
{
    /* A thread's next block may go back that far, and readers merge the threads by time. */
    if (stream->next.kind == STREAM_THREAD)
        ticks = stream->last_ticks;
    FIELDS_ENCODE(start, stream_start_record,
                  .unpaired_ticks =
                      stream->next.kind == STREAM_DEFINITIONS ? last_paired_ticks : 0);
    block_builder_add_typed(builder, RECORD_STREAM_START, ticks, start.bytes, start.size);
    for (size_t i = 0; stream_checkpoint_list(stream, i); i++)
        record_list_write(stream_checkpoint_list(stream, i), builder);
    if (stream->fragments.size)
        block_builder_add_typed(builder, RECORD_FRAGMENT, ticks, stream->fragments.data,
                                stream->fragments.size);
    block_builder_finish(builder);
    return builder->error;
}

int checkpoint_write(struct os_file *file, uint64_t ticks)
{
    static const struct file_header header = FILE_HEADER_INIT;
    static uint8_t bytes[BLOCK_BUFFER_SIZE((size_t)16 * 1024)];
    static struct block_builder builder;
    int error = os_file_append(file, &header, sizeof header);
    for (size_t i = 0; !error && stream_at(i); i++) {
        struct stream_checkpoint *stream = stream_at(i);
        /* The blocks are counted first, so that the last one ends where the stream goes on. */
        builder = (struct block_builder){.buffer = {bytes, sizeof bytes}};
        stream_restate(stream, &builder, ticks);
        uint64_t block_count = builder.header.position;
        builder = (struct block_builder){.header = stream->next,
                                         .buffer = {bytes, sizeof bytes},
                                         .write = file_append_block,
                                         .context = file};
        builder.header.position -= block_count;
        error = stream_restate(stream, &builder, ticks);
    }
    return error;
}

uint64_t checkpoint_last_frame_ticks(void)
{
    return last_frame_ticks;
}

void checkpoint_clear(void)
{
    for (size_t i = 0; stream_at(i); i++)
        stream_checkpoint_free(stream_at(i));
    bytes_free(&streams);
    checkpoint_abandon();
}

void checkpoint_abandon(void)
{
    streams = (struct bytes){NULL, 0, 0};
    last_paired_ticks = last_frame_ticks = 0;
}
