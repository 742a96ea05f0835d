/* Both edges of a gap are timed before the recording threads can see them. So a thread drops no
 * event before the gap, and once it records after the gap it drops none again. What it still
 * records within the gap, the reader ignores. */
#include "cpu/writer/pausing.h"

#include "format/capture.h"

static struct {
    const struct writer_input *input;
    uint32_t state;       /* the pool's copy may be another user's to change */
    uint64_t start_ticks; /* of the last pause */
    int64_t since_ns;
} pausing;

bool pausing_is_paused(void)
{
    return capture_mode_of(pausing.state) == CAPTURE_PAUSED;
}

int64_t pausing_since_ns(void)
{
    return pausing.since_ns;
}

void pausing_open(const struct writer_input *input)
{
    pausing.input = input;
    pausing.state = __atomic_load_n(&input->header->capture_state, __ATOMIC_RELAXED);
    pausing.start_ticks = 0;
    pausing.since_ns = pausing_is_paused() ? os_monotonic_ns() : 0;
    trace_file_set_paused(pausing_is_paused());
}

static void mode_set(unsigned mode)
{
    const struct writer_input *input = pausing.input;
    const bool was_paused = pausing_is_paused();
    const struct clock_sample now = clock_sample_host();
    const uint64_t ticks = clock_ticks();
    pausing.state = capture_state_after(pausing.state, mode);
    __atomic_store_n(&input->header->capture_state, pausing.state, __ATOMIC_SEQ_CST);
    if (was_paused == pausing_is_paused())
        return;
    if (!was_paused) {
        input->divert();
        pausing.start_ticks = ticks;
    }
    pausing.since_ns = os_monotonic_ns();
    trace_file_set_paused(!was_paused);
    clock_sample_put(now, input->define);
    FIELDS_ENCODE(fields, pause_record, .start_ticks = pausing.start_ticks,
                  .end_ticks = was_paused ? ticks : 0);
    input->define(RECORD_PAUSE, ticks, fields.bytes, fields.size);
}

int64_t pausing_obey(void)
{
    const struct writer_input *input = pausing.input;
    /* Again and again, since a thread that had not yet seen the pause may have undone it. */
    if (pausing_is_paused())
        input->divert();
    const uint64_t request =
        capture_request_later(capture_request_read(&input->header->capture_request),
                              capture_request_read(input->tree_request));
    const int64_t realtime_ns = os_realtime_ns();
    const int64_t left_ns = capture_request_end_ns(request) - realtime_ns;
    const int64_t due_ns = left_ns > 0 ? os_monotonic_ns() + left_ns : INT64_MAX;
    const unsigned mode = capture_request_mode_at(request, realtime_ns);
    if (mode != CAPTURE_UNASKED && mode != capture_mode_of(pausing.state))
        mode_set(mode);
    return due_ns;
}
