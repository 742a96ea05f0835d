/* Encodes records and blocks by itself, so that it shares no fault with the recorder. */
#include "tests/trace/builder_state.h"

#include <sys/random.h>

#define BLOCK_SIZE ((size_t)32 * 1024)

struct builder *builder_create(const char *path)
{
    static const struct file_header header = FILE_HEADER_INIT;
    struct builder *builder = allocate(sizeof *builder);
    builder->file = fopen(path, "wbe");
    require(builder->file && fwrite(&header, sizeof header, 1, builder->file), "cannot create");
    return builder;
}

void builder_drop(struct builder_stream *stream)
{
    stream->header.position += stream->payload.count;
    stream->payload.count = 0;
    stream->ticks = 0;
}

static void write_block(struct builder_stream *stream)
{
    struct block_header header = stream->header;
    FILE *file = stream->source->builder->file;
    if (stream->payload.count == 0)
        return;
    header.size = header.span = (uint32_t)stream->payload.count;
    header.checksum = block_checksum(&header, stream->payload.items);
    require(fwrite(&header, sizeof header, 1, file) &&
                fwrite(stream->payload.items, header.size, 1, file) && fflush(file) == 0,
            "cannot write");
    builder_drop(stream);
}

size_t builder_flush(struct builder_stream *stream)
{
    write_block(stream->source->definitions);
    write_block(stream);
    return (size_t)ftell(stream->source->builder->file);
}

struct block_header builder_next_header(const struct builder_stream *stream)
{
    return stream->header;
}

static void free_source(struct builder_source *source)
{
    struct builder_stream *stream, *next_stream;
    DL_FOREACH_SAFE (source->streams, stream, next_stream) {
        struct results *results, *next;
        DL_FOREACH_SAFE (stream->pending, results, next)
            free_results(results);
        free_results(stream->unsubmitted);
        free(stream->marks.items);
        free(stream->payload.items);
        free(stream);
    }
    struct name *name = source->names;
    HASH_CLEAR(hh, source->names);
    for (struct name *next; name; name = next) {
        next = name->hh.next;
        free(name);
    }
    free(source);
}

static void flush_source(struct builder_source *source)
{
    struct builder_stream *stream;
    DL_FOREACH (source->streams, stream)
        builder_flush(stream);
}

void builder_close(struct builder *builder)
{
    struct builder_source *source, *next;
    DL_FOREACH_SAFE (builder->sources, source, next) {
        flush_source(source);
        free_source(source);
    }
    require(fclose(builder->file) == 0, "cannot write");
    free(builder);
}

void builder_bytes(struct builder_stream *stream, const void *bytes, size_t size)
{
    append(&stream->payload, bytes, size);
}

/* Starts a record; its head is the step, `shift` bits up, with `bits` below it. */
static void put_head(struct builder_stream *stream, int64_t ns, unsigned shift, unsigned bits)
{
    if (stream->payload.count >= BLOCK_SIZE)
        builder_flush(stream);
    uint64_t ticks = (uint64_t)ns;
    if (ticks < stream->ticks || ticks - stream->ticks > UINT32_MAX) {
        append(&stream->payload, (uint8_t[]){0, RECORD_TIME, sizeof ticks}, 3);
        append(&stream->payload, &ticks, sizeof ticks);
        stream->ticks = ticks;
    }
    append_uint(&stream->payload, (ticks - stream->ticks) << shift | bits);
    stream->ticks = ticks;
    stream->last_ns = ns;
}

static void put_typed(struct builder_stream *stream, int64_t ns, unsigned type, const void *fields,
                      size_t size)
{
    put_head(stream, ns, 2, 0);
    append_uint(&stream->payload, type);
    append_uint(&stream->payload, size);
    append(&stream->payload, fields, size);
}

void builder_record(struct builder_stream *stream, int64_t ns, unsigned type, const void *fields,
                    size_t size)
{
    const uint8_t *bytes = fields;
    for (; size > BLOCK_SIZE; bytes += BLOCK_SIZE, size -= BLOCK_SIZE)
        put_typed(stream, ns, RECORD_FRAGMENT, bytes, BLOCK_SIZE);
    put_typed(stream, ns, type, bytes, size);
}

void builder_uints(struct builder_stream *stream, int64_t ns, unsigned type, const uint64_t *fields,
                   size_t count)
{
    byte_array encoded = encode_uints(fields, count);
    put_record(stream, ns, type, &encoded);
}

struct builder_stream *builder_bare_stream(struct builder_source *source, unsigned kind,
                                           uint32_t tid)
{
    struct builder_stream *stream = allocate(sizeof *stream);
    stream->source = source;
    stream->header =
        (struct block_header){BLOCK_MAGIC, .source = source->id, .stream = ++source->last_stream,
                              .tid = tid, .kind = (uint8_t)kind};
    DL_APPEND(source->streams, stream);
    return stream;
}

struct builder_source *builder_bare_source(struct builder *builder, uint64_t id)
{
    struct builder_source *source = allocate(sizeof *source);
    source->builder = builder;
    source->id = id;
    require(id || getrandom(&source->id, sizeof id, 0) == sizeof id, "no random numbers");
    source->definitions = builder_bare_stream(source, STREAM_DEFINITIONS, 0);
    source->shared = builder_bare_stream(source, STREAM_SHARED, 0);
    DL_APPEND(builder->sources, source);
    return source;
}

struct builder_stream *builder_definitions(struct builder_source *source)
{
    return source->definitions;
}

struct builder_stream *builder_shared(struct builder_source *source)
{
    return source->shared;
}

uint64_t builder_name(struct builder_source *source, const char *name)
{
    if (!name)
        return 0;
    size_t size = strlen(name);
    struct name *known;
    HASH_FIND(hh, source->names, name, size, known);
    if (known)
        return known->id;
    known = allocate(sizeof *known + size + 1);
    known->id = ++source->last_id;
    memcpy(known->text, name, size + 1);
    HASH_ADD(hh, source->names, text, size, known);

    byte_array fields = encode_uints((uint64_t[]){known->id, size}, 2);
    append(&fields, name, size);
    put_record(source->definitions, source->definitions->last_ns, RECORD_NAME, &fields);
    return known->id;
}

uint64_t builder_site(struct builder_source *source, const struct trace_site *site)
{
    uint64_t fields[] = {0, builder_name(source, site->name), 0, 0, site->line};
    fields[2] = builder_name(source, site->file);
    fields[3] = builder_name(source, site->function);
    fields[0] = ++source->last_id;
    builder_uints(source->definitions, source->definitions->last_ns, RECORD_SITE, fields, 5);
    return fields[0];
}

struct builder_source *builder_process_on(struct builder *builder, struct builder_host host,
                                          uint32_t pid, const char *name, int64_t start_ns)
{
    require(start_ns >= 0, "a negative time");
    struct builder_source *source = builder_bare_source(builder, 0);
    for (int64_t ns = start_ns ? start_ns - 1 : 0, last = ns + 1; ns <= last; ns++)
        BUILDER_UINTS(source->definitions, ns, RECORD_HOST_CLOCK, (uint64_t)ns, 0);
    byte_array fields = encode_uints((uint64_t[]){pid, builder_name(source, name)}, 2);
    append_uint(&fields, builder_name(source, host.name));
    append_uint(&fields, builder_name(source, host.boot_id));
    append_int(&fields, host.realtime_offset_ns);
    append_uint(&fields, builder_name(source, host.session));
    append_int(&fields, host.boottime_offset_ns);
    append_uint(&fields, host.instance);
    put_record(source->definitions, start_ns, RECORD_PROCESS, &fields);
    return source;
}

struct builder_source *builder_process(struct builder *builder, uint32_t pid, const char *name,
                                       int64_t start_ns)
{
    return builder_process_on(builder, (struct builder_host){"host", .boot_id = "boot"}, pid, name,
                              start_ns);
}

void builder_stop(struct builder_source *source, int64_t ns)
{
    flush_source(source);
    builder_record(source->definitions, ns, RECORD_STREAM_END, NULL, 0);
    builder_flush(source->definitions);
}

void builder_frame(struct builder_source *source, const char *name, int64_t ns)
{
    BUILDER_UINTS(source->shared, ns, RECORD_FRAME, builder_name(source, name));
}

void builder_counter(struct builder_source *source, const char *name, const char *unit, int64_t ns,
                     int64_t value)
{
    byte_array fields = {0};
    append_uint(&fields, builder_name(source, name));
    append_uint(&fields, builder_name(source, unit));
    append_int(&fields, value);
    put_record(source->shared, ns, RECORD_COUNTER, &fields);
}

void builder_loss(struct builder_source *source, unsigned cause, uint64_t total)
{
    BUILDER_UINTS(source->definitions, source->definitions->last_ns, RECORD_LOSS, cause, total);
}

struct builder_stream *builder_thread(struct builder_source *source, uint32_t tid, const char *name)
{
    if (name)
        BUILDER_UINTS(source->definitions, source->definitions->last_ns, RECORD_THREAD_NAME, tid,
                      builder_name(source, name));
    return builder_bare_stream(source, STREAM_THREAD, tid);
}

static void put_begin(struct builder_stream *thread, uint64_t id, int64_t ns)
{
    put_head(thread, ns, 2, HEAD_BEGIN);
    append_uint(&thread->payload, id);
}

void builder_begin(struct builder_stream *thread, const char *name, int64_t ns)
{
    put_begin(thread, builder_name(thread->source, name), ns);
}

void builder_begin_at(struct builder_stream *thread, const struct trace_site *site, int64_t ns)
{
    put_begin(thread, builder_site(thread->source, site), ns);
}

void builder_end(struct builder_stream *thread, int64_t ns)
{
    put_head(thread, ns, 1, HEAD_END);
}

void builder_zone(struct builder_stream *thread, const char *name, int64_t start_ns, int64_t end_ns)
{
    builder_begin(thread, name, start_ns);
    builder_end(thread, end_ns);
}

void builder_argument(struct builder_stream *thread, struct trace_argument argument)
{
    static const uint64_t types[] = {[TRACE_UINT] = VALUE_UINT,
                                     [TRACE_INT] = VALUE_INT,
                                     [TRACE_DOUBLE] = VALUE_DOUBLE,
                                     [TRACE_STRING] = VALUE_NAME};
    byte_array fields = encode_uints(
        (uint64_t[]){builder_name(thread->source, argument.key), types[argument.type]}, 2);
    if (argument.type == TRACE_UINT)
        append_uint(&fields, argument.unsigned_value);
    else if (argument.type == TRACE_INT)
        append_int(&fields, argument.signed_value);
    else if (argument.type == TRACE_DOUBLE)
        append(&fields, &argument.double_value, sizeof(double));
    else
        append_uint(&fields, builder_name(thread->source, argument.string_value));
    put_record(thread, thread->last_ns, RECORD_ZONE_ARGUMENT, &fields);
}

void builder_submitted(struct builder_stream *thread, const struct builder_stream *queue,
                       uint64_t submit)
{
    BUILDER_UINTS(thread, thread->last_ns, RECORD_ZONE_SUBMITTED, queue->header.stream, submit);
}

void builder_waited_for(struct builder_stream *thread, const struct builder_stream *queue,
                        uint64_t submit)
{
    BUILDER_UINTS(thread, thread->last_ns, RECORD_ZONE_WAITED_FOR, queue->header.stream, submit);
}
