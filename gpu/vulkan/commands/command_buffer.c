/* Finding a command buffer's state, and putting timestamps and the edges of zones into it. */
#include "gpu/vulkan/commands/command_buffer.h"

#include "gpu/fixed_name.h"

static struct {
    os_mutex lock;
    struct command_buffer *first; /* linked by next_in_pool */
} unused = {.lock = OS_MUTEX_INIT};

struct command_buffer *_Atomic begun_command_buffers[1 << BEGUN_BITS];

struct command_buffer *command_buffer_look_up(VkCommandBuffer handle)
{
    return command_buffer_of(device_of(handle), handle);
}

void command_buffer_drop_recording(struct command_buffer *buffer)
{
    if (buffer->recording)
        unlisted_follow(buffer->handle, NULL);
    command_buffer_release_gates(buffer);
    recording_release(buffer->recording);
    buffer->recording = NULL;
}

static void command_buffer_release(struct object *object)
{
    struct command_buffer *buffer = (struct command_buffer *)object;
    command_buffer_drop_recording(buffer);
    free(buffer->tally.slots);
    buffer->tally = (struct use_tally){0};
    buffer->handle = NULL;
    os_lock(&unused.lock);
    buffer->next_in_pool = unused.first;
    unused.first = buffer;
    os_unlock(&unused.lock);
}

struct object *command_buffer_take(void)
{
    os_lock(&unused.lock);
    struct command_buffer *buffer = unused.first;
    if (buffer)
        unused.first = buffer->next_in_pool;
    os_unlock(&unused.lock);
    if (!buffer && !(buffer = calloc(1, sizeof *buffer)))
        return NULL;
    buffer->object = (struct object){.release = command_buffer_release, .is_reused = true};
    return &buffer->object;
}

void command_buffers_reset_in_child(void)
{
    os_mutex_init(&unused.lock);
    unused.first = NULL;
}

/* Under multiview a write takes a slot per view, and only the first is sure to hold the time. */
static bool stamp_write(struct command_buffer *buffer)
{
    struct recording *recording = buffer->recording;
    struct query_range range;
    if (buffer->state.view_count == 1 && recording->run.next < recording->run.end)
        range = (struct query_range){recording->run.pool, recording->run.next++, 1};
    else if (!recording_take_slots(recording, QUERY_STAMP, buffer->state.view_count, 1, &range))
        return false;
    command_buffer_write_stamp(buffer, range.pool, range.first);
    return true;
}

bool command_buffer_stamp(struct command_buffer *buffer)
{
    if (buffer->state.refusal || buffer->state.place != PLACE_OPEN || !stamp_write(buffer))
        return false;
    marks_stamp(&buffer->recording->marks);
    return true;
}

static struct mark_edge edge_find(struct command_buffer *buffer, bool is_end)
{
    const struct recording_state *state = &buffer->state;
    if (state->refusal)
        return EDGE_LOST(state->refusal);
    if (state->place == PLACE_OPEN)
        return stamp_write(buffer) ? EDGE(STAMP_OWN) : EDGE_LOST(LOSS_OUT_OF_MEMORY);
    if (!state->stamped)
        return edge_moved_outwards(is_end);
    return (struct mark_edge){.stamp = STAMP_PREVIOUS, .approximate = state->place == PLACE_CLOSED};
}

void command_buffer_end_statistics(struct command_buffer *buffer)
{
    struct query_range *active = &buffer->state.statistics;
    if (active->count)
        buffer->device->next.CmdEndQuery(buffer->handle, active->pool, active->first);
    active->count = 0;
}

static struct zone_argument run_count(const struct recording_state *state)
{
    return zone_argument_uint(FIXED_NAME("dispatches"),
                              state->counts.dispatches - state->run.dispatches_before);
}

static inline __attribute__((always_inline)) void
run_mark(struct command_buffer *buffer, struct mark_edge edge, const struct shader *shader)
{
    const struct dispatch_run *run = &buffer->state.run;
    const struct zone_argument arguments[] = {shader ? zone_argument_shader(shader)
                                                     : (struct zone_argument){0},
                                              run_count(&buffer->state)};
    marks_begin(&buffer->recording->marks, edge,
                &(struct zone_start){SCOPE_DISPATCH, run->name, .tid = run->tid, run->ticks,
                                     arguments + !shader, 2 - !shader});
}

__attribute__((noinline)) void command_buffer_mark_run(struct command_buffer *buffer)
{
    buffer->state.run.is_marked = true;
    run_mark(buffer, buffer->state.run.edge, buffer->state.run.used.shader);
}

void command_buffer_end_run(struct command_buffer *buffer)
{
    struct recording_state *state = &buffer->state;
    state->place = PLACE_OPEN;
    state->run.continued_by = PIPELINE_NONE;
    if (state->run.is_marked) {
        const struct zone_argument count = run_count(state);
        command_buffer_end_statistics(buffer);
        marks_describe(&buffer->recording->marks, SCOPE_DISPATCH, 0, &count, 1);
    } else if (state->run.edge.stamp == STAMP_PREVIOUS && state->run.used.shader) {
        /* The usual case, in which the compiler knows the mark's shape. */
        run_mark(buffer, EDGE(STAMP_PREVIOUS), state->run.used.shader);
    } else {
        command_buffer_mark_run(buffer);
    }
    marks_end(&buffer->recording->marks, edge_find(buffer, true), SCOPE_DISPATCH);
}

/* Flat, as a compute program may begin a run at every dispatch. */
__attribute__((flatten)) void command_buffer_begin_run(struct command_buffer *buffer,
                                                       struct used_shader used, uint32_t name)
{
    struct recording_state *state = &buffer->state;
    command_buffer_prepare(buffer);
    struct dispatch_run *run = &state->run;
    run->used = used;
    run->dispatches_before = state->counts.dispatches;
    run->is_marked = false;
    run->edge =
        state->stamp_is_fresh && !state->refusal ? EDGE(STAMP_PREVIOUS) : edge_find(buffer, false);
    run->name = name;
    run->tid = thread_id();
    run->ticks = clock_ticks();
    state->place = PLACE_IN_RUN;
    state->stamp_is_fresh = false;
}

/* A run ends at any other zone's edge, so that zones nest. The two share a stamp. */
static struct mark_edge edge_find_past_run(struct command_buffer *buffer, bool is_end)
{
    const bool ends_run = buffer->state.place == PLACE_IN_RUN;
    if (ends_run)
        command_buffer_end_run(buffer);
    return ends_run && buffer->state.stamp_is_fresh ? EDGE(STAMP_PREVIOUS)
                                                    : edge_find(buffer, is_end);
}

void command_buffer_mark_begin(struct command_buffer *buffer, const struct zone_start *zone)
{
    marks_begin(&buffer->recording->marks, edge_find_past_run(buffer, false), zone);
}

void command_buffer_mark_end(struct command_buffer *buffer, enum mark_scope scope)
{
    marks_end(&buffer->recording->marks, edge_find_past_run(buffer, true), scope);
}

static void leading_end(struct command_buffer *buffer)
{
    buffer->state.place = PLACE_OPEN;
    buffer->recording->leading_size = buffer->recording->marks.bytes.count;
    buffer->recording->outline.has_commands = true;
}

void command_buffer_open(struct command_buffer *buffer)
{
    leading_end(buffer);
    if (!buffer->state.refusal && (buffer->state.stamps_edges || buffer->recording->leading_size))
        buffer->recording->outline.begins_stamped = stamp_write(buffer);
}

void command_buffer_note_resume(struct command_buffer *buffer)
{
    if (buffer->state.place == PLACE_LEADING) {
        leading_end(buffer);
        buffer->recording->outline.resumes = true;
        /* It could run twice within one pass, where no reset fits. */
        if (buffer->recording->simultaneous && !buffer->state.refusal)
            buffer->state.refusal = LOSS_SIMULTANEOUS_USE;
    }
    buffer->state.place = PLACE_OPEN;
}
