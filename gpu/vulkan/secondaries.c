/* vkCmdExecuteCommands: a secondary's marks become part of the command buffer that runs it.
 * The command is never split, since its secondaries may inherit state from one another. */
#include "cpu/settings.h"
#include "gpu/vulkan/command_buffer.h"
#include "gpu/vulkan/strays.h"

struct secondaries {
    struct command_buffer *parent;
    const VkCommandBuffer *handles;
    uint32_t count;
    uint32_t scanned;       /* the last answer of next_with_commands() */
    uint32_t stamps_marked; /* the opening stamps of those before this index have their marks */
};

/* One that we lost track of, for want of memory, might do anything. */
static const struct recording *recording_at(const struct secondaries *list, uint32_t index)
{
    static const struct recording unknown[] = {
        {.has_commands = true}, {.has_commands = true, .resumes = true, .ends_suspended = true}};
    const struct device *device = list->parent->device;
    const struct command_buffer *secondary = command_buffer_of(device, list->handles[index]);
    return secondary ? secondary->recording : &unknown[device->abilities.dynamic_rendering];
}

/* The count if there is none. `from` never goes back. */
static uint32_t next_with_commands(struct secondaries *list, uint32_t from)
{
    if (list->scanned < from)
        list->scanned = from;
    while (list->scanned < list->count && !recording_at(list, list->scanned)->has_commands)
        list->scanned++;
    return list->scanned;
}

static void opening_stamp_mark(struct secondaries *list, uint32_t index)
{
    if (index < list->stamps_marked || index == list->count ||
        !recording_at(list, index)->begins_stamped)
        return;
    marks_stamp(&list->parent->recording->marks);
    list->stamps_marked = index + 1;
    list->parent->state.stamped = true;
}

/* Finds a stamp for the place before that secondary, or after the last, if one can be had. */
static void boundary_stamp(struct secondaries *list, uint32_t index, bool is_wanted)
{
    struct command_buffer *parent = list->parent;
    if (parent->state.stamped)
        return;
    const uint32_t next = next_with_commands(list, index);
    if (next < list->count)
        opening_stamp_mark(list, next);
    else if (is_wanted)
        parent->state.stamped = command_buffer_stamp(parent);
}

static void zone_begin(struct command_buffer *parent, const struct command_buffer *secondary)
{
    struct edge edge = parent->state.stamped ? EDGE(STAMP_PREVIOUS) : edge_moved_outwards(false);
    if (parent->state.refusal && !secondary->recording->begins_stamped)
        edge = EDGE_LOST(parent->state.refusal);
    else if (parent->state.place == PLACE_CLOSED && !secondary->recording->begins_stamped)
        edge.approximate = true;
    const struct zone_start zone = {.scope = SCOPE_COMMAND_BUFFER,
                                    .name = secondary->object.name,
                                    .tid = secondary->recording->tid,
                                    .ticks = secondary->recording->ticks};
    marks_begin(&parent->recording->marks, edge, &zone);
}

static void place_after(struct command_buffer *parent, const struct recording *secondary)
{
    if (!secondary->has_commands)
        return;
    if (parent->state.place != PLACE_CLOSED)
        parent->state.place = secondary->ends_suspended ? PLACE_SUSPENDED : PLACE_OPEN;
    parent->state.stamped = secondary->ends_stamped;
}

/* False if the parent has not taken in its queries. */
static bool secondary_add(struct secondaries *list, uint32_t index)
{
    struct command_buffer *parent = list->parent;
    struct recording_state *state = &parent->state;
    const struct command_buffer *secondary =
        command_buffer_of(parent->device, list->handles[index]);
    const struct recording *recording = recording_at(list, index);
    const bool has_zone = secondary && settings.detail == DETAIL_DRAW;

    opening_stamp_mark(list, index);
    if (has_zone)
        zone_begin(parent, secondary);
    if (recording->resumes && state->place == PLACE_LEADING) {
        command_buffer_note_resume(parent);
        parent->recording->leading_size += recording->leading_size;
    }
    const bool is_spliced =
        secondary && recording_splice(parent->recording, secondary->recording, state->stamped);
    place_after(parent, recording);

    const bool is_last = index + 1 == list->count;
    const struct recording *next = is_last ? NULL : recording_at(list, index + 1);
    boundary_stamp(list, index + 1, has_zone || (next && next->leading_size));
    if (has_zone)
        marks_end(&parent->recording->marks,
                  state->stamped ? EDGE(STAMP_PREVIOUS) : edge_moved_outwards(true),
                  SCOPE_COMMAND_BUFFER);
    return is_spliced;
}

/* Whether the parent can stamp before the command depends on how its secondaries start. */
static void command_prepare(struct secondaries *list)
{
    struct command_buffer *parent = list->parent;
    const uint32_t first = next_with_commands(list, 0);
    const struct recording *recording = first < list->count ? recording_at(list, first) : NULL;
    if (recording && !recording->resumes)
        command_buffer_note_command(parent);
    if (parent->state.place == PLACE_OPEN)
        parent->state.stamped = false;
    bool is_wanted = settings.detail == DETAIL_DRAW;
    for (uint32_t i = 0; i < first; i++)
        is_wanted |= recording_at(list, i)->leading_size > 0;
    if (is_wanted && !parent->state.stamped && !(recording && recording->begins_stamped))
        parent->state.stamped = command_buffer_stamp(parent);
    boundary_stamp(list, 0, false);
}

void hook_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer *handles)
{
    struct device *device = device_of(handle);
    struct secondaries list = {command_buffer_of(device, handle), handles, count, 0, 0};
    if (list.parent)
        command_prepare(&list);
    device->next.CmdExecuteCommands(handle, count, handles);
    for (uint32_t i = 0; i < count; i++) {
        strays_follow(device, handles[i], handle);
        if (list.parent && secondary_add(&list, i))
            continue;
        struct command_buffer *secondary = command_buffer_of(device, handles[i]);
        if (secondary && recording_has_queries(secondary->recording))
            stray_add(secondary, handle);
    }
}
