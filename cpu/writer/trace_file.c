/* Appending blocks, and ending the trace. */
#include "cpu/writer/trace_file.h"

#include "cpu/flight/checkpoint.h"
#include "cpu/flight/excerpt.h"
#include "cpu/flight/hitch.h"
#include "cpu/flight/rotation.h"
#include "cpu/notice.h"
#include "cpu/settings.h"
#include "cpu/writer/block_maker.h"
#include "cpu/writer/writer.h"
#include "format/fields.h"

#include <errno.h>

enum trace_state { TRACE_CLOSED, TRACE_OPEN, TRACE_ENDED, TRACE_FAILED };

static struct {
    os_mutex lock;
    _Atomic enum trace_state state;
    struct outlet *outlet;
    bool rotates;
    uint64_t size;
    struct block_header next_definitions;
    struct block_maker maker;
    bool holds_hitch;
    struct trace_copy held; /* a trace that was replaced before its hitch was saved */
} trace = {.lock = OS_MUTEX_INIT};

static int bytes_write(void *unused, const void *data, size_t size)
{
    (void)unused;
    trace.size += size;
    return outlet_write(trace.outlet, data, size);
}

void trace_file_discard(int error)
{
    outlet_complain(trace.outlet, "not recording", error);
    outlet_discard(trace.outlet);
}

int trace_file_create(struct outlet *outlet)
{
    static const struct file_header header = FILE_HEADER_INIT;
    trace.outlet = outlet;
    trace.size = 0;
    trace.next_definitions = (struct block_header){
        .source = os_random() | 1, .stream = DEFINITIONS_STREAM, .kind = STREAM_DEFINITIONS};
    int error = outlet_open(outlet);
    if (error)
        outlet_complain(outlet, "not recording", error);
    else if ((error = bytes_write(NULL, &header, sizeof header)) != 0)
        trace_file_discard(error);
    return error;
}

void trace_file_begin(void)
{
    trace.rotates = settings.keep.ns || settings.keep.bytes;
    if (trace.rotates && trace.outlet->sink) {
        notice("the flight recorder is off: it needs a file, and this recording has a sink");
        trace.rotates = false;
    }
    if (trace.rotates)
        rotation_open();
    trace.state = TRACE_OPEN;
}

/* With the lock. */
static struct block_maker *maker_begin(int (*write)(void *context, const void *block, size_t size),
                                       void *context, struct block_header header)
{
    trace.maker.write = write;
    trace.maker.context = context;
    trace.maker.error = 0;
    trace.maker.size = 0;
    trace.maker.header = header;
    return &trace.maker;
}

static void losses_add(struct block_maker *maker, uint64_t ticks)
{
    uint8_t fields[2 * VARINT_MAX];
    for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++) {
        const uint64_t total = pool_loss_total(feed.header, cause);
        if (total)
            block_add(maker, RECORD_LOSS, ticks, fields,
                      (size_t)(put_uint(put_uint(fields, cause), total) - fields));
    }
}

static int end_write(struct block_maker *maker, struct clock_sample last, uint64_t drained_ticks)
{
    uint8_t fields[2 * VARINT_MAX];
    losses_add(maker, last.ticks);
    block_add(maker, RECORD_HOST_CLOCK, last.ticks, fields,
              (size_t)(put_window(fields, last.when) - fields));
    put_fixed(fields, drained_ticks);
    block_add(maker, RECORD_STREAM_END, last.ticks, fields,
              drained_ticks ? sizeof drained_ticks : 0);
    return block_finish(maker);
}

/* Without a stop, it is what the reader would note of a dead recorder's pool. */
static int ending_write(int (*write)(void *context, const void *block, size_t size),
                        const struct clock_sample *stop)
{
    if (stop)
        return end_write(maker_begin(write, NULL, trace.next_definitions), *stop, 0);
    struct block_maker *maker = maker_begin(
        write, NULL, (struct block_header){.source = trace_file_source(), .stream = NOTES_STREAM});
    block_add(maker, RECORD_RECOVERED, 0, NULL, 0);
    losses_add(maker, 0);
    return block_finish(maker);
}

/* With the lock. What is still in the pool then counts for nothing. */
static void trace_end(const struct clock_sample *stop)
{
    if (excerpt_is_open())
        ending_write(excerpt_end, stop);
    const int error = ending_write(bytes_write, stop);
    if (error)
        trace_file_fail(error);
    else
        trace.state = TRACE_ENDED;
}

static void recording_end_early(enum loss_cause cause)
{
    __atomic_store_n(&feed.header->losses[cause], 1, __ATOMIC_RELAXED);
    feed.end_early();
}

void trace_file_fail(int error)
{
    enum trace_state open = TRACE_OPEN;
    if (!atomic_compare_exchange_strong(&trace.state, &open, TRACE_FAILED))
        return;
    recording_end_early(LOSS_WRITE_FAILED);
    outlet_complain(trace.outlet, "recording stopped", error);
}

static void held_close(void)
{
    if (trace.holds_hitch)
        os_file_close(&trace.held.file);
    trace.holds_hitch = false;
}

bool trace_file_close(const struct clock_sample *stop)
{
    os_lock(&trace.lock);
    if (trace.state == TRACE_OPEN)
        trace_end(stop);
    else if (trace.state == TRACE_FAILED && !stop)
        ending_write(bytes_write, NULL); /* it is small, and may still fit */
    const bool is_whole = trace.state == TRACE_ENDED;
    held_close();
    excerpt_close();
    rotation_close();
    checkpoint_clear();
    outlet_close(trace.outlet);
    trace.state = TRACE_CLOSED;
    os_unlock(&trace.lock);
    return is_whole;
}

void trace_file_reset_in_child(void)
{
    os_mutex_init(&trace.lock);
    if (trace.state != TRACE_CLOSED)
        outlet_close(trace.outlet);
    held_close();
    excerpt_reset_in_child();
    rotation_reset_in_child();
    hitch_reset_in_child();
    checkpoint_abandon();
    trace.state = TRACE_CLOSED;
}

uint64_t trace_file_source(void)
{
    return trace.next_definitions.source;
}

const struct trace_owner *trace_file_owner(void)
{
    return &trace.outlet->owner;
}

bool trace_file_has_ended(void)
{
    const enum trace_state state = trace.state;
    return state == TRACE_ENDED || state == TRACE_FAILED;
}

bool trace_file_is_bounded(void)
{
    return trace.rotates || settings.max_size;
}

/* With the lock. */
static int copy_take(struct trace_copy *copy, uint64_t drained_ticks)
{
    copy->next_definitions = trace.next_definitions;
    copy->drained_ticks = drained_ticks;
    return trace.state == TRACE_OPEN && !trace.outlet->sink
               ? os_file_duplicate(&trace.outlet->file, &copy->file)
               : ENODATA;
}

/* The writer is late with a snapshot, and the hitch may be in the part that is about to go. */
static void hitch_hold(void)
{
    if (!trace.holds_hitch && copy_take(&trace.held, clock_ticks()) == 0)
        trace.holds_hitch = true;
    else
        notice("a slow frame is not saved: the flight recorder has moved past it");
    hitch_forget();
}

static int rotating_write(const void *block, size_t size)
{
    const bool turns = rotation_is_due(&trace.outlet->file, size);
    if (turns && settings.hitch_ns && hitch_is_ready(false))
        hitch_hold();
    int error = turns ? rotation_turn(&trace.outlet->file) : 0;
    if (turns)
        excerpt_note_turn();
    return error ? error : rotation_append(&trace.outlet->file, block, size);
}

static void block_write(const void *block, size_t size)
{
    if (!trace.rotates && settings.max_size &&
        trace.size + size + TRACE_END_SIZE > settings.max_size) {
        recording_end_early(LOSS_MAX_SIZE);
        notice("recording stopped: the trace has reached GPUZONE_MAX_SIZE");
        const struct clock_sample now = clock_sample_host();
        trace_end(&now);
        return;
    }
    int error = trace.rotates ? rotating_write(block, size) : bytes_write(NULL, block, size);
    excerpt_note_block(block, size);
    struct block_header header;
    memcpy(&header, block, sizeof header);
    if (error)
        trace_file_fail(error);
    else if (header.stream == DEFINITIONS_STREAM)
        trace.next_definitions.position = header.position + header.span;
}

bool trace_file_append(const void *block, size_t size)
{
    os_lock(&trace.lock);
    if (trace.state == TRACE_OPEN)
        block_write(block, size);
    bool failed = trace.state == TRACE_FAILED;
    os_unlock(&trace.lock);
    return !failed;
}

uint64_t trace_file_definitions_position(void)
{
    return trace.next_definitions.position;
}

static int made_block_append(void *unused, const void *block, size_t size)
{
    (void)unused;
    if (trace.state == TRACE_OPEN)
        block_write(block, size);
    return 0;
}

void trace_file_define(enum record_type type, uint64_t ticks, const void *fields, size_t size)
{
    os_lock(&trace.lock);
    struct block_maker *maker = maker_begin(made_block_append, NULL, trace.next_definitions);
    block_add(maker, type, ticks, fields, size);
    block_finish(maker);
    os_unlock(&trace.lock);
}

int trace_copy_take(struct trace_copy *copy, uint64_t drained_ticks)
{
    os_lock(&trace.lock);
    int error = copy_take(copy, drained_ticks);
    os_unlock(&trace.lock);
    return error;
}

bool trace_copy_of_hitch(struct trace_copy *copy, uint64_t drained_ticks, int *error)
{
    os_lock(&trace.lock);
    const bool is_held = trace.holds_hitch;
    /* Asked again, since a turn may have taken it meanwhile. */
    const bool is_current = !is_held && drained_ticks && hitch_is_ready(true);
    *error = is_current ? copy_take(copy, drained_ticks) : 0;
    if (is_current)
        hitch_forget();
    if (is_held)
        *copy = trace.held;
    trace.holds_hitch = false;
    os_unlock(&trace.lock);
    return is_held || is_current;
}

int trace_copy_end(const struct trace_copy *copy, struct os_file *file)
{
    os_lock(&trace.lock);
    const int error = end_write(maker_begin(block_write_to_file, file, copy->next_definitions),
                                clock_sample_host(), copy->drained_ticks);
    os_unlock(&trace.lock);
    return error;
}

int trace_excerpt_begin(const struct os_file *own_file)
{
    os_lock(&trace.lock);
    const int error = trace.state == TRACE_OPEN
                          ? excerpt_begin(&trace.outlet->file, trace.rotates, own_file)
                          : ENODATA;
    os_unlock(&trace.lock);
    return error;
}

bool trace_excerpt_catch_up(void)
{
    os_lock(&trace.lock);
    const bool is_behind = excerpt_catch_up();
    os_unlock(&trace.lock);
    return is_behind;
}

int trace_excerpt_end(uint64_t drained_ticks, const void *process_fields, size_t size)
{
    os_lock(&trace.lock);
    struct block_maker *maker = maker_begin(excerpt_end, NULL, trace.next_definitions);
    block_add(maker, RECORD_PROCESS, drained_ticks, process_fields, size);
    const int error = end_write(maker, clock_sample_host(), drained_ticks);
    os_unlock(&trace.lock);
    return error;
}

int trace_excerpt_read(void *bytes, size_t *size)
{
    os_lock(&trace.lock);
    const int error = excerpt_read(bytes, size);
    os_unlock(&trace.lock);
    return error;
}
