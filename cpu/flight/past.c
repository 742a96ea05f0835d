/* Which records outlast their block. */
#include "cpu/flight/past.h"

#include "cpu/flight/hitch.h"
#include "cpu/settings.h"
#include "format/hash.h"

/* So that a program that never ends its zones, or its submits, still runs in fixed space. */
#define MAX_CURRENT 32768u
#define MAX_ZONE_BYTES 16384u
#define FACT_LIST_COUNT 256u

static bool keep(struct record_list *list, uint64_t type, uint64_t key, uint64_t ticks,
                 struct fields fields)
{
    return record_list_add(list, (uint32_t)type, key, ticks, fields.next, fields_left(&fields));
}

static bool keep_recent(struct record_list *list, uint64_t type, uint64_t key, uint64_t ticks,
                        struct fields fields)
{
    if (list->count == MAX_CURRENT)
        record_list_remove(list, record_list_next(list, NULL));
    return keep(list, type, key, ticks, fields);
}

static bool replace(struct record_list *list, uint64_t type, uint64_t key, uint64_t ticks,
                    struct fields fields)
{
    record_list_remove(list, record_list_find(list, (uint32_t)type, key));
    return keep_recent(list, type, key, ticks, fields);
}

static uint64_t first_field(struct fields fields)
{
    return get_uint(&fields);
}

/* A fiber's zones belong to no one stream, so they are not kept. */
bool past_note_zone_edge(struct past *past, uint64_t site, uint64_t ticks)
{
    struct record_list *stack = &past->current;
    if (past->in_fiber)
        return true;
    if (site && stack->count < MAX_CURRENT && !past->unkept_depth)
        return record_list_add(stack, RECORD_ZONE_BEGIN, site, ticks, NULL, 0);
    if (site || past->unkept_depth) {
        past->unkept_depth += site ? 1 : UINT64_MAX;
        return true;
    }
    for (bool found = false; !found && stack->count;) {
        found = record_list_last(stack)->type == RECORD_ZONE_BEGIN;
        record_list_remove(stack, record_list_last(stack));
    }
    return true;
}

static bool thread_note(struct past *past, uint64_t type, uint64_t ticks, struct fields fields)
{
    struct record_list *stack = &past->current;
    if (type == RECORD_FIBER) {
        if (past->in_fiber)
            record_list_remove(stack, record_list_last(stack));
        past->in_fiber = first_field(fields) != 0;
        return !past->in_fiber || keep(stack, type, 0, ticks, fields);
    }
    bool describes_zone = type == RECORD_ZONE_ARGUMENT || type == RECORD_ZONE_ATTRIBUTES;
    if (!describes_zone || past->in_fiber || past->unkept_depth || !stack->count ||
        stack->count >= MAX_CURRENT / 2)
        return true;
    /* A zone around the main loop may be annotated in every frame. */
    const uint64_t zone_bytes = record_list_last(stack)->note;
    if (zone_bytes >= MAX_ZONE_BYTES)
        return true;
    if (!keep(stack, type, 0, ticks, fields))
        return false;
    record_list_last(stack)->note =
        zone_bytes + sizeof(struct listed_record) + fields_left(&fields);
    return true;
}

/* These are never dropped; cpu/api/kept.c limits their number. They are spread over many lists to
 * be found quickly, but those of one `group` keep their order. */
static bool fact_note(struct past *past, uint64_t type, uint64_t group, uint64_t ticks,
                      struct fields fields)
{
    if (!past->facts.size &&
        !bytes_extend(&past->facts, FACT_LIST_COUNT * sizeof(struct record_list)))
        return false;
    struct record_list *list = past_fact_list(past, hash_word(type, group) % FACT_LIST_COUNT);
    const uint64_t key = first_field(fields);
    record_list_remove(list, record_list_find(list, (uint32_t)type, key));
    return keep(list, type, key, ticks, fields);
}

static bool definitions_note(struct past *past, uint64_t type, uint64_t ticks, struct fields fields)
{
    if (type == RECORD_NAME && settings.hitch_ns)
        hitch_note_name(fields);
    if (type == RECORD_NAME || type == RECORD_SITE || type == RECORD_PROCESS)
        return keep(&past->lasting, type, 0, ticks, fields);
    if (type == RECORD_TRACK || type == RECORD_TASK_NAME || type == RECORD_COUNTER_STYLE)
        return fact_note(past, type, first_field(fields), ticks, fields);
    if (type == RECORD_INFO || type == RECORD_CORE || type == RECORD_QUEUE_INFO)
        return fact_note(past, type, first_field(fields) >> 32, ticks, fields);
    if (type == RECORD_HOST_CLOCK)
        gpu_time_note_host_clock(ticks, fields);
    uint64_t key = type == RECORD_HOST_CLOCK ? past->clock_samples++ % 2 : first_field(fields);
    return replace(&past->current, type, key, ticks, fields);
}

/* Keeps a series' last record, with its frame's number added. Its `note` counts the ended frames.
 */
static bool frame_note(struct past *past, uint64_t type, uint64_t ticks, struct fields fields)
{
    const uint64_t name = get_uint(&fields);
    struct listed_record *last = record_list_find(&past->current, RECORD_FRAME_BEGIN, name);
    const bool is_open = last != NULL;
    if (!last)
        last = record_list_find(&past->current, RECORD_FRAME, name);
    if (!last)
        last = record_list_find(&past->current, RECORD_FRAME_END, name);
    if (settings.hitch_ns && type == RECORD_FRAME)
        hitch_note_frame_mark(name, ticks);
    else if (settings.hitch_ns && is_open)
        hitch_note_frame(last->ticks, ticks);
    const uint64_t ended = (last ? last->note : 0) + (is_open || type == RECORD_FRAME);
    record_list_remove(&past->current, last);

    uint8_t numbered[4 * VARINT_MAX];
    uint8_t *end = put_uint(put_uint(numbered, name), get_optional_uint(&fields)); /* its thread */
    end = put_uint(end, get_optional_uint(&fields));                               /* its queue */
    end = put_uint(end, ended + (type == RECORD_FRAME_BEGIN));
    if (!keep_recent(&past->current, type, name, ticks, (struct fields){numbered, end, false}))
        return false;
    record_list_last(&past->current)->note = ended;
    return true;
}

static bool shared_note(struct past *past, uint64_t type, uint64_t ticks, struct fields fields)
{
    if (type == RECORD_FRAME || type == RECORD_FRAME_BEGIN || type == RECORD_FRAME_END)
        return frame_note(past, type, ticks, fields);
    return replace(&past->current, type, first_field(fields), ticks, fields);
}

/* Submits stay until their results come, so that a long hang still shows what never finished.
 * Flushes do not: the reader infers those of pending submits from their marks. */
static bool queue_note(struct past *past, uint64_t type, uint64_t ticks, struct fields fields)
{
    const uint64_t submit = first_field(fields);
    if (settings.hitch_ns && !gpu_time_note(&past->gpu_time, type, ticks, fields))
        return false;
    if (type == RECORD_QUEUE_UNWRITTEN)
        return replace(&past->current, type, 0, ticks, fields);
    if (type == RECORD_QUEUE)
        return replace(&past->lasting, type, 0, ticks, fields);
    if (type == RECORD_QUEUE_CLOCK)
        return replace(&past->current, type, past->clock_samples++ % 2, ticks, fields);
    if (type == RECORD_QUEUE_SUBMIT)
        return !submit || keep_recent(&past->current, type, submit, ticks, fields);
    if (type == RECORD_QUEUE_RESULTS) {
        struct listed_record *pending =
            record_list_find(&past->current, RECORD_QUEUE_SUBMIT, submit);
        if (pending && settings.hitch_ns)
            gpu_time_note_results(&past->gpu_time, pending->ticks, ticks, fields);
        record_list_remove(&past->current, pending);
    }
    return true;
}

bool past_note(struct past *past, uint64_t type, uint64_t ticks, struct fields fields)
{
    switch (past->next.kind) {
    case STREAM_DEFINITIONS:
        return definitions_note(past, type, ticks, fields);
    case STREAM_THREAD:
        return thread_note(past, type, ticks, fields);
    case STREAM_SHARED:
        return shared_note(past, type, ticks, fields);
    default:
        return queue_note(past, type, ticks, fields);
    }
}
