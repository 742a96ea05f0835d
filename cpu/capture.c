/* Asking the writer for an excerpt, and copying it through the pool's header. */
#include "cpu/capture.h"

#include "cpu/notice.h"
#include "cpu/pool.h"
#include "cpu/remote.h"
#include "cpu/target.h"
#include "cpu/writer/writer.h"
#include "os/process.h"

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
        const int error =
            destination_write(&capture.target.destination, excerpt->bytes, excerpt->size);
        if (error) {
            destination_complain(&capture.target.destination, "recording stopped", error);
            capture.has_failed = true;
            pool_header()->excerpt.size = 0;
            writer_ask(EXCERPT_END);
        }
    }
    return capture.has_failed ? GPUZONE_ERROR_OUTPUT : GPUZONE_OK;
}

gpuzone_status capture_start(const gpuzone_options *options, const char *pattern)
{
    struct destination *destination = &capture.target.destination;
    if (!target_choose(&capture.target, options, pattern))
        return GPUZONE_ERROR_OUTPUT;
    destination->owner = identity_as_owner();
    const int error = destination_open(destination);
    if (error) {
        destination_complain(destination, "not recording", error);
        return GPUZONE_ERROR_OUTPUT;
    }
    pool_header()->excerpt.descriptor = destination->sink ? -1 : destination->file.descriptor;
    pool_header()->excerpt.inode = (uint32_t)destination->file.inode;
    capture.has_failed = false;
    capture.is_open = writer_ask(EXCERPT_BEGIN);
    if (!capture.is_open)
        destination_discard(destination);
    return capture.is_open ? GPUZONE_OK : GPUZONE_ERROR_OUTPUT;
}

gpuzone_status capture_stop(void)
{
    struct pool_excerpt *excerpt = &pool_header()->excerpt;
    excerpt->size = (uint32_t)identity_put(excerpt->bytes, capture.target.session_name);
    const bool has_ending = !capture.has_failed && writer_ask(EXCERPT_END);
    const gpuzone_status status = capture_flush();
    destination_close(&capture.target.destination);
    capture.is_open = false;
    return has_ending ? status : GPUZONE_ERROR_OUTPUT;
}

void capture_reset_in_child(void)
{
    if (capture.is_open)
        destination_close(&capture.target.destination);
    capture.is_open = false;
}
