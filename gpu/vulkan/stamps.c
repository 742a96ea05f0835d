/* Putting timestamps, and the edges of zones, into a program's command buffer. */
#include "gpu/vulkan/command_buffer.h"

/* Under multiview a write takes a slot per view, and only the first is sure to hold the time. */
static bool stamp_write(struct command_buffer *buffer)
{
    struct query_range range;
    if (!recording_take_slots(buffer->recording, QUERY_STAMP, buffer->state.view_count, 1, &range))
        return false;
    command_buffer_write_stamp(buffer, range);
    return true;
}

bool command_buffer_stamp(struct command_buffer *buffer)
{
    if (buffer->state.refusal || buffer->state.place != PLACE_OPEN || !stamp_write(buffer))
        return false;
    marks_stamp(&buffer->recording->marks);
    return true;
}

struct edge command_buffer_find_edge(struct command_buffer *buffer, bool is_end)
{
    const struct recording_state *state = &buffer->state;
    if (state->refusal)
        return EDGE_LOST(state->refusal);
    if (state->place == PLACE_OPEN)
        return stamp_write(buffer) ? EDGE(STAMP_OWN) : EDGE_LOST(LOSS_OUT_OF_MEMORY);
    if (!state->stamped)
        return edge_moved_outwards(is_end);
    return (struct edge){.stamp = STAMP_PREVIOUS, .approximate = state->place == PLACE_CLOSED};
}

static void leading_end(struct command_buffer *buffer)
{
    buffer->state.place = PLACE_OPEN;
    buffer->recording->leading_size = buffer->recording->marks.bytes.count;
    buffer->recording->has_commands = true;
}

void command_buffer_open(struct command_buffer *buffer)
{
    leading_end(buffer);
    if (!buffer->state.refusal && (buffer->state.stamps_edges || buffer->recording->leading_size))
        buffer->recording->begins_stamped = stamp_write(buffer);
}

void command_buffer_note_resume(struct command_buffer *buffer)
{
    if (buffer->state.place == PLACE_LEADING) {
        leading_end(buffer);
        buffer->recording->resumes = true;
        /* It could run twice within one pass, where no reset fits. */
        if (buffer->recording->simultaneous && !buffer->state.refusal)
            buffer->state.refusal = LOSS_SIMULTANEOUS_USE;
    }
    buffer->state.place = PLACE_OPEN;
}
