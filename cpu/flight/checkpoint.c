/* Following the blocks, and writing every stream's past as blocks again. */
#include "cpu/flight/checkpoint.h"

#include "cpu/flight/past.h"
#include "cpu/writer/block_maker.h"

/* The streams that have not ended. The definitions are written first, so they come first. */
static struct bytes pasts;

/* Each stream is cut at a time of its own. What another began before this may have lost its end. */
static uint64_t last_paired_ticks;

static struct past *pasts_begin(void)
{
    return (void *)pasts.data;
}

static size_t past_count(void)
{
    return pasts.size / sizeof(struct past);
}

static struct past *past_of(uint32_t stream)
{
    for (size_t i = 0; i < past_count(); i++) {
        if (pasts_begin()[i].next.stream == stream)
            return &pasts_begin()[i];
    }
    struct past *past = bytes_extend(&pasts, sizeof *past);
    if (past)
        memset(past, 0, sizeof *past);
    return past;
}

static void past_free(struct past *past)
{
    bytes_free(&past->parts);
    bytes_free(&past->gpu_time.log_memory);
    bytes_free(&past->lasting.bytes);
    bytes_free(&past->current.bytes);
    for (size_t i = 0; i < past_fact_list_count(past); i++)
        bytes_free(&past_fact_list(past, i)->bytes);
    bytes_free(&past->facts);
}

/* The name of a thread that has ended is in the files that hold its events, and needed no more. */
static void past_end(struct past *past)
{
    struct record_list *definitions = &pasts_begin()->current;
    if (past->next.kind == STREAM_THREAD)
        record_list_remove(definitions,
                           record_list_find(definitions, RECORD_THREAD_NAME, past->next.tid));
    past_free(past);
    *past = pasts_begin()[past_count() - 1];
    pasts.size -= sizeof *past;
}

static bool record_note(struct past *past, uint64_t type, uint64_t ticks, struct fields fields)
{
    if (type != RECORD_PART && !past->parts.size)
        return past_note(past, type, ticks, fields);
    void *room = bytes_extend(&past->parts, fields_left(&fields));
    if (!room)
        return false;
    memcpy(room, fields.next, fields_left(&fields));
    if (type == RECORD_PART)
        return true;
    const struct fields joined = {past->parts.data, past->parts.data + past->parts.size, false};
    past->parts.size = 0;
    return past_note(past, type, ticks, joined);
}

bool checkpoint_note(const void *block)
{
    struct block_header header;
    memcpy(&header, block, sizeof header);
    struct past *past = past_of(header.stream);
    if (!past)
        return false;
    past->next = header;
    past->next.position += header.span;

    const uint8_t *payload = (const uint8_t *)block + sizeof header;
    struct fields in = {payload, payload + header.size, false};
    uint64_t ticks = 0;
    bool whole = true;
    for (struct record record = {0}; whole && get_record(&in, &ticks, &record);) {
        if (record.type == RECORD_STREAM_END) {
            past_end(past);
            break;
        }
        if (record.ticks > past->last_ticks)
            past->last_ticks = record.ticks;
        if ((past->in_fiber || is_paired_across_threads(record.type)) &&
            record.ticks > last_paired_ticks)
            last_paired_ticks = record.ticks;
        if (record.type == RECORD_ZONE_BEGIN || record.type == RECORD_ZONE_END)
            whole = past_note_zone_edge(past, record.type == RECORD_ZONE_BEGIN ? record.site : 0,
                                        record.ticks);
        else
            whole = record_note(past, record.type, record.ticks, record.fields);
    }
    return whole;
}

static void record_list_write(const struct record_list *list, struct block_maker *maker)
{
    for (const struct listed_record *each = record_list_next(list, NULL); each;
         each = record_list_next(list, each)) {
        if (each->type == RECORD_ZONE_BEGIN)
            block_add_zone_begin(maker, (uint32_t)each->key, each->ticks);
        else
            block_add(maker, each->type, each->ticks, each->fields, each->size);
    }
}

static int past_write(const struct past *past, struct block_maker *maker, uint64_t ticks)
{
    uint8_t fields[sizeof last_paired_ticks];
    put_fixed(fields, last_paired_ticks);
    /* A thread's next block may go back that far, and readers merge the threads by time. */
    if (past->next.kind == STREAM_THREAD)
        ticks = past->last_ticks;
    block_add(maker, RECORD_STREAM_START, ticks, fields,
              past->next.kind == STREAM_DEFINITIONS ? sizeof fields : 0);
    record_list_write(&past->lasting, maker);
    for (size_t i = 0; i < past_fact_list_count(past); i++)
        record_list_write(past_fact_list(past, i), maker);
    record_list_write(&past->current, maker);
    if (past->parts.size)
        block_add(maker, RECORD_PART, ticks, past->parts.data, past->parts.size);
    return block_finish(maker);
}

int checkpoint_write(struct os_file *file, uint64_t ticks)
{
    static const struct file_header header = FILE_HEADER_INIT;
    static struct block_maker maker;
    int error = os_file_append(file, &header, sizeof header);
    for (size_t i = 0; !error && i < past_count(); i++) {
        const struct past *past = &pasts_begin()[i];
        /* The blocks are counted first, so that the last one ends where the stream goes on. */
        maker = (struct block_maker){.write = NULL};
        past_write(past, &maker, ticks);
        uint64_t block_count = maker.header.position;
        maker = (struct block_maker){
            .write = block_write_to_file, .context = file, .header = past->next};
        maker.header.position -= block_count;
        error = past_write(past, &maker, ticks);
    }
    return error;
}

void checkpoint_clear(void)
{
    for (size_t i = 0; i < past_count(); i++)
        past_free(&pasts_begin()[i]);
    bytes_free(&pasts);
    last_paired_ticks = 0;
}

void checkpoint_abandon(void)
{
    pasts = (struct bytes){NULL, 0, 0};
    last_paired_ticks = 0;
}
