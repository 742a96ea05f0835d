/* A program's command buffer, and where in it a timestamp is legal. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_COMMAND_BUFFER_H
#define GPUZONE_GPU_VULKAN_COMMANDS_COMMAND_BUFFER_H

#include "cpu/thread.h"
#include "gpu/vulkan/commands/unlisted.h"
#include "gpu/vulkan/device/objects.h"

enum pipeline_kind {
    PIPELINE_NONE,
    PIPELINE_GRAPHICS,
    PIPELINE_COMPUTE,
    PIPELINE_RAY_TRACING,
    PIPELINE_KINDS
};

/* Where the next command would go, as far as a timestamp is concerned. */
enum stamp_place {
    PLACE_OPEN,      /* a stamp is legal */
    PLACE_LEADING,   /* no command yet, and the first may resume a pass */
    PLACE_SUSPENDED, /* between a suspended pass and its resumption */
    PLACE_CLOSED,    /* in a subpass that may only execute secondaries, or may run per tile */
};

/* What is known while a command buffer is being recorded. Starts afresh with each recording. */
struct recording_state {
    enum loss_cause refusal; /* why the buffer can have no queries */
    bool stamps_edges;       /* the buffer gets a stamp at its start and its end */
    enum stamp_place place;
    bool stamped;        /* no work follows the last stamp; known only outside PLACE_OPEN */
    uint32_t view_count; /* slots that a query takes here */

    VkRenderPass render_pass;
    uint32_t subpass;
    bool in_pass;
    bool suspending;

    struct query_range statistics; /* our active query, unless its count is 0 */
    enum mark_scope statistics_scope;
    bool program_counts_statistics;

    uint32_t pipeline_names[PIPELINE_KINDS];
    uint64_t shaders[8];  /* at draw detail, the graphics shader objects, by their stages' bits */
    bool shaders_changed; /* since pipeline_names[PIPELINE_GRAPHICS] was set */
};

/* Never freed, only reused, so that a thread can check the pointer in its last_command_buffer. */
struct command_buffer {
    struct object object;
    struct device *device;
    _Atomic(VkCommandBuffer) handle; /* NULL while the state is unused */
    struct recording *recording;     /* NULL unless begun */
    struct recording_state state;
    bool is_secondary;
    struct command_pool *pool;
    struct command_buffer *next_in_pool;
    struct command_buffer **link_in_pool;
    struct unlisted_link unlisted;
};

/* NULL unless the command buffer is known and has a recording. */
static inline struct command_buffer *command_buffer_of(const struct device *device,
                                                       VkCommandBuffer handle)
{
    struct command_buffer *buffer = object_find(device, OBJECT_COMMAND_BUFFER, (uintptr_t)handle);
    return buffer && buffer->recording ? buffer : NULL;
}

struct last_command_buffer {
    VkCommandBuffer handle;
    struct command_buffer *buffer;
};
THREAD_AREA_HOLDS(struct last_command_buffer);

/* As command_buffer_of(), and the thread remembers the answer. */
struct command_buffer *command_buffer_look_up(VkCommandBuffer handle);

/* NULL unless this thread last looked up that command buffer, which may have no recording. */
static inline struct command_buffer *command_buffer_remembered(VkCommandBuffer handle)
{
    const struct last_command_buffer *last = thread_area_if_any(THREAD_AREA_VULKAN);
    return last && handle == last->handle &&
                   handle == atomic_load_explicit(&last->buffer->handle, memory_order_relaxed)
               ? last->buffer
               : NULL;
}

/* As command_buffer_of(), for the hooks that run most: a thread records one buffer for a while. */
static inline struct command_buffer *command_buffer_recall(VkCommandBuffer handle)
{
    struct command_buffer *buffer = command_buffer_remembered(handle);
    return buffer && buffer->recording ? buffer : command_buffer_look_up(handle);
}

/* A command buffer's device, given what command_buffer_recall() returned. */
static inline const struct device *command_buffer_device(const struct command_buffer *buffer,
                                                         VkCommandBuffer handle)
{
    return buffer ? buffer->device : device_of(handle);
}

/* Leaves PLACE_LEADING for a place where a stamp is legal, and takes the opening stamp if that is
 * wanted. */
void command_buffer_open(struct command_buffer *buffer);

/* Call before passing on a command that may not stand between a suspended pass and its resumption.
 */
static inline void command_buffer_note_command(struct command_buffer *buffer)
{
    if (buffer->state.place == PLACE_LEADING)
        command_buffer_open(buffer);
}

/* Call before passing on a command that resumes a suspended pass. */
void command_buffer_note_resume(struct command_buffer *buffer);

/* Takes a stamp for the edges nearby to share, if one is legal here. Returns whether it did. */
bool command_buffer_stamp(struct command_buffer *buffer);

static inline uint32_t command_buffer_name_id(const struct command_buffer *buffer, const char *name)
{
    return name_id_cached(&buffer->recording->pool->names, name);
}

static inline void command_buffer_write_stamp(const struct command_buffer *buffer,
                                              struct query_range slot)
{
    buffer->device->next.CmdWriteTimestamp(
        atomic_load_explicit(&buffer->handle, memory_order_relaxed),
        VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, slot.pool, slot.first);
}

/* Takes a stamp for an edge here, or finds one as near as is legal. */
struct mark_edge command_buffer_find_edge(struct command_buffer *buffer, bool is_end);

/* command_buffer_find_edge(), with the usual case inline. */
static inline __attribute__((always_inline)) struct mark_edge
command_buffer_edge(struct command_buffer *buffer, bool is_end)
{
    const struct recording_state *state = &buffer->state;
    if (state->refusal || state->place != PLACE_OPEN || state->view_count != 1 ||
        !buffer->recording->stamps_in_a_row)
        return command_buffer_find_edge(buffer, is_end);
    command_buffer_write_stamp(buffer, recording_take_next_stamp(buffer->recording));
    return EDGE(STAMP_OWN);
}

/* Fills in the zone's thread and time. */
static inline __attribute__((always_inline)) void
command_buffer_zone_begin(struct command_buffer *buffer, struct zone_start zone)
{
    zone.tid = thread_id();
    zone.ticks = clock_ticks();
    marks_begin(&buffer->recording->marks, command_buffer_edge(buffer, false), &zone);
}

static inline __attribute__((always_inline)) void
command_buffer_zone_end(struct command_buffer *buffer, enum mark_scope scope)
{
    marks_end(&buffer->recording->marks, command_buffer_edge(buffer, true), scope);
}

/* State for object_adopt(). NULL if out of memory. */
struct object *command_buffer_take(void);

/* Call when the command buffer's contents are discarded. */
void command_buffer_drop_recording(struct command_buffer *buffer);

void command_buffers_reset_in_child(void);

#endif
