/* A snapshot is a copy of the trace, with an ending of its own. */
#include "cpu/writer/snapshot.h"

#include "cpu/clock.h"
#include "cpu/flight/files.h"
#include "cpu/flight/hitch.h"
#include "cpu/notice.h"
#include "cpu/settings.h"
#include "cpu/writer/paths.h"
#include "cpu/writer/trace_file.h"

#include <errno.h>

static struct {
    const struct feed *input;
    char pattern[OS_PATH_SIZE]; /* empty: beside the trace */
    uint64_t hitches_saved;
} snapshots;

int snapshots_open(const struct feed *input)
{
    snapshots.input = input;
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
    snapshots.input->drain(false);
}

static int copy_save(struct trace_copy *from, char path[OS_PATH_SIZE])
{
    struct os_file to;
    int error = snapshot_create(snapshots.pattern, trace_file_owner(), from->file.path, &to, path);
    if (!error) {
        error = file_copy(&from->file, 0, from->file.size, &to, drain_full_chunks);
        if (!error)
            error = trace_copy_end(from, &to);
        if (!error)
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
    snapshots.input->drain(true);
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
    struct pool_header *header = snapshots.input->header;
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
