/* The rules for which of a stream's records a checkpoint keeps, and for how long. */
#include "cpu/flight/stream_checkpoint.h"

#include "cpu/flight/hitch.h"
#include "cpu/settings.h"
#include "format/codec.h"
#include "format/hash.h"

/* So that a program that never ends its zones, or its submits, still runs in fixed space. */
#define MAX_CURRENT 32768u
#define MAX_ZONE_BYTES 16384u
#define KEYED_LIST_COUNT 256u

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
    const bool is_unordered =
        type == RECORD_TRACK || type == RECORD_TASK_NAME || type == RECORD_COUNTER_STYLE;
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
    if (record.type == RECORD_NAME || record.type == RECORD_SITE || record.type == RECORD_PROCESS)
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
    const bool is_open = last != NULL;
    if (!last)
        last = record_list_find(list, RECORD_FRAME, frame.name);
    if (!last)
        last = record_list_find(list, RECORD_FRAME_END, frame.name);
    if (settings.hitch_ns && record.type == RECORD_FRAME)
        hitch_note_frame_mark(frame.name, record.ticks);
    else if (settings.hitch_ns && is_open)
        hitch_note_frame(last->ticks, record.ticks);
    const uint64_t ended = (last ? last->total : 0) + (is_open || record.type == RECORD_FRAME);
    record_list_remove(list, last);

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
    return replace(&stream->current, record_first_field(record.fields), &record);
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
    if (record.type == RECORD_QUEUE_RESULTS) {
        struct listed_record *pending =
            record_list_find(&stream->current, RECORD_QUEUE_SUBMIT, submit);
        if (pending && settings.hitch_ns)
            gpu_time_note_results(&stream->gpu_time, pending->ticks, record.ticks, record.fields);
        record_list_remove(&stream->current, pending);
    }
    return true;
}

bool stream_checkpoint_note(struct stream_checkpoint *stream, const struct record *record)
{
    if (record->type == RECORD_ZONE_BEGIN || record->type == RECORD_ZONE_END)
        return zone_edge_note(stream, record);
    struct record joined = *record;
    if (record->type == RECORD_PART || stream->fragments.size) {
        if (!bytes_append(&stream->fragments, record->fields.next, fields_left(&record->fields)))
            return false;
        if (record->type == RECORD_PART)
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

struct record_list *stream_checkpoint_list(struct stream_checkpoint *stream, size_t index)
{
    const size_t keyed_count = stream->keyed.size / sizeof(struct record_list);
    if (index == 0)
        return &stream->lasting;
    if (index <= keyed_count)
        return (struct record_list *)(void *)stream->keyed.data + index - 1;
    return index == keyed_count + 1 ? &stream->current : NULL;
}

void stream_checkpoint_free(struct stream_checkpoint *stream)
{
    for (size_t i = 0; stream_checkpoint_list(stream, i); i++)
        bytes_free(&stream_checkpoint_list(stream, i)->bytes);
    bytes_free(&stream->keyed);
    bytes_free(&stream->fragments);
    bytes_free(&stream->gpu_time.log_memory);
}
