/* The state in which a recording begins. From then on it is the writer's: cpu/writer/pausing.h. */
#include "cpu/pause.h"

#include "os/clocks.h"

static const uint32_t no_state;
const uint32_t *capture_state_word = &no_state;

static uint64_t inherited_request;

void capture_state_begin(struct pool_header *header, const uint64_t *tree_request, bool may_pause)
{
    const uint64_t request =
        capture_request_later(inherited_request, capture_request_read(tree_request));
    inherited_request = 0;
    capture_request_put(&header->capture_request, request);
    unsigned mode = capture_request_mode_at(request, os_realtime_ns());
    if (mode == CAPTURE_UNASKED)
        mode = settings.paused && may_pause ? CAPTURE_PAUSED : CAPTURE_RUNNING;
    __atomic_store_n(&header->capture_state, capture_state_after(0, mode), __ATOMIC_RELAXED);
    __atomic_store_n(&capture_state_word, &header->capture_state, __ATOMIC_RELEASE);
}

void capture_state_inherit(const struct pool_header *parent)
{
    inherited_request =
        capture_request_later(inherited_request, capture_request_read(&parent->capture_request));
}
