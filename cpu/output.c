/* Appending blocks, and ending the trace. */
#include "cpu/output.h"

#include "cpu/block_maker.h"
#include "cpu/clock.h"
#include "cpu/flight/hitch.h"
#include "cpu/flight/rotation.h"
#include "cpu/losses.h"
#include "cpu/notice.h"
#include "cpu/paths.h"
#include "cpu/pool.h"
#include "cpu/settings.h"
#include "cpu/thread.h"
#include "format/fields.h"

#include <errno.h>
#include <stdlib.h>

enum output_state { OUTPUT_CLOSED, OUTPUT_OPEN, OUTPUT_ENDED, OUTPUT_FAILED };

static struct {
    os_mutex lock;
    _Atomic enum output_state state;
    const struct destination *destination;
    bool rotates;
    struct os_file file;
    uint64_t size;
    struct block_header next_definitions;
    struct block_maker maker;
    bool holds_hitch;
    struct output_copy held; /* a trace that was replaced before its hitch was saved */
} output = {.lock = OS_MUTEX_INIT};

static int destination_write(void *unused, const void *data, size_t size)
{
    (void)unused;
    const struct destination *destination = output.destination;
    output.size += size;
    if (!destination->sink)
        return os_file_append(&output.file, data, size);
    bool was_guarded = thread_guard_set(true);
    int refused = os_call_sink(destination->sink, destination->sink_context, data, size);
    thread_guard_set(was_guarded);
    return refused ? ECANCELED : 0;
}

static int files_begin(void)
{
    static const struct file_header header = FILE_HEADER_INIT;
    bool has_file = !output.destination->sink;
    int error = has_file ? pattern_create(output.destination->pattern, &output.file) : 0;
    if (error)
        return error;
    error = destination_write(NULL, &header, sizeof header);
    if (!error)
        error = pool_open(has_file ? output.file.path : NULL, output_source());
    if (error && has_file) {
        os_remove(output.file.path);
        os_file_close(&output.file);
    }
    return error;
}

static void complain(const char *what, int error)
{
    if (error == ECANCELED)
        notice("%s: the program's sink refused the trace", what);
    else if (error == ENOENT && output.state != OUTPUT_CLOSED)
        notice("%s: %s was deleted or moved", what, output.file.path);
    else
        notice("%s: cannot write %s: %s", what,
               output.destination->sink ? "the trace" : output.file.path, os_error_text(error));
}

bool output_open(const struct destination *destination)
{
    output.destination = destination;
    output.size = 0;
    output.next_definitions = (struct block_header){
        .source = os_random() | 1, .stream = DEFINITIONS_STREAM, .kind = STREAM_DEFINITIONS};
    int error = files_begin();
    if (error) {
        complain("not recording", error);
        return false;
    }
    output.rotates = settings.keep.ns || settings.keep.bytes;
    if (output.rotates && destination->sink) {
        notice("the flight recorder is off: it needs a file, and this recording has a sink");
        output.rotates = false;
    }
    if (output.rotates)
        rotation_open();
    output.state = OUTPUT_OPEN;
    return true;
}

static int end_write(struct block_maker *maker, uint64_t drained_ticks)
{
    uint8_t fields[2 * VARINT_MAX];
    struct clock_sample now = clock_sample_host();
    for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++) {
        if (loss_total(cause))
            block_add(maker, RECORD_LOSS, now.ticks, fields,
                      (size_t)(put_uint(put_uint(fields, cause), loss_total(cause)) - fields));
    }
    block_add(maker, RECORD_HOST_CLOCK, now.ticks, fields,
              (size_t)(put_window(fields, now.when) - fields));
    put_fixed(fields, drained_ticks);
    block_add(maker, RECORD_STREAM_END, clock_ticks(), fields,
              drained_ticks ? sizeof drained_ticks : 0);
    return block_finish(maker);
}

/* With the lock. What is still in the pool then counts for nothing. */
static void output_end(void)
{
    output.maker =
        (struct block_maker){.write = destination_write, .header = output.next_definitions};
    int error = end_write(&output.maker, 0);
    if (error)
        output_fail(error);
    else
        output.state = OUTPUT_ENDED;
}

static void recording_end_early(enum loss_cause cause)
{
    __atomic_store_n(&gpuzone_recording_v1, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&pool_header()->losses[cause], 1, __ATOMIC_RELAXED);
}

void output_fail(int error)
{
    enum output_state open = OUTPUT_OPEN;
    if (!atomic_compare_exchange_strong(&output.state, &open, OUTPUT_FAILED))
        return;
    recording_end_early(LOSS_WRITE_FAILED);
    complain("recording stopped", error);
}

static void held_close(void)
{
    if (output.holds_hitch)
        os_file_close(&output.held.file);
    output.holds_hitch = false;
}

bool output_close(void)
{
    os_lock(&output.lock);
    if (output.state == OUTPUT_OPEN)
        output_end();
    bool whole = output.state == OUTPUT_ENDED;
    bool has_file = !output.destination->sink;
    held_close();
    if (output.rotates)
        rotation_close();
    pool_close(!whole && has_file && os_exists(output.file.path));
    if (has_file)
        os_file_close(&output.file);
    output.state = OUTPUT_CLOSED;
    os_unlock(&output.lock);
    return whole;
}

void output_reset_in_child(void)
{
    os_mutex_init(&output.lock);
    pool_reset_in_child();
    if (output.state != OUTPUT_CLOSED && !output.destination->sink)
        os_file_close(&output.file);
    held_close();
    rotation_reset_in_child();
    output.state = OUTPUT_CLOSED;
}

uint64_t output_source(void)
{
    return output.next_definitions.source;
}

bool output_has_ended(void)
{
    const enum output_state state = output.state;
    return state == OUTPUT_ENDED || state == OUTPUT_FAILED;
}

bool output_is_bounded(void)
{
    return output.rotates || settings.max_size;
}

/* With the lock. */
static int copy_take(struct output_copy *copy, uint64_t drained_ticks)
{
    copy->next_definitions = output.next_definitions;
    copy->drained_ticks = drained_ticks;
    return output.state == OUTPUT_OPEN && !output.destination->sink
               ? os_file_duplicate(&output.file, &copy->file)
               : ENODATA;
}

/* The writer is late with a snapshot, and the hitch may be in the part that is about to go. */
static void hitch_hold(void)
{
    if (!output.holds_hitch && copy_take(&output.held, clock_ticks()) == 0)
        output.holds_hitch = true;
    else
        notice("a slow frame is not saved: the flight recorder has moved past it");
    hitch_forget();
}

static int rotating_write(const void *block, size_t size)
{
    const bool turns = rotation_is_due(&output.file, size);
    if (turns && hitch_is_ready(false))
        hitch_hold();
    int error = turns ? rotation_turn(&output.file) : 0;
    return error ? error : rotation_append(&output.file, block, size);
}

static void block_write(const void *block, size_t size)
{
    if (!output.rotates && settings.max_size &&
        output.size + size + TRACE_END_SIZE > settings.max_size) {
        recording_end_early(LOSS_MAX_SIZE);
        notice("recording stopped: the trace has reached GPUZONE_MAX_SIZE");
        output_end();
        return;
    }
    int error = output.rotates ? rotating_write(block, size) : destination_write(NULL, block, size);
    struct block_header header;
    memcpy(&header, block, sizeof header);
    if (error)
        output_fail(error);
    else if (header.stream == DEFINITIONS_STREAM)
        output.next_definitions.position = header.position + header.span;
}

bool output_append(const void *block, size_t size)
{
    os_lock(&output.lock);
    if (output.state == OUTPUT_OPEN)
        block_write(block, size);
    bool failed = output.state == OUTPUT_FAILED;
    os_unlock(&output.lock);
    return !failed;
}

int output_copy_take(struct output_copy *copy, uint64_t drained_ticks)
{
    os_lock(&output.lock);
    int error = copy_take(copy, drained_ticks);
    os_unlock(&output.lock);
    return error;
}

bool output_copy_of_hitch(struct output_copy *copy, uint64_t drained_ticks, int *error)
{
    os_lock(&output.lock);
    const bool is_held = output.holds_hitch;
    /* Asked again, since a turn may have taken it meanwhile. */
    const bool is_current = !is_held && drained_ticks && hitch_is_ready(true);
    *error = is_current ? copy_take(copy, drained_ticks) : 0;
    if (is_current)
        hitch_forget();
    if (is_held)
        *copy = output.held;
    output.holds_hitch = false;
    os_unlock(&output.lock);
    return is_held || is_current;
}

int output_copy_end(const struct output_copy *copy, struct os_file *file)
{
    struct block_maker *maker = malloc(sizeof *maker);
    if (!maker)
        return ENOMEM;
    *maker = (struct block_maker){
        .write = block_write_to_file, .context = file, .header = copy->next_definitions};
    int error = end_write(maker, copy->drained_ticks);
    free(maker);
    return error;
}
