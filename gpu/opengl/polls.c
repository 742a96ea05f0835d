/* Knowing, or failing that presuming, which stamps the driver has flushed. */
#include "gpu/opengl/polls.h"

#include "gpu/engine.h"
#include "gpu/opengl/queries.h"

#define SHORTEST_GAP_NS (20 * NS_PER_MS)

/* After a flush or wait of the program's, the begin of a zone does not poll for this long, since
 * the next such call is expected to. */
#define OVERDUE_NS NS_PER_S

/* A counter of 36 bits wraps in 69 s, and a stamp that is read later than that cannot be placed. */
#define LONGEST_PERIOD_NS (4 * NS_PER_S)

/* radeonsi submits a batch that reaches 80 KiB, which this many stamps exceed by themselves. */
#define STAMPS_OVER_A_BATCH 4096u

static uint64_t later(uint64_t stamp, uint64_t other)
{
    return stamp > other ? stamp : other;
}

/* With no clock samples, the moment of reading is all that places a stamp, so it cannot wait. */
static bool has_clock(const struct context *context)
{
    return context->gl.GetInteger64v != NULL;
}

/* A poll is due when a clock sample is, so that one wait for the driver's thread serves both. */
static void schedule(struct context *context)
{
    struct poll_schedule *polls = &context->polls;
    polls->polled_ns = os_monotonic_ns();
    const int64_t gap_ns =
        clock_schedule_due_ns(&context->samples, SAMPLE_GAP_NS) + NS_PER_MS - polls->polled_ns;
    const bool waits_for_sample = has_clock(context) && gap_ns > SHORTEST_GAP_NS;
    polls->due_ticks = clock_ticks() + clock_ticks_in(waits_for_sample ? gap_ns : SHORTEST_GAP_NS);
    polls->overdue_ticks = polls->due_ticks;
    polls->issued = context->queries.issued;
}

static void poll_before(struct context *context, uint64_t limit)
{
    if (!results_can_be_read(context))
        return;
    results_collect(context, limit);
    schedule(context);
}

void polls_start(struct context *context)
{
    results_prepare(context);
    context->polls.period_ns = SAMPLE_GAP_NS;
    schedule(context);
}

static uint64_t perhaps_flushed(const struct context *context)
{
    return context->has_layer ? context->polls.perhaps_flushed : context->queries.issued;
}

/* The stamps that may have been flushed POLL_HISTORY periods ago are presumed to be by now. Only
 * periods with a poll count, so a pause in the middle of a frame is one, unless it is very long. */
static uint64_t history_advance(struct context *context)
{
    struct poll_schedule *polls = &context->polls;
    const int64_t now_ns = os_monotonic_ns();
    if (now_ns < polls->period_end_ns)
        return 0;
    polls->period_end_ns = now_ns + polls->period_ns;
    uint64_t *entry = &polls->history[polls->periods++ % POLL_HISTORY];
    const uint64_t presumed = *entry;
    *entry = perhaps_flushed(context);
    return now_ns - polls->polled_ns > LONGEST_PERIOD_NS ? *entry : presumed;
}

void poll_unprompted(struct context *context)
{
    struct poll_schedule *polls = &context->polls;
    const struct query_ring *ring = &context->queries;
    if (!results_can_be_read(context))
        return;
    if (stops_in_progress) {
        poll_before(context, ring->issued);
        return;
    }
    if (ring->issued > STAMPS_OVER_A_BATCH)
        polls->flushed = later(polls->flushed, ring->issued - STAMPS_OVER_A_BATCH);
    const uint64_t known = later(polls->flushed, has_clock(context) ? 0 : polls->issued);
    const uint64_t presumed = history_advance(context);
    poll_before(context, later(known, presumed));
    /* A stamp that old and not done was probably flushed only by our asking. */
    if (presumed > known && ring->read < presumed && 4 * polls->period_ns <= LONGEST_PERIOD_NS)
        polls->period_ns *= 4;
}

/* glFlush() returns at once, so the stamps that it flushed are left for the next poll. */
static void poll_after_flush(struct context *context)
{
    struct poll_schedule *polls = &context->polls;
    const bool is_free = context->can.is_mesa && !context->glthreads.exist;
    if (!has_clock(context))
        poll_before(context, context->queries.issued);
    else if (is_free || clock_ticks() >= polls->due_ticks)
        poll_before(context, polls->flushed);
    polls->flushed = context->queries.issued;
}

void poll_after_call(struct context *context, enum gl_call call)
{
    struct poll_schedule *polls = &context->polls;
    if (!results_can_be_read(context))
        return;
    if (call != GL_CALL_IDLE_SWAP)
        polls->perhaps_flushed = context->queries.issued;
    /* A poll after a read is not free: radeonsi flushes once for every 20 such. */
    const bool is_free = call == GL_CALL_FINISH || call == GL_CALL_SWAP;
    if (is_free || call == GL_CALL_READ_PIXELS)
        polls->flushed = context->queries.issued;
    if (is_free || stops_in_progress)
        poll_before(context, context->queries.issued);
    else if (call == GL_CALL_FLUSH)
        poll_after_flush(context);
    else if (clock_ticks() >= polls->due_ticks)
        poll_unprompted(context);
    polls->overdue_ticks = clock_ticks() + clock_ticks_in(OVERDUE_NS);
    /* The next swap's poll will be free, so flushes until then need none. */
    if (call == GL_CALL_SWAP)
        polls->due_ticks = polls->overdue_ticks;
}

/* A release flushes, so a stamp that is asked about too early only brings that forward. Only where
 * the context cannot be borrowed later is it worth asking about them all. */
void poll_before_release(struct context *context)
{
    struct poll_schedule *polls = &context->polls;
    const bool is_last_chance =
        context->identity.system->borrows_only_from_mesa && !context->can.be_borrowed;
    if (!context->can.flushes_on_release) {
        poll_before(context, polls->flushed);
        return;
    }
    poll_before(context, is_last_chance ? context->queries.issued
                                        : later(polls->flushed, polls->perhaps_flushed));
    polls->flushed = context->queries.issued;
    polls->overdue_ticks = clock_ticks() + clock_ticks_in(OVERDUE_NS);
}

void polls_fence_made(struct gl_hook_state *state, const void *fence)
{
    struct context *context = context_of(state);
    struct poll_schedule *polls = &context->polls;
    memmove(polls->fences + 1, polls->fences, sizeof polls->fences - sizeof *polls->fences);
    polls->fences[0].handle = fence;
    polls->fences[0].issued = context->queries.issued;
}

void polls_fence_signalled(struct gl_hook_state *state, const void *fence)
{
    struct poll_schedule *polls = &context_of(state)->polls;
    /* The GPU has caught up, as after glFinish(). */
    if (fence == polls->fences[0].handle)
        context_of(state)->stamps_before_accesses = 0;
    for (size_t i = 0; i < FENCE_HISTORY; i++) {
        if (polls->fences[i].handle == fence)
            polls->flushed = later(polls->flushed, polls->fences[i].issued);
    }
}

void poll_on_request(struct context *context)
{
    poll_before(context, later(context->polls.flushed, perhaps_flushed(context)));
}
