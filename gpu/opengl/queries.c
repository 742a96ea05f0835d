/* Gets query names that keep out of the program's way, and holds them in a ring. Results are read
 * only once the driver says that they are there, so reading never waits. */
#include "gpu/opengl/queries.h"

#include "gpu/engine.h"
#include "os/wait.h"

#define FIRST_CAPACITY 64u
#define MAX_STAMPS_IN_FLIGHT 65536u
#define DRAIN_PAUSE_NS (NS_PER_MS / 4)

/* A lost context calls every result available, and leaves it unwritten. */
#define UNWRITTEN UINT64_MAX

/* A legacy program may use names that it never generated, and those are small numbers. */
#define NAMES_LEFT_FREE 1024u

/* False, with no name made, if out of memory. */
static bool names_generate(const struct context *context, GLuint *names, size_t count)
{
    const GladGLContext *gl = &context->gl;
    GLuint spare[NAMES_LEFT_FREE];
    memset(names, 0, count * sizeof *names);
    if (context->can.legacy)
        gl->GenQueries(NAMES_LEFT_FREE, spare);
    gl->GenQueries((GLsizei)count, names);
    if (context->can.legacy)
        gl->DeleteQueries(NAMES_LEFT_FREE, spare);
    return names[count - 1] != 0;
}

/* Notes that a name is ours, which only the layer asks. */
static bool name_note(struct context *context, GLuint name)
{
    return !context->has_layer || handle_map_add(&context->names, NAME_QUERY, name, context);
}

static bool names_acquire(struct context *context, GLuint *names, size_t count)
{
    bool ok = names_generate(context, names, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = name_note(context, names[i]);
    if (ok)
        return true;
    for (size_t i = 0; i < count; i++)
        handle_map_remove(&context->names, NAME_QUERY, names[i]);
    context->gl.DeleteQueries((GLsizei)count, names);
    return false;
}

/* Doubles a full ring, in which every query is pending and keeps its stamp. */
static bool ring_grow(struct context *context)
{
    struct query_ring *ring = &context->queries;
    struct query_ring grown = *ring;
    grown.capacity = ring->capacity ? 2 * ring->capacity : FIRST_CAPACITY;
    size_t added = (size_t)(grown.capacity - ring->capacity);
    grown.slots = calloc((size_t)grown.capacity, sizeof *grown.slots);
    GLuint *names = malloc(added * sizeof *names);
    if (!grown.slots || !names || !names_acquire(context, names, added)) {
        free(grown.slots);
        free(names);
        return false;
    }
    for (uint64_t stamp = ring->read; stamp < ring->issued; stamp++)
        *query_of_stamp(&grown, stamp) = *query_of_stamp(ring, stamp);
    for (size_t i = 0; i < added; i++)
        query_of_stamp(&grown, ring->issued + i)->name = names[i];
    free(names);
    free(ring->slots);
    *ring = grown;
    return true;
}

enum loss_cause queries_reserve(struct context *context)
{
    struct query_ring *ring = &context->queries;
    if (ring->issued - ring->read == ring->capacity) {
        if (ring->capacity == MAX_STAMPS_IN_FLIGHT)
            return LOSS_RESULTS_FULL;
        if (!ring_grow(context))
            return LOSS_OUT_OF_MEMORY;
    }
    struct gl_query *query = query_of_stamp(ring, ring->issued);
    GLuint name = query->name;
    if (!name && !names_acquire(context, &name, 1))
        return LOSS_OUT_OF_MEMORY;
    query->name = name;
    return LOSS_NONE;
}

bool query_is_ours(struct gl_hook_state *state, unsigned name)
{
    return handle_map_find(&context_of(state)->names, NAME_QUERY, name) != NULL;
}

void fingerprint_leave(struct context *context)
{
    GLuint *names = context->queries.fingerprint;
    if (context->can.untimed || !names_generate(context, names, FINGERPRINT_NAMES))
        return;
    for (size_t i = 1; i < FINGERPRINT_NAMES; i += 2)
        context->gl.QueryCounter(names[i], GL_TIMESTAMP);
}

bool fingerprint_matches(const struct context *context, const GLuint *names)
{
    for (size_t i = 0; names[0] && i < FINGERPRINT_NAMES; i++) {
        if (context->gl.IsQuery(names[i]) != i % 2)
            return false;
    }
    return true;
}

static bool clock_read(void *argument, struct clock_sample *sample)
{
    const struct context *context = argument;
    GLint64 now = 0;
    context->gl.GetInteger64v(GL_TIMESTAMP, &now);
    sample->ticks = (uint64_t)now;
    return now != 0;
}

static void sample_now(struct context *context, int64_t now_ns)
{
    struct clock_sample sample;
    if (context->gl.GetInteger64v && session_is_recording() &&
        clock_sample_best(clock_read, context, &sample))
        track_clock_sample(&context->track, sample);
    clock_schedule_note(&context->samples, now_ns);
}

/* With a query buffer bound, the address of a result would be taken as an offset into it.
 * False if the binding could not be put back: another context has deleted the buffer. */
static bool query_buffer_unbind(const struct context *context, GLuint *saved)
{
    const GLint bound =
        context->can.query_buffers ? context_integer(context, GL_QUERY_BUFFER_BINDING) : 0;
    *saved = (GLuint)bound;
    if (bound && !context->gl.IsBuffer(*saved))
        return false;
    if (bound)
        context->gl.BindBuffer(GL_QUERY_BUFFER, 0);
    return true;
}

static bool is_available(const struct context *context, const struct gl_query *query)
{
    GLuint available = GL_FALSE;
    context->gl.GetQueryObjectuiv(query->name, GL_QUERY_RESULT_AVAILABLE, &available);
    return available;
}

/* Reads stamps from the oldest unread, up to `limit`, the ring's end, or one that is lost. */
static void run_read(struct context *context, uint64_t limit, uint64_t seen_ticks)
{
    struct query_ring *ring = &context->queries;
    const uint64_t first = ring->read;
    const size_t slot = (size_t)(first & (ring->capacity - 1));
    size_t most =
        (size_t)(limit - first < ring->capacity - slot ? limit - first : ring->capacity - slot);
    most = most < RUN_MAX_STAMPS ? most : RUN_MAX_STAMPS;
    const struct gl_query *queries = ring->slots + slot;
    uint64_t values[RUN_MAX_STAMPS];
    size_t count = 0;
    for (; count < most && !queries[count].is_lost; count++) {
        values[count] = UNWRITTEN;
        context->gl.GetQueryObjectui64v(queries[count].name, GL_QUERY_RESULT, &values[count]);
        if (values[count] == UNWRITTEN)
            break;
    }
    ring->read += count + (count < most);
    if (count)
        track_results_run(&context->track, (struct queue_results_run_record){first + 1, count, 1},
                          seen_ticks, values);
    if (count < most && !queries[count].is_lost)
        track_results_lost(&context->track, ring->read, LOSS_DEVICE_LOST);
}

static void pending_lose(struct context *context, enum loss_cause cause)
{
    struct query_ring *ring = &context->queries;
    for (; ring->read < ring->issued; ring->read++) {
        if (!query_of_stamp(ring, ring->read)->is_lost)
            track_results_lost(&context->track, ring->read + 1, cause);
    }
}

/* OpenGL does not say when the disjoint event was, so every unread stamp and every open zone is
 * lost. */
static void lose_to_disjoint(struct context *context)
{
    pending_lose(context, LOSS_DISJOINT);
    for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
        context->zones[scope].disjoint_depth = context->zones[scope].depth;
    context->samples = (struct clock_schedule){0};
}

/* Reading the flag clears it, and only the layer can hand it back to the program. */
static bool disjoint_take(struct context *context)
{
    const bool flag = context->hook_state.has_disjoint_flag && context->has_layer &&
                      context_integer(context, GL_GPU_DISJOINT_EXT);
    context->disjoint_owed |= flag;
    return flag;
}

bool results_hand_back_disjoint(struct gl_hook_state *state, bool flag)
{
    struct context *context = context_of(state);
    if (flag)
        lose_to_disjoint(context);
    flag |= context->disjoint_owed;
    context->disjoint_owed = false;
    return flag;
}

/* The first stamp before `limit` that is not available. OpenGL promises that they become so in
 * order, so one question usually does for all. */
static uint64_t first_unavailable(const struct context *context, uint64_t limit)
{
    const struct query_ring *ring = &context->queries;
    const struct gl_query *last = query_of_stamp(ring, limit - 1);
    if (!last->is_lost && is_available(context, last))
        return limit;
    uint64_t stamp = ring->read;
    while (stamp < limit && (query_of_stamp(ring, stamp)->is_lost ||
                             is_available(context, query_of_stamp(ring, stamp))))
        stamp++;
    return stamp;
}

/* A stamp that a display list has issued again is later than those that follow it in the ring.
 * Reading it may wait for the GPU, once in the life of a context. */
static bool is_any_replayed(const struct context *context, uint64_t ready)
{
    const struct query_ring *ring = &context->queries;
    const uint32_t bits = context->track.description.valid_bits;
    uint64_t value = 0;
    for (uint64_t stamp = ring->read; stamp < ready; stamp++) {
        const uint64_t previous = value;
        context->gl.GetQueryObjectui64v(query_of_stamp(ring, stamp)->name, GL_QUERY_RESULT, &value);
        /* A step back by most of the counter's range is a wrap. */
        if (value < previous && (previous - value) >> (bits < 64 ? bits - 1 : 63) == 0)
            return true;
    }
    return false;
}

static void read_before(struct context *context, uint64_t limit)
{
    struct query_ring *ring = &context->queries;
    GLuint buffer;
    if (ring->read >= limit || !query_buffer_unbind(context, &buffer))
        return;
    uint64_t ready = first_unavailable(context, limit);
    uint64_t seen_ticks = clock_ticks();
    if (ready > ring->read && disjoint_take(context))
        lose_to_disjoint(context);
    if (context_may_miss_lists(context) && is_any_replayed(context, ready)) {
        context->stamps_were_replayed = true;
        pending_lose(context, LOSS_QUERY_TAKEN);
        /* The queries are forgotten and not deleted, since display lists use their names. */
        free(ring->slots);
        ring->slots = NULL;
        ring->capacity = 0;
    }
    while (ring->read < ready)
        run_read(context, ready, seen_ticks);
    if (buffer)
        context->gl.BindBuffer(GL_QUERY_BUFFER, buffer);
}

void results_collect(struct context *context, uint64_t limit)
{
    const uint64_t was_read = context->queries.read;
    if (was_read == context->queries.issued) {
        context->has_unread = false;
        return;
    }
    read_before(context, limit);
    const bool has_read = context->queries.read > was_read;
    const int64_t now_ns = os_monotonic_ns();
    /* Work that was held back runs all at once, and may be the last: it needs a sample after it. */
    if (now_ns >= clock_schedule_due_ns(&context->samples, SAMPLE_GAP_NS) ||
        (has_read && (context->sampled_with_none_read || stops_in_progress))) {
        sample_now(context, now_ns);
        context->sampled_with_none_read = !has_read;
    }
    context->has_unread = context->queries.read < context->queries.issued;
}

void results_drain(struct context *context, int64_t deadline_ns)
{
    const struct query_ring *ring = &context->queries;
    if (!results_can_be_read(context))
        return;
    const bool owes_sample = ring->read < ring->issued || !session_is_paused();
    read_before(context, ring->issued);
    while (ring->read < ring->issued && session_is_recording() && os_monotonic_ns() < deadline_ns) {
        os_sleep_ns(DRAIN_PAUSE_NS);
        read_before(context, ring->issued);
    }
    if (owes_sample)
        sample_now(context, os_monotonic_ns());
    context->has_unread = ring->read < ring->issued;
}

void results_prepare(struct context *context)
{
    context->samples = (struct clock_schedule){0};
    if (disjoint_take(context))
        lose_to_disjoint(context);
    sample_now(context, os_monotonic_ns());
}

void results_yield_query(struct gl_hook_state *state, unsigned name)
{
    struct context *context = context_of(state);
    struct query_ring *ring = &context->queries;
    if (context->in_primitive || !query_is_ours(state, name))
        return;
    uint64_t stamp = ring->read;
    while (query_of_stamp(ring, stamp)->name != name)
        stamp++;
    struct gl_query *query = query_of_stamp(ring, stamp);
    if (stamp < ring->issued)
        read_before(context, stamp + 1);
    if (stamp >= ring->read && stamp < ring->issued) {
        track_results_lost(&context->track, stamp + 1, LOSS_QUERY_TAKEN);
        query->is_lost = true;
    }
    handle_map_remove(&context->names, NAME_QUERY, name);
    context->gl.DeleteQueries(1, &query->name);
    query->name = 0; /* the slot gets another when it is next used */
}
