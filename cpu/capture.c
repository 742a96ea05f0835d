/* Asking the writer for an excerpt, and copying it through the pool's header. */
#include "cpu/capture.h"

#include "cpu/notice.h"
#include "cpu/pool.h"
#include "cpu/remote.h"
#include "cpu/target.h"
#include "cpu/writer/writer.h"

#include <errno.h>

static struct {
    bool is_open;
    bool has_failed;
    struct target target;
} capture;

/* Has the writer do the action. False, with a line on stderr, if that failed. */
static bool writer_ask(enum excerpt_action action)
{
    struct pool_excerpt *excerpt = &pool_header()->excerpt;
    excerpt->action = action;
    do {
        if (!remote_is_open())
            writer_serve_excerpt(NULL);
        else if (!remote_request(&excerpt->requested, &excerpt->served))
            excerpt->error = ENODATA;
    } while (excerpt->error == EAGAIN && action == EXCERPT_READ);
    if (excerpt->error)
        notice("the trace of gpuzone_start() is not whole: %s",
               excerpt->error == ENODATA ? "that of `gpuzone record` has ended"
                                         : os_error_text((int)excerpt->error));
    return !excerpt->error;
}

bool capture_is_open(void)
{
    return capture.is_open;
}

gpuzone_status capture_flush(void)
{
    const struct pool_excerpt *excerpt = &pool_header()->excerpt;
    while (!capture.has_failed) {
        capture.has_failed = !writer_ask(EXCERPT_READ);
        if (capture.has_failed || excerpt->size == 0)
            break;
        const int error = outlet_write(&capture.target.outlet, excerpt->bytes, excerpt->size);
        if (error) {
            outlet_complain(&capture.target.outlet, "recording stopped", error);
            capture.has_failed = true;
            pool_header()->excerpt.size = 0;
            writer_ask(EXCERPT_END);
        }
    }
    return capture.has_failed ? GPUZONE_ERROR_OUTPUT : GPUZONE_OK;
}

gpuzone_status capture_start(const gpuzone_options *options, const char *pattern)
{
    struct outlet *outlet = &capture.target.outlet;
    if (!target_choose(&capture.target, options, pattern))
        return GPUZONE_ERROR_OUTPUT;
    outlet->owner = identity_as_owner();
    const int error = outlet_open(outlet);
    if (error) {
        outlet_complain(outlet, "not recording", error);
        return GPUZONE_ERROR_OUTPUT;
    }
    pool_header()->excerpt.descriptor = outlet->sink ? -1 : outlet->file.descriptor;
    pool_header()->excerpt.inode = (uint32_t)outlet->file.inode;
    capture.has_failed = false;
    capture.is_open = writer_ask(EXCERPT_BEGIN);
    if (!capture.is_open)
        outlet_discard(outlet);
    return capture.is_open ? GPUZONE_OK : GPUZONE_ERROR_OUTPUT;
}

gpuzone_status capture_stop(void)
{
    struct pool_excerpt *excerpt = &pool_header()->excerpt;
    excerpt->size = (uint32_t)identity_put(excerpt->bytes, capture.target.session_name);
    const bool has_ending = !capture.has_failed && writer_ask(EXCERPT_END);
    const gpuzone_status status = capture_flush();
    outlet_close(&capture.target.outlet);
    capture.is_open = false;
    return has_ending ? status : GPUZONE_ERROR_OUTPUT;
}

void capture_reset_in_child(void)
{
    if (capture.is_open)
        outlet_close(&capture.target.outlet);
    capture.is_open = false;
}
