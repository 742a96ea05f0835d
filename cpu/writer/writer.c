/* The writer's loop, and the snapshots and excerpts that it serves. */
#include "cpu/writer/writer.h"

#include "cpu/clock.h"
#include "cpu/flight/files.h"
#include "cpu/flight/hitch.h"
#include "cpu/notice.h"
#include "cpu/settings.h"
#include "cpu/writer/destination.h"
#include "cpu/writer/pausing.h"
#include "cpu/writer/trace_file.h"
#include "format/codec.h"
#include "os/process.h"

#include <errno.h>

/* How far the file may lag, for whoever reads it without the pool. */
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)
#define SAMPLE_INTERVAL_NS NS_PER_S

/* After so long in a pause, the results of GPU work have come. New names then stay in the pool. */
#define SETTLING_NS NS_PER_S

/* So that an excerpt's ending is one block. */
#define PROCESS_FIELDS_MAX_SIZE 1024u

static struct {
    struct writer_input input;
    struct clock_schedule schedule;
    int64_t flush_due_ns;
    _Atomic uint64_t written_losses[LOSS_CAUSE_LIMIT];
} writer;

static struct {
    char pattern[OS_PATH_SIZE]; /* empty: beside the trace */
    uint64_t hitches_saved;
} snapshots;

static int snapshots_open(void)
{
    const char *pattern = os_variable("GPUZONE_SNAPSHOT_OUTPUT");
    /* A forked child keeps its parent's pattern, even if it has changed its directory since. */
    if (pattern && *pattern && !*snapshots.pattern &&
        pattern_anchor(pattern, snapshots.pattern) != 0) {
        notice("GPUZONE_SNAPSHOT_OUTPUT is ignored: the path is too long, or its folder is gone");
        snapshots.pattern[0] = 0;
    }
    snapshots.hitches_saved = 0;
    return settings.hitch_ns ? hitch_open() : 0;
}

/* The caller may be the writer, and the program must not be held up by a long copy. */
static void drain_full_chunks(void)
{
    writer.input.drain(false);
}

static int copy_save(struct trace_copy *from, char path[OS_PATH_SIZE])
{
    struct os_file to;
    int error = snapshot_create(snapshots.pattern, trace_file_owner(), from->file.path, &to, path);
    if (!error) {
        error = file_copy(&from->file, 0, from->file.size, &to, drain_full_chunks);
        if (!error)
            error = trace_copy_end(from, &to);
        if (!error && !(writer.input.hand_over && writer.input.hand_over(&to, path, from->held)))
            error = os_file_rename(&to, path);
        if (error)
            os_remove(to.path);
        os_file_close(&to);
    }
    os_file_close(&from->file);
    return error;
}

/* Saves a copy, unless taking it has failed with `error`. Explains any failure. */
static int copy_save_or_explain(struct trace_copy *from, int error, char path[OS_PATH_SIZE])
{
    path[0] = 0;
    if (!error)
        error = copy_save(from, path);
    if (error == ENODATA)
        notice("no snapshot: this recording has ended, or has no file");
    else if (error)
        notice("no snapshot: cannot write %s: %s", *path ? path : "it", os_error_text(error));
    return error;
}

/* Returns the time up to which every stream is written. The threads run on, so some have more. */
static uint64_t drain_everything(void)
{
    const uint64_t ticks = clock_ticks();
    writer.input.drain(true);
    return ticks;
}

int snapshot_save(char path[OS_PATH_SIZE])
{
    struct trace_copy from;
    return copy_save_or_explain(&from, trace_copy_take(&from, drain_everything()), path);
}

void snapshots_serve_request(void)
{
    /* Not the header's own path, which another user may be able to change while it is in use. */
    static char path[OS_PATH_SIZE];
    struct pool_header *header = writer.input.header;
    _Static_assert(sizeof header->snapshot_path == OS_PATH_SIZE, "it takes any path");
    uint32_t requested = __atomic_load_n(&header->snapshot_requested, __ATOMIC_ACQUIRE);
    if (requested == header->snapshot_served)
        return;
    header->snapshot_error = (uint32_t)snapshot_save(path);
    memcpy(header->snapshot_path, path, sizeof path);
    /* Pairs with the acquire in the command that asked. */
    __atomic_store_n(&header->snapshot_served, requested, __ATOMIC_RELEASE);
}

/* Saves the oldest unsaved hitch. False if there was none. */
static bool hitch_serve(bool is_last_call)
{
    static char path[OS_PATH_SIZE];
    static struct trace_copy from;
    const uint64_t drained_ticks = hitch_is_ready(is_last_call) ? drain_everything() : 0;
    int error;
    if (!trace_copy_of_hitch(&from, drained_ticks, &error))
        return false;
    if (snapshots.hitches_saved < settings.max_snapshots) {
        bool is_last = ++snapshots.hitches_saved == settings.max_snapshots;
        if (copy_save_or_explain(&from, error, path) == 0)
            notice("a slow frame is saved in %s%s", path,
                   is_last ? "; GPUZONE_MAX_SNAPSHOTS allows no more" : "");
    } else if (!error) {
        os_file_close(&from.file);
    }
    return true;
}

void snapshots_serve_hitches(uint64_t written_ticks, bool is_last_call)
{
    if (!settings.hitch_ns)
        return;
    hitch_place_work(written_ticks);
    /* One hitch may be in a trace that was replaced, and another in the present one. */
    if (hitch_serve(is_last_call))
        hitch_serve(is_last_call);
}

void snapshots_catch_up(void)
{
    if (settings.hitch_ns)
        hitch_place_work(drain_everything());
}

int writer_open(struct writer_input input)
{
    writer.input = input;
    writer.schedule = (struct clock_schedule){0, 0};
    clock_schedule_note(&writer.schedule, os_monotonic_ns());
    writer.flush_due_ns = 0;
    for (unsigned cause = 0; cause < LOSS_CAUSE_LIMIT; cause++)
        writer.written_losses[cause] = 0;
    const int error = snapshots_open();
    if (error)
        return error;
    trace_file_begin(&writer.input);
    pausing_open(&writer.input);
    return 0;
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

static int64_t earlier(int64_t a_ns, int64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

/* Returns when the next sample is due. A capture is sampled as a new recording is, since the
 * clock's rate may have changed in the pause before it. */
static int64_t clock_sample_if_due(int64_t now_ns)
{
    if (pausing_is_paused())
        return INT64_MAX;
    if (writer.schedule.first_ns < pausing_since_ns())
        writer.schedule = (struct clock_schedule){pausing_since_ns(), pausing_since_ns()};
    if (now_ns >= clock_schedule_due_ns(&writer.schedule, SAMPLE_INTERVAL_NS)) {
        clock_sample_put(clock_sample_host(), writer.input.define);
        clock_schedule_note(&writer.schedule, now_ns);
    }
    return clock_schedule_due_ns(&writer.schedule, SAMPLE_INTERVAL_NS);
}

int64_t writer_turn(void)
{
    struct pool_header *header = writer.input.header;
    /* Pairs with the release of whoever asked. */
    const uint32_t requested = __atomic_load_n(&header->flush_requested, __ATOMIC_ACQUIRE);
    /* After that load, so that whoever has made a request can wait for it with a flush. */
    const int64_t request_due_ns = pausing_obey();
    const int64_t now_ns = os_monotonic_ns();
    const int64_t sample_due_ns = clock_sample_if_due(now_ns);
    const bool is_asked = requested != header->flush_served;
    const bool is_due = is_asked || now_ns >= writer.flush_due_ns;
    if (is_due) {
        losses_write();
        writer.flush_due_ns = now_ns + FLUSH_INTERVAL_NS;
    }
    /* A busy program could push a hitch out of the flight recorder between two flushes. */
    const bool has_settled = pausing_is_paused() && now_ns - pausing_since_ns() > SETTLING_NS;
    const bool drains_everything = has_settled ? is_asked : is_due || settings.hitch_ns;
    const uint64_t ticks = clock_ticks();
    writer.input.drain(drains_everything);
    if (is_asked) /* pairs with the asker's acquire */
        __atomic_store_n(&header->flush_served, requested, __ATOMIC_RELEASE);
    snapshots_serve_request();
    snapshots_serve_hitches(ticks, false);
    if (trace_excerpt_catch_up())
        return now_ns;
    return earlier(writer.flush_due_ns, earlier(sample_due_ns, request_due_ns));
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
    excerpt->error = (uint32_t)trace_excerpt_serve(action, own_file, ticks, excerpt->bytes, &size);
    excerpt->size = (uint32_t)size;
}
