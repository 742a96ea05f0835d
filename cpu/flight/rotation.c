/* Writes each block to the trace and its successor, and replaces the one by the other in time. */
#include "cpu/flight/rotation.h"

#include "cpu/clock.h"
#include "cpu/flight/checkpoint.h"
#include "cpu/flight/files.h"
#include "cpu/flight/hitch.h"
#include "cpu/settings.h"
#include "format/pool.h"

#include <errno.h>

static struct {
    bool has_successor;
    struct os_file successor;
    int64_t trace_start_ns, successor_start_ns;
    int64_t paused_ns;       /* in the pauses that are over */
    int64_t paused_since_ns; /* 0: not paused */
    /* Of the younger file. */
    int64_t begun_ns; /* by recorded_ns() */
    uint64_t checkpoint_size;
} rotation;

/* A clock that stands still during pauses, so that none pushes a capture out. */
static int64_t recorded_ns(void)
{
    return (rotation.paused_since_ns ? rotation.paused_since_ns : os_monotonic_ns()) -
           rotation.paused_ns;
}

void rotation_set_paused(bool is_paused)
{
    const int64_t now_ns = os_monotonic_ns();
    rotation.paused_ns += rotation.paused_since_ns ? now_ns - rotation.paused_since_ns : 0;
    rotation.paused_since_ns = is_paused ? now_ns : 0;
}

void rotation_open(void)
{
    rotation.begun_ns = recorded_ns();
    rotation.checkpoint_size = 0;
    rotation.trace_start_ns = 0;
}

int64_t rotation_trace_start_ns(void)
{
    return rotation.trace_start_ns;
}

void rotation_close_successor(void)
{
    if (rotation.has_successor)
        os_file_close(&rotation.successor);
    rotation.has_successor = false;
}

void rotation_close(void)
{
    if (rotation.has_successor)
        os_remove(rotation.successor.path);
    rotation_close_successor();
}

/* Where the names alone fill half of the limit, the limit gives way, or nothing would be kept. */
bool rotation_is_due(const struct os_file *trace, size_t size)
{
    const struct os_file *younger = rotation.has_successor ? &rotation.successor : trace;
    uint64_t limit = settings_size_limit();
    if (settings.keep.ns && recorded_ns() - rotation.begun_ns >= settings.keep.ns)
        return true;
    return limit && younger->size + size + TRACE_END_SIZE > limit / 2 &&
           younger->size - rotation.checkpoint_size >= limit / 8;
}

static int successor_begin(const struct os_file *trace)
{
    int error = file_create_beside(&rotation.successor, trace, SUCCESSOR_SUFFIX);
    if (error)
        return error;
    rotation.has_successor = true;
    const uint64_t ticks = clock_ticks(), frame_ticks = checkpoint_last_frame_ticks();
    rotation.successor_start_ns =
        os_monotonic_ns() - (frame_ticks ? clock_ns_between(frame_ticks, ticks) : 0);
    rotation.begun_ns = recorded_ns();
    error = checkpoint_write(&rotation.successor, ticks);
    rotation.checkpoint_size = rotation.successor.size;
    return error;
}

int rotation_turn(struct os_file *trace)
{
    if (rotation.has_successor) {
        int error = os_file_rename(&rotation.successor, trace->path);
        if (error)
            return error;
        os_file_close(trace);
        *trace = rotation.successor;
        rotation.trace_start_ns = rotation.successor_start_ns;
        rotation.has_successor = false;
    }
    return successor_begin(trace);
}

int rotation_append(struct os_file *trace, const void *block, size_t size)
{
    int error = rotation.has_successor ? os_file_append(&rotation.successor, block, size) : 0;
    if (!error && !checkpoint_note(block))
        error = ENOMEM;
    if (settings.hitch_ns)
        hitch_note_bytes(size);
    return error ? error : os_file_append(trace, block, size);
}
