/* vkCmdExecuteCommands: a secondary's marks become part of the command buffer that runs it.
 * The command is never split, since its secondaries may inherit state from one another. */
#include "gpu/vulkan/commands/binds.h"
#include "gpu/vulkan/commands/pass_contents.h"
#include "gpu/vulkan/commands/sequence.h"

struct secondaries {
    struct command_buffer *parent;
    const VkCommandBuffer *handles;
    struct sequence sequence;
};

/* A secondary that we lost track of, for want of memory, might do anything. */
static const struct recording *recording_at(const struct secondaries *list, size_t index)
{
    static const struct recording unknown[] = {
        {.outline = {.has_commands = true}},
        {.outline = {.has_commands = true, .resumes = true, .ends_suspended = true}}};
    const struct device *device = list->parent->device;
    const struct command_buffer *secondary = command_buffer_of(device, list->handles[index]);
    return secondary ? secondary->recording : &unknown[device->abilities.dynamic_rendering];
}

static struct buffer_outline outline_at(const void *list, size_t index)
{
    return recording_at(list, index)->outline;
}

/* Finds a stamp for the place before that secondary, or after the last, if one can be had. */
static void boundary_stamp(struct secondaries *list, uint32_t index, bool is_wanted)
{
    struct command_buffer *parent = list->parent;
    if (parent->state.stamped)
        return;
    const size_t next = sequence_next_with_commands(&list->sequence, index);
    if (next < list->sequence.count)
        sequence_mark_opening_stamp(&list->sequence, next);
    else if (is_wanted)
        parent->state.stamped = command_buffer_stamp(parent);
}

static void zone_begin(const struct secondaries *list, const struct command_buffer *secondary)
{
    struct command_buffer *parent = list->parent;
    struct mark_edge edge = sequence_edge(&list->sequence, false);
    if (parent->state.refusal && !secondary->recording->outline.begins_stamped)
        edge = EDGE_LOST(parent->state.refusal);
    else if (parent->state.place == PLACE_CLOSED && !secondary->recording->outline.begins_stamped)
        edge.approximate = true;
    sequence_begin_zone(&list->sequence, edge, secondary->object.name, secondary->recording);
}

static void place_after(struct command_buffer *parent, const struct recording *secondary)
{
    if (!secondary->outline.has_commands)
        return;
    if (parent->state.place != PLACE_CLOSED)
        parent->state.place = secondary->outline.ends_suspended ? PLACE_SUSPENDED : PLACE_OPEN;
    parent->state.stamped = secondary->outline.ends_stamped;
}

/* False if the parent has not taken in the secondary's queries. */
static bool secondary_add(struct secondaries *list, uint32_t index)
{
    struct command_buffer *parent = list->parent;
    struct recording_state *state = &parent->state;
    const struct command_buffer *secondary =
        command_buffer_of(parent->device, list->handles[index]);
    const struct recording *recording = recording_at(list, index);
    const bool has_zone = secondary && state->detail == DETAIL_DRAW;

    sequence_mark_opening_stamp(&list->sequence, index);
    if (has_zone)
        zone_begin(list, secondary);
    if (recording->outline.resumes && state->place == PLACE_LEADING) {
        command_buffer_note_resume(parent);
        parent->recording->leading_size += recording->leading_size;
    }
    const bool is_spliced =
        secondary && recording_splice(parent->recording, secondary->recording, state->stamped);
    place_after(parent, recording);
    state->counts = counts_sum(state->counts, recording->counts);
    if (secondary && secondary->state.in_pass && state->in_pass && state->detail != DETAIL_SUBMIT)
        tally_merge(&parent->tally, &secondary->tally);
    parent->tally.has_unknown |= !secondary || secondary->state.detail == DETAIL_SUBMIT;

    const bool is_last = index + 1 == list->sequence.count;
    const struct recording *next = is_last ? NULL : recording_at(list, index + 1);
    boundary_stamp(list, index + 1, has_zone || (next && next->leading_size));
    if (has_zone)
        marks_end(&parent->recording->marks, sequence_edge(&list->sequence, true),
                  SCOPE_COMMAND_BUFFER);
    return is_spliced;
}

/* Whether the parent can stamp before the command depends on how its secondaries start. */
static void command_prepare(struct secondaries *list)
{
    struct command_buffer *parent = list->parent;
    const size_t first = sequence_next_with_commands(&list->sequence, 0);
    const struct recording *recording =
        first < list->sequence.count ? recording_at(list, first) : NULL;
    const bool ends_run = parent->state.place == PLACE_IN_RUN;
    if (ends_run || (recording && !recording->outline.resumes))
        command_buffer_prepare(parent);
    if (parent->state.in_pass)
        binds_settle(parent);
    else
        pass_contents_end(parent, false); /* a secondary may resume it */
    if (parent->state.place == PLACE_OPEN)
        parent->state.stamped = ends_run && parent->state.stamp_is_fresh;
    bool is_wanted = parent->state.detail == DETAIL_DRAW;
    for (uint32_t i = 0; i < first; i++)
        is_wanted |= recording_at(list, i)->leading_size > 0;
    if (is_wanted && !parent->state.stamped && !(recording && recording->outline.begins_stamped))
        parent->state.stamped = command_buffer_stamp(parent);
    boundary_stamp(list, 0, false);
}

void hook_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer *handles)
{
    struct device *device = device_of(handle);
    struct secondaries list = {.parent = command_buffer_of(device, handle), .handles = handles};
    if (list.parent) {
        list.sequence = (struct sequence){count, outline_at, &list, &list.parent->recording->marks,
                                          .stamped = &list.parent->state.stamped};
        command_prepare(&list);
    }
    device->next.CmdExecuteCommands(handle, count, handles);
    for (uint32_t i = 0; i < count; i++) {
        unlisted_follow(handles[i], handle);
        if (list.parent && secondary_add(&list, i))
            continue;
        struct command_buffer *secondary = command_buffer_of(device, handles[i]);
        if (secondary && recording_has_queries(secondary->recording))
            unlisted_add(&secondary->unlisted, secondary->recording, handles[i], handle);
    }
    if (list.parent) {
        list.parent->state.stamp_is_fresh = false;
        list.parent->state.bound = (struct bound_shaders){0}; /* Vulkan leaves them undefined */
    }
}
