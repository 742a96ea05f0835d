/* What the writer does, and when. */
#include "cpu/writer/writer.h"

#include "cpu/flight/snapshot.h"
#include "cpu/settings.h"
#include "cpu/writer/trace_file.h"
#include "format/fields.h"

/* How far the file may lag, for whoever reads it without the pool. */
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)
#define SAMPLE_INTERVAL_NS NS_PER_S

/* So that an excerpt's ending is one block. */
#define MOST_PROCESS_FIELDS 1024u

struct feed feed;

static struct {
    struct clock_schedule schedule;
    int64_t flush_due_ns;
    _Atomic uint64_t written_losses[LOSS_CAUSE_LIMIT];
} writer;

int writer_open(struct feed new_feed)
{
    feed = new_feed;
    writer.schedule = (struct clock_schedule){0, 0};
    clock_schedule_note(&writer.schedule, os_monotonic_ns());
    writer.flush_due_ns = 0;
    for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++)
        writer.written_losses[cause] = 0;
    const int error = snapshots_open();
    if (!error)
        trace_file_begin();
    return error;
}

static void losses_write(void)
{
    for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++) {
        const uint64_t total = pool_loss_total(feed.header, cause);
        if (total == writer.written_losses[cause])
            continue;
        writer.written_losses[cause] = total;
        uint8_t fields[2 * VARINT_MAX];
        uint8_t *end = put_uint(put_uint(fields, cause), total);
        feed.define(RECORD_LOSS, clock_ticks(), fields, (size_t)(end - fields));
    }
}

void writer_flush(void)
{
    losses_write();
    feed.drain(true);
}

int64_t writer_turn(void)
{
    const int64_t now_ns = os_monotonic_ns();
    if (now_ns >= clock_schedule_due_ns(&writer.schedule, SAMPLE_INTERVAL_NS)) {
        clock_sample_put(clock_sample_host(), feed.define);
        clock_schedule_note(&writer.schedule, now_ns);
    }
    struct pool_header *header = feed.header;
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
    feed.drain(drains_everything);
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
    struct pool_excerpt *excerpt = &feed.header->excerpt;
    /* The header may be another user's to change, so each field is read once. */
    const uint32_t action = __atomic_load_n(&excerpt->action, __ATOMIC_RELAXED);
    size_t size = __atomic_load_n(&excerpt->size, __ATOMIC_RELAXED);
    if (action == EXCERPT_READ)
        size = sizeof excerpt->bytes;
    else if (size > MOST_PROCESS_FIELDS)
        size = MOST_PROCESS_FIELDS;
    const uint64_t ticks = clock_ticks();
    if (action != EXCERPT_READ) {
        clock_sample_put(clock_sample_host(), feed.define);
        writer_flush();
    }
    const int error = action == EXCERPT_BEGIN ? trace_excerpt_begin(own_file)
                      : action == EXCERPT_END ? trace_excerpt_end(ticks, excerpt->bytes, size)
                                              : trace_excerpt_read(excerpt->bytes, &size);
    excerpt->error = (uint32_t)error;
    excerpt->size = (uint32_t)size;
}
