/* Command buffers that run one after another: the secondaries of a vkCmdExecuteCommands, or a
 * batch. Where one ends and the next begins, their zones share a stamp. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_SEQUENCE_H
#define GPUZONE_GPU_VULKAN_COMMANDS_SEQUENCE_H

#include "gpu/vulkan/commands/counts.h"

struct sequence {
    size_t count;
    struct buffer_outline (*outline_at)(const void *list, size_t index);
    const void *list;
    struct marks *marks;
    bool *stamped;        /* no work follows the last stamp */
    size_t scanned;       /* the last answer of sequence_next_with_commands() */
    size_t stamps_marked; /* the opening stamps of the buffers before this index have their marks */
};

/* The count if there is none. `from` never goes back. */
static inline size_t sequence_next_with_commands(struct sequence *sequence, size_t from)
{
    if (sequence->scanned < from)
        sequence->scanned = from;
    while (sequence->scanned < sequence->count &&
           !sequence->outline_at(sequence->list, sequence->scanned).has_commands)
        sequence->scanned++;
    return sequence->scanned;
}

/* Adds the mark of that buffer's opening stamp, if it has one, and that has not been done. */
static inline void sequence_mark_opening_stamp(struct sequence *sequence, size_t index)
{
    if (index < sequence->stamps_marked || index == sequence->count ||
        !sequence->outline_at(sequence->list, index).begins_stamped)
        return;
    marks_stamp(sequence->marks);
    sequence->stamps_marked = index + 1;
    *sequence->stamped = true;
}

/* The edge of a command buffer's zone, at the place that the marks have reached. */
static inline struct mark_edge sequence_edge(const struct sequence *sequence, bool is_end)
{
    return *sequence->stamped ? EDGE(STAMP_PREVIOUS) : edge_moved_outwards(is_end);
}

/* `recording` is NULL for a command buffer that we lost track of. */
static inline void sequence_begin_zone(const struct sequence *sequence, struct mark_edge edge,
                                       uint32_t name, const struct recording *recording)
{
    struct zone_argument counts[COUNT_ARGUMENTS];
    struct zone_start zone = {.scope = SCOPE_COMMAND_BUFFER, .name = name, .arguments = counts};
    if (recording) {
        zone.tid = recording->tid;
        zone.ticks = recording->ticks;
        zone.argument_count =
            counts_list(recording->counts, recording_least_detail(recording), counts);
    }
    marks_begin(sequence->marks, edge, &zone);
}

#endif
