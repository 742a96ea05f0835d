/* Packs the chosen records into new blocks. */
#include "cli/cut/slicer.h"

enum { BLOCK_TARGET = 32 * 1024 };

/* Readers skip the marks of a scope that they do not know, but still give them their stamps. */
#define UNKNOWN_SCOPE 0xff

static void flush(struct slicer *slicer, struct cut *cut)
{
    if (!cut->block.count)
        return;
    const struct stream *stream = cut->stream;
    struct block_header header = {.magic = BLOCK_MAGIC,
                                  .size = (uint32_t)cut->block.count,
                                  .source = stream->source->id,
                                  .position = cut->position,
                                  .span = slicer->block_span,
                                  .stream = (uint32_t)(stream->entry.number >> 8),
                                  .tid = stream->tid,
                                  .kind = stream->kind};
    header.checksum = block_checksum(&header, cut->block.items);
    block_writer_add(&slicer->writer, (struct block){header, .payload = cut->block.items});
    cut->position += header.span;
    cut->block.count = 0;
    cut->ticks = 0;
}

static void pack(struct slicer *slicer, struct cut *cut, const struct record *record)
{
    bool is_typed = !is_zone_edge(record);
    size_t size = is_typed ? fields_left(&record->fields) : 0;
    if (!array_reserve(&cut->block, size + 5 * VARINT_MAX))
        out_of_memory();
    uint8_t *out = cut->block.items + cut->block.count;
    uint64_t step = record->ticks - cut->ticks;
    if (record->ticks < cut->ticks || step > UINT64_MAX >> 2) {
        out = put_time(out, record->ticks);
        step = 0;
    }
    cut->ticks = record->ticks;
    if (is_typed)
        out = put_uint(put_uint(put_uint(out, step << 2), record->type), size);
    else if (record->type == RECORD_ZONE_BEGIN)
        out = put_uint(put_uint(out, step << 2 | HEAD_BEGIN), record->site);
    else
        out = put_uint(out, step << 1 | HEAD_END);
    if (size)
        out = mempcpy(out, record->fields.next, size);
    cut->block.count = (size_t)(out - cut->block.items);
    if (cut->block.count >= BLOCK_TARGET)
        flush(slicer, cut);
}

static struct record typed(uint32_t type, uint64_t ticks, const uint8_t *fields, const uint8_t *end)
{
    return (struct record){.type = type, .ticks = ticks, .fields = {fields, end, false}};
}

static void put_placeholder(struct slicer *slicer, struct cut *cut, uint64_t ticks)
{
    const struct record record = typed(RECORD_CUT, ticks, NULL, NULL);
    pack(slicer, cut, &record);
}

/* Whether placeholders keep the times of its first and last records, which are those of its thread
 * and its process. One in an observer's stream would make it a thread's own. */
static bool keeps_its_ends(const struct slicer *slicer, const struct stream *stream)
{
    return stream->has_own_events && is_of_chosen_process(slicer, stream->source);
}

static void start_stream(struct slicer *slicer, struct cut *cut)
{
    const struct stream *stream = cut->stream;
    if (cut->is_started)
        return;
    cut->is_started = true;
    if (stream->first_position) {
        cut->position = 1;
        const struct record record = typed(RECORD_STREAM_START, stream->first_ticks, NULL, NULL);
        pack(slicer, cut, &record);
    } else if (keeps_its_ends(slicer, stream)) {
        put_placeholder(slicer, cut, stream->first_ticks);
    }
}

static void put(struct slicer *slicer, struct cut *cut, struct record record)
{
    start_stream(slicer, cut);
    while (!is_zone_edge(&record) && fields_left(&record.fields) > BLOCK_MAX_PAYLOAD / 2) {
        struct record part = {RECORD_PART, record.ticks,
                              .fields = get_bytes(&record.fields, BLOCK_MAX_PAYLOAD / 2)};
        pack(slicer, cut, &part);
    }
    pack(slicer, cut, &record);
}

static void leave_fiber(struct slicer *slicer, struct cut *cut, uint64_t ticks)
{
    static const uint8_t no_fiber[3];
    put(slicer, cut, typed(RECORD_FIBER, ticks, no_fiber, no_fiber + sizeof no_fiber));
}

static void enter_fiber(struct slicer *slicer, struct cut *cut)
{
    if (!cut->entering.count)
        return;
    const uint8_t *fields = cut->entering.items;
    put(slicer, cut,
        typed(RECORD_FIBER, cut->entering_ticks, fields, fields + cut->entering.count));
    cut->entering.count = 0;
    cut->is_in_fiber = true;
}

/* A run that is not chosen is written after all if a chosen record lies in it. */
static void write_fiber(struct slicer *slicer, const struct item *item)
{
    struct cut *cut = item->cut;
    struct fields in = item->record.fields;
    bool is_wanted = is_chosen(slicer, item->number);
    if (cut->is_in_fiber && !is_wanted)
        leave_fiber(slicer, cut, item->record.ticks);
    cut->is_in_fiber = false;
    cut->entering.count = 0;
    cut->entering_ticks = item->record.ticks;
    if (get_uint(&in))
        for (const uint8_t *byte = item->record.fields.next; byte < in.end; byte++)
            ARRAY_APPEND(cut->entering, *byte);
    if (is_wanted)
        enter_fiber(slicer, cut);
}

static void write_submit(struct slicer *slicer, const struct item *item)
{
    const struct fields *fields = &item->record.fields;
    size_t size = fields_left(fields);
    uint8_t *copy = memcpy(allocated(malloc(size)), fields->next, size);
    bool is_wanted = is_chosen(slicer, item->number);
    struct fields marks = item->submit->marks;
    for (uint64_t number = item->number + 1; fields_left(&marks); number++) {
        if (is_chosen(slicer, number))
            is_wanted = true;
        else
            copy[marks.next - fields->next + 1] = UNKNOWN_SCOPE;
        mark_get(&marks, &(struct gpu_mark){0});
    }
    if (is_wanted)
        put(slicer, item->cut, typed(RECORD_QUEUE_SUBMIT, item->record.ticks, copy, copy + size));
    if (is_wanted && (item->submit->counts.stamps || item->submit->counts.values))
        slicer_get(slicer, &slicer->awaited, item->cut, item->submit->id, sizeof(struct map_entry));
    free(copy);
}

static void write_about_submit(struct slicer *slicer, const struct item *item)
{
    struct fields in = item->record.fields;
    struct map_entry *submit = map_find(&slicer->awaited, item->cut, get_uint(&in));
    if (submit)
        put(slicer, item->cut, item->record);
    if (submit && item->record.type == RECORD_QUEUE_RESULTS)
        map_remove(&slicer->awaited, submit);
}

void write_item(struct slicer *slicer, const struct item *item)
{
    struct cut *cut = item->cut;
    uint32_t type = item->record.type;
    if (keeps_its_ends(slicer, cut->stream))
        start_stream(slicer, cut);
    if (item->number == cut->first_own) /* this announces the thread, and is no event */
        leave_fiber(slicer, cut, item->record.ticks);
    if (item->submit) {
        write_submit(slicer, item);
    } else if (type == RECORD_QUEUE_RESULTS || type == RECORD_QUEUE_DEPENDENCY ||
               type == RECORD_QUEUE_ARGUMENT) {
        write_about_submit(slicer, item);
    } else if (type == RECORD_FIBER) {
        write_fiber(slicer, item);
    } else if (type == RECORD_STREAM_END) {
        if (cut->is_started)
            put(slicer, cut, item->record);
    } else if (type != RECORD_STREAM_START && is_chosen(slicer, item->number)) {
        enter_fiber(slicer, cut);
        put(slicer, cut, item->record);
    }
}

/* A gap shows only with a block after it. */
void write_gap(struct slicer *slicer, struct cut *cut)
{
    if (cut->is_started || keeps_its_ends(slicer, cut->stream)) {
        start_stream(slicer, cut);
        flush(slicer, cut);
        cut->position++;
        put_placeholder(slicer, cut, cut->stream->first_ticks);
    }
    cut->is_in_fiber = false;
    cut->entering.count = 0;
}

void write_rest(struct slicer *slicer, struct cut *cut)
{
    if (keeps_its_ends(slicer, cut->stream) && !cut->stream->ended)
        put_placeholder(slicer, cut, cut->stream->last_ticks);
    flush(slicer, cut);
    free(cut->block.items);
    free(cut->entering.items);
}
