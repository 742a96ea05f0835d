/* Appending blocks, and ending the trace. */
#include "cpu/writer/trace_file.h"

#include "cpu/flight/checkpoint.h"
#include "cpu/flight/excerpt.h"
#include "cpu/flight/files.h"
#include "cpu/flight/hitch.h"
#include "cpu/flight/rotation.h"
#include "cpu/notice.h"
#include "cpu/settings.h"
#include "format/block_builder.h"
#include "format/codec.h"
#include "os/locks.h"
#include "os/process.h"

#include <errno.h>

enum trace_state { TRACE_CLOSED, TRACE_OPEN, TRACE_ENDED, TRACE_FAILED };

static struct {
    os_mutex lock;
    _Atomic enum trace_state state;
    struct destination *destination;
    const struct writer_input *input;
    bool rotates;
    uint64_t size;
    struct block_header next_definitions;
    struct block_builder builder;
    bool holds_hitch;
    struct trace_copy held; /* a trace that was replaced before its hitch was saved */
} trace = {.lock = OS_MUTEX_INIT};

static int bytes_write(void *unused, const void *data, size_t size)
{
    (void)unused;
    trace.size += size;
    return destination_write(trace.destination, data, size);
}

void trace_file_discard(int error)
{
    destination_complain(trace.destination, "not recording", error);
    destination_discard(trace.destination);
}

int trace_file_create(struct destination *destination)
{
    static const struct file_header header = FILE_HEADER_INIT;
    trace.destination = destination;
    trace.size = 0;
    trace.next_definitions = (struct block_header){
        .source = os_random() | 1, .stream = DEFINITIONS_STREAM, .kind = STREAM_DEFINITIONS};
    int error = destination_open(destination);
    if (error)
        destination_complain(destination, "not recording", error);
    else if ((error = bytes_write(NULL, &header, sizeof header)) != 0)
        trace_file_discard(error);
    return error;
}

void trace_file_begin(const struct writer_input *input)
{
    trace.input = input;
    trace.rotates = settings.keep.ns || settings.keep.bytes;
    if (trace.rotates && trace.destination->sink) {
        notice("the flight recorder is off: it needs a file, and this recording has a sink");
        trace.rotates = false;
    }
    if (trace.rotates)
        rotation_open();
    trace.state = TRACE_OPEN;
}

/* With the lock. */
static struct block_builder *builder_begin(int (*write)(void *context, const void *block,
                                                        size_t size),
                                           void *context, struct block_header header)
{
    static uint8_t bytes[BLOCK_BUFFER_SIZE((size_t)16 * 1024)];
    trace.builder = (struct block_builder){
        .header = header, .buffer = {bytes, sizeof bytes}, .write = write, .context = context};
    return &trace.builder;
}

static void losses_add(struct block_builder *builder, uint64_t ticks)
{
    for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++) {
        const uint64_t total = pool_loss_total(trace.input->header, cause);
        FIELDS_ENCODE(loss, loss_record, .cause = cause, .total = total);
        if (total)
            block_builder_add_typed(builder, RECORD_LOSS, ticks, loss.bytes, loss.size);
    }
}

static int end_write(struct block_builder *builder, struct clock_sample last,
                     uint64_t drained_ticks)
{
    FIELDS_ENCODE(clock, host_clock_record, .earliest_ns = (uint64_t)last.when.earliest_ns,
                  .width_ns = (uint64_t)window_width_ns(last.when));
    FIELDS_ENCODE(end, stream_end_record, .drained_ticks = drained_ticks);
    losses_add(builder, last.ticks);
    block_builder_add_typed(builder, RECORD_HOST_CLOCK, last.ticks, clock.bytes, clock.size);
    block_builder_add_typed(builder, RECORD_STREAM_END, last.ticks, end.bytes, end.size);
    block_builder_finish(builder);
    return builder->error;
}

/* Writes a clean stop; or, without one, the notes that the reader would make of a dead recorder's
 * pool. */
static int ending_write(int (*write)(void *context, const void *block, size_t size),
                        const struct clock_sample *stop)
{
    if (stop)
        return end_write(builder_begin(write, NULL, trace.next_definitions), *stop, 0);
    struct block_builder *builder = builder_begin(
        write, NULL, (struct block_header){.source = trace_file_source(), .stream = NOTES_STREAM});
    block_builder_add_typed(builder, RECORD_RECOVERED, 0, NULL, 0);
    losses_add(builder, 0);
    block_builder_finish(builder);
    return builder->error;
}

/* With the lock. After this, the reader ignores what is still in the pool. */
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
    __atomic_store_n(&trace.input->header->losses[cause], 1, __ATOMIC_RELAXED);
    trace.input->end_early();
}

void trace_file_fail(int error)
{
    enum trace_state open = TRACE_OPEN;
    if (!atomic_compare_exchange_strong(&trace.state, &open, TRACE_FAILED))
        return;
    recording_end_early(LOSS_WRITE_FAILED);
    destination_complain(trace.destination, "recording stopped", error);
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
    destination_close(trace.destination);
    trace.state = TRACE_CLOSED;
    os_unlock(&trace.lock);
    return is_whole;
}

void trace_file_reset_in_child(void)
{
    os_mutex_init(&trace.lock);
    if (trace.state != TRACE_CLOSED)
        destination_close(trace.destination);
    held_close();
    excerpt_reset_in_child();
    rotation_close_successor();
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
    return &trace.destination->owner;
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
    copy->held = (struct held_time){rotation_trace_start_ns(), os_monotonic_ns()};
    return trace.state == TRACE_OPEN && !trace.destination->sink
               ? os_file_duplicate(&trace.destination->file, &copy->file)
               : ENODATA;
}

/* Keeps the trace open across a rotation: the writer is late with a snapshot, and the hitch may be
 * in the file that is about to be replaced. */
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
    const bool turns = rotation_is_due(&trace.destination->file, size);
    if (turns && settings.hitch_ns && hitch_is_ready(false))
        hitch_hold();
    int error = turns ? rotation_turn(&trace.destination->file) : 0;
    if (turns)
        excerpt_note_turn();
    return error ? error : rotation_append(&trace.destination->file, block, size);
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

void trace_file_set_paused(bool is_paused)
{
    os_lock(&trace.lock);
    rotation_set_paused(is_paused);
    os_unlock(&trace.lock);
}

uint64_t trace_file_definitions_position(void)
{
    return trace.next_definitions.position;
}

static int built_block_append(void *unused, const void *block, size_t size)
{
    (void)unused;
    if (trace.state == TRACE_OPEN)
        block_write(block, size);
    return 0;
}

void trace_file_define(enum record_type type, uint64_t ticks, const void *fields, size_t size)
{
    os_lock(&trace.lock);
    struct block_builder *builder = builder_begin(built_block_append, NULL, trace.next_definitions);
    block_builder_add_typed(builder, type, ticks, fields, size);
    block_builder_finish(builder);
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
    /* Checked again, since a rotation may have taken the hitch meanwhile. */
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
    const int error = end_write(builder_begin(file_append_block, file, copy->next_definitions),
                                clock_sample_host(), copy->drained_ticks);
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

int trace_excerpt_serve(uint32_t action, const struct os_file *own_file, uint64_t drained_ticks,
                        void *bytes, size_t *size)
{
    int error = ENODATA;
    os_lock(&trace.lock);
    if (action == EXCERPT_END) {
        struct block_builder *builder = builder_begin(excerpt_end, NULL, trace.next_definitions);
        block_builder_add_typed(builder, RECORD_PROCESS, drained_ticks, bytes, *size);
        error = end_write(builder, clock_sample_host(), drained_ticks);
    } else if (action != EXCERPT_BEGIN) {
        error = excerpt_read(bytes, size);
    } else if (trace.state == TRACE_OPEN) {
        error = excerpt_begin(&trace.destination->file, trace.rotates, own_file);
    }
    os_unlock(&trace.lock);
    return error;
}
