/* What the writer does, and when. */
#include "cpu/writer/writer.h"

#include "cpu/settings.h"
#include "cpu/writer/snapshot.h"
#include "cpu/writer/trace_file.h"
#include "format/codec.h"

/* How far the file may lag, for whoever reads it without the pool. */
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)
#define SAMPLE_INTERVAL_NS NS_PER_S

/* So that an excerpt's ending is one block. */
#define PROCESS_FIELDS_MAX_SIZE 1024u

static struct {
    struct feed input;
    struct clock_schedule schedule;
    int64_t flush_due_ns;
    _Atomic uint64_t written_losses[LOSS_CAUSE_LIMIT];
} writer;

int writer_open(struct feed input)
{
    writer.input = input;
    writer.schedule = (struct clock_schedule){0, 0};
    clock_schedule_note(&writer.schedule, os_monotonic_ns());
    writer.flush_due_ns = 0;
    for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++)
        writer.written_losses[cause] = 0;
    const int error = snapshots_open(&writer.input);
    if (!error)
        trace_file_begin(&writer.input);
    return error;
}

static void losses_write(void)
{
    for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++) {
        const uint64_t total = pool_loss_total(writer.input.header, cause);
        if (total == writer.written_losses[cause])
            continue;
        writer.written_losses[cause] = total;
        FIELDS_ENCODE(fields, loss_record, .cause = cause, .total = total);
        writer.input.define(RECORD_LOSS, clock_ticks(), fields.bytes, fields.size);
    }
}

void writer_flush(void)
{
    losses_write();
    writer.input.drain(true);
}

int64_t writer_turn(void)
{
    const int64_t now_ns = os_monotonic_ns();
    if (now_ns >= clock_schedule_due_ns(&writer.schedule, SAMPLE_INTERVAL_NS)) {
        clock_sample_put(clock_sample_host(), writer.input.define);
        clock_schedule_note(&writer.schedule, now_ns);
    }
    struct pool_header *header = writer.input.header;
    /* Pairs with the release of whoever asked. */
    const uint32_t requested = __atomic_load_n(&header->flush_requested, __ATOMIC_ACQUIRE);
    const bool is_asked = requested != header->flush_served;
    const bool is_due = is_asked || now_ns >= writer.flush_due_ns;
    if (is_due) {
        losses_write();
        writer.flush_due_ns = now_ns + FLUSH_INTERVAL_NS;
    }
    /* A busy program could push a hitch out of the flight recorder between two flushes. */
    const bool drains_everything = is_due || settings.hitch_ns;
    const uint64_t ticks = clock_ticks();
    writer.input.drain(drains_everything);
    if (is_asked) /* pairs with the asker's acquire */
        __atomic_store_n(&header->flush_served, requested, __ATOMIC_RELEASE);
    snapshots_serve_request();
    snapshots_serve_hitches(ticks, false);
    if (trace_excerpt_catch_up())
        return now_ns;

    const int64_t sample_due_ns = clock_schedule_due_ns(&writer.schedule, SAMPLE_INTERVAL_NS);
    return writer.flush_due_ns < sample_due_ns ? writer.flush_due_ns : sample_due_ns;
}

void writer_serve_excerpt(const struct os_file *own_file)
{
    struct pool_excerpt *excerpt = &writer.input.header->excerpt;
    /* The header may be another user's to change, so each field is read once. */
    const uint32_t action = __atomic_load_n(&excerpt->action, __ATOMIC_RELAXED);
    size_t size = __atomic_load_n(&excerpt->size, __ATOMIC_RELAXED);
    if (action == EXCERPT_READ)
        size = sizeof excerpt->bytes;
    else if (size > PROCESS_FIELDS_MAX_SIZE)
        size = PROCESS_FIELDS_MAX_SIZE;
    const uint64_t ticks = clock_ticks();
    if (action != EXCERPT_READ) {
        clock_sample_put(clock_sample_host(), writer.input.define);
        writer_flush();
    }
    const int error = action == EXCERPT_BEGIN ? trace_excerpt_begin(own_file)
                      : action == EXCERPT_END ? trace_excerpt_end(ticks, excerpt->bytes, size)
                                              : trace_excerpt_read(excerpt->bytes, &size);
    excerpt->error = (uint32_t)error;
    excerpt->size = (uint32_t)size;
}
