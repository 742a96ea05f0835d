/* A program's command buffer, and where in it a timestamp is legal. */
#ifndef GPUZONE_GPU_VULKAN_COMMANDS_COMMAND_BUFFER_H
#define GPUZONE_GPU_VULKAN_COMMANDS_COMMAND_BUFFER_H

#include "cpu/thread.h"
#include "gpu/vulkan/commands/attachments.h"
#include "gpu/vulkan/commands/gates.h"
#include "gpu/vulkan/commands/shader_tally.h"
#include "gpu/vulkan/commands/unlisted.h"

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
    PLACE_IN_RUN,    /* in a run of dispatches, which a stamp must end */
    PLACE_LEADING,   /* no command yet, and the first may resume a pass */
    PLACE_SUSPENDED, /* between a suspended pass and its resumption */
    PLACE_CLOSED,    /* in a subpass that may only execute secondaries, or may run per tile */
};

/* Dispatches of one shader, with no other work between them. Below draw detail they are one zone.
 * Its begin is marked only at its end, when the count is known; any other edge ends it first. */
struct dispatch_run {
    enum pipeline_kind continued_by; /* a dispatch of this kind is known to join the run */
    struct used_shader used;
    uint32_t dispatches_before; /* in the command buffer */
    bool is_marked;
    struct mark_edge edge; /* these four are of its begin */
    uint32_t name, tid;
    uint64_t ticks;
};

struct bound_shaders {
    struct used_shader used[PIPELINE_KINDS];
    uint64_t objects[8];     /* the graphics shader objects, by their stages' bits */
    uint32_t changed_stages; /* of those, since used[PIPELINE_GRAPHICS] was set */
    bool has_objects;
    bool is_for_next_pass; /* the graphics shader was bound outside a pass, and none has begun */
    const struct name_entry *formats; /* of the pass that it was bound in, or for */
};

/* The part of a pass that lies in this command buffer. */
struct pass_part {
    bool is_open;  /* it has begun, and has not been described */
    bool is_first; /* the pass began with it */
    struct pass_target target;
    struct command_counts counts_before;
    struct used_shader left_over; /* from an earlier pass; this one may draw with it, unseen */
};

/* What is known while a command buffer is being recorded. Starts afresh with each recording. */
struct recording_state {
    enum detail detail;      /* as asked for at its start; while paused, that of submits */
    enum loss_cause refusal; /* why the buffer can have no queries */
    bool stamps_edges;       /* the buffer gets a stamp at its start and its end */
    enum stamp_place place;
    bool stamped;        /* no work follows the last stamp; known only outside PLACE_OPEN */
    uint32_t view_count; /* slots that a query takes here */
    /* No command follows the last stamp. Known outside passes, from pass detail on. */
    bool stamp_is_fresh;
    struct command_counts counts;
    struct dispatch_run run;

    VkRenderPass render_pass;
    uint32_t subpass;
    bool in_pass;
    bool suspending, has_resumed;

    struct query_range statistics; /* our active query, unless its count is 0 */
    enum mark_scope statistics_scope;
    bool program_counts_statistics;

    struct bound_shaders bound;
    struct pass_part pass;

    /* At submit detail: the labels that are open, and the ends of other command buffers' labels. */
    uint32_t open_labels, outer_label_ends;
};

/* Never freed, only reused, so that any thread can check a pointer in begun_command_buffers. */
struct command_buffer {
    struct object object;
    struct device *device;
    _Atomic(VkCommandBuffer) handle; /* NULL while the state is unused */
    struct recording *recording;     /* NULL unless begun */
    struct gate_holds *holds;        /* from its begin to its end */
    struct recording_state state;
    struct use_tally tally; /* of the last pass, or of the one that it continues */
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

/* The command buffer that was last begun, of all whose handles share a place. A hook waits for each
 * load that leads to its state, and this way takes one. */
#define BEGUN_BITS 10
extern struct command_buffer *_Atomic begun_command_buffers[1 << BEGUN_BITS]
    __attribute__((visibility("hidden")));

static inline struct command_buffer *_Atomic *begun_place(VkCommandBuffer handle)
{
    return &begun_command_buffers[(uintptr_t)handle * (uint64_t)0x9e3779b97f4a7c15u >>
                                  (64 - BEGUN_BITS)];
}

/* NULL unless the command buffer still has its place. It may have no recording. */
static inline struct command_buffer *command_buffer_remembered(VkCommandBuffer handle)
{
    /* Pairs with the release in hook_BeginCommandBuffer(). */
    struct command_buffer *buffer = atomic_load_explicit(begun_place(handle), memory_order_acquire);
    return buffer && handle == atomic_load_explicit(&buffer->handle, memory_order_relaxed) ? buffer
                                                                                           : NULL;
}

/* As command_buffer_of(), with the device still to be found. */
struct command_buffer *command_buffer_look_up(VkCommandBuffer handle);

/* As command_buffer_look_up(), but as a rule with no call. */
static inline struct command_buffer *command_buffer_recall(VkCommandBuffer handle)
{
    struct command_buffer *buffer = command_buffer_remembered(handle);
    return __builtin_expect(buffer && buffer->recording, true) ? buffer
                                                               : command_buffer_look_up(handle);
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

/* Enters PLACE_IN_RUN, and ends the last run if there is one. */
void command_buffer_begin_run(struct command_buffer *buffer, struct used_shader used,
                              uint32_t name);

/* Marks the run's begin now, so that values can follow it. */
void command_buffer_mark_run(struct command_buffer *buffer);

/* Leaves PLACE_IN_RUN, with a stamp. */
void command_buffer_end_run(struct command_buffer *buffer);

/* Leaves either of those places. Call before the zone of a command, if it has one. */
static inline void command_buffer_prepare(struct command_buffer *buffer)
{
    if (buffer->state.place == PLACE_LEADING)
        command_buffer_open(buffer);
    else if (buffer->state.place == PLACE_IN_RUN)
        command_buffer_end_run(buffer);
}

/* Call before passing on a command that may not stand between a suspended pass and its resumption.
 */
static inline void command_buffer_note_command(struct command_buffer *buffer)
{
    command_buffer_prepare(buffer);
    buffer->state.stamp_is_fresh = false;
}

/* Ends our statistics query, if one is active. */
void command_buffer_end_statistics(struct command_buffer *buffer);

/* Call before passing on a command that resumes a suspended pass. */
void command_buffer_note_resume(struct command_buffer *buffer);

/* Takes a stamp for the edges nearby to share, if one is legal here. Returns whether it did. */
bool command_buffer_stamp(struct command_buffer *buffer);

static inline void command_buffer_write_stamp(struct command_buffer *buffer, VkQueryPool pool,
                                              uint32_t slot)
{
    buffer->state.stamp_is_fresh = true;
    buffer->device->next.CmdWriteTimestamp(
        atomic_load_explicit(&buffer->handle, memory_order_relaxed),
        VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, slot);
}

/* Whether an edge here is the usual one: it takes the next slot of the run, and its mark fits. */
static inline bool command_buffer_edge_is_quick(const struct command_buffer *buffer)
{
    const struct recording_state *state = &buffer->state;
    const struct recording *recording = buffer->recording;
    return __builtin_expect(
        !(state->refusal | (state->place ^ PLACE_OPEN) | (state->view_count ^ 1)) &&
            recording->run.next < recording->run.end && marks_have_room(&recording->marks),
        true);
}

/* These take a stamp for the edge, or find one as near as is legal. */
void command_buffer_mark_begin(struct command_buffer *buffer, const struct zone_start *zone);
void command_buffer_mark_end(struct command_buffer *buffer, enum mark_scope scope);

/* Fills in the zone's thread and time. */
static inline __attribute__((always_inline)) void
command_buffer_zone_begin(struct command_buffer *buffer, struct zone_start zone)
{
    zone.tid = thread_id();
    zone.ticks = clock_ticks();
    if (!command_buffer_edge_is_quick(buffer)) {
        const struct zone_start copy = zone; /* so that `zone` can stay in registers */
        command_buffer_mark_begin(buffer, &copy);
        return;
    }
    struct recording *recording = buffer->recording;
    marks_begin(&recording->marks, EDGE(STAMP_OWN), &zone);
    command_buffer_write_stamp(buffer, recording->run.pool, recording->run.next++);
}

static inline __attribute__((always_inline)) void
command_buffer_zone_end(struct command_buffer *buffer, enum mark_scope scope)
{
    if (!command_buffer_edge_is_quick(buffer)) {
        command_buffer_mark_end(buffer, scope);
        return;
    }
    struct recording *recording = buffer->recording;
    marks_end(&recording->marks, EDGE(STAMP_OWN), scope);
    command_buffer_write_stamp(buffer, recording->run.pool, recording->run.next++);
}

/* Begins the zone of the command that follows. Outside a pass it shares a stamp that no command has
 * followed. Call command_buffer_prepare() first. */
static inline __attribute__((always_inline)) void
command_buffer_command_begin(struct command_buffer *buffer, struct zone_start zone)
{
    struct recording_state *state = &buffer->state;
    zone.tid = thread_id();
    zone.ticks = clock_ticks();
    if (state->stamp_is_fresh && !state->in_pass && !state->refusal) {
        marks_begin(&buffer->recording->marks, EDGE(STAMP_PREVIOUS), &zone);
    } else {
        const struct zone_start copy = zone;
        command_buffer_mark_begin(buffer, &copy);
    }
    state->stamp_is_fresh = false;
}

/* State for object_adopt(). NULL if out of memory. */
struct object *command_buffer_take(void);

/* Call when no more commands will be recorded. */
static inline void command_buffer_release_gates(struct command_buffer *buffer)
{
    if (buffer->holds)
        gates_release(buffer->holds, buffer->state.detail);
    buffer->holds = NULL;
}

/* Call when the command buffer's contents are discarded. */
void command_buffer_drop_recording(struct command_buffer *buffer);

void command_buffers_reset_in_child(void);

#endif
