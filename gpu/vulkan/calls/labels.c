/* The zones that the program names itself: its labels, and gpu_zone_begin() and gpu_zone_end(). */
#include "cpu/pause.h"
#include "gpu/engine.h"
#include "gpu/vulkan/commands/command_buffer.h"
#include "gpu/vulkan/submissions/gaps.h"

#include <gpuzone/gpu.h>

#if UINTPTR_MAX > UINT32_MAX
#define LAYER_NAME "VK_LAYER_GPUZONE_trace"
#else
#define LAYER_NAME "VK_LAYER_GPUZONE_trace_32"
#endif

enum label_edges { LABEL_BEGIN = 1, LABEL_END = 2, LABEL_INSERT = LABEL_BEGIN | LABEL_END };

static inline void command_label_count(struct recording_state *state, enum label_edges edges)
{
    if (edges == LABEL_BEGIN)
        state->open_labels++;
    else if (edges == LABEL_END && state->open_labels)
        state->open_labels--;
    else if (edges == LABEL_END)
        state->outer_label_ends++;
}

static inline __attribute__((always_inline)) const struct device *
command_label(VkCommandBuffer handle, enum label_edges edges, const char *name)
{
    struct command_buffer *buffer = command_buffer_recall(handle);
    if (!buffer)
        return device_of(handle);
    if (buffer->state.detail == DETAIL_SUBMIT) {
        command_label_count(&buffer->state, edges);
        return buffer->device;
    }
    if (edges & LABEL_BEGIN)
        command_buffer_zone_begin(buffer,
                                  (struct zone_start){.scope = SCOPE_LABEL, .name = name_id(name)});
    if (edges == LABEL_END)
        command_buffer_zone_end(buffer, SCOPE_LABEL);
    if (edges == LABEL_INSERT)
        marks_end(&buffer->recording->marks, EDGE(STAMP_PREVIOUS), SCOPE_LABEL);
    return buffer->device;
}

static void queue_label_begin(struct queue *queue, bool is_inserted, const char *name)
{
    marks_begin_hidden(&queue->marks, SCOPE_QUEUE_LABEL, queue->gap.skipped[SCOPE_QUEUE_LABEL]);
    queue->gap.skipped[SCOPE_QUEUE_LABEL] = 0;
    const struct zone_start zone = {.scope = SCOPE_QUEUE_LABEL, .name = name_id(name)};
    const enum mark_stamp stamp =
        is_inserted && queue->last_submit && !queue->gap.is_open ? STAMP_PREVIOUS : STAMP_NEXT;
    marks_begin(&queue->marks, EDGE(frame_is_detailed(0) ? stamp : STAMP_HIDDEN), &zone);
}

/* A queue's label runs from the start of the next submit to the end of the last one. */
static const struct device *queue_label(VkQueue handle, enum label_edges edges, const char *name)
{
    const struct device *device = device_of(handle);
    struct queue *queue = queue_of(device, handle);
    if (!queue || !session_is_recording())
        return device;
    os_lock(&queue->submit_lock);
    marks_clear(&queue->marks);
    const uint32_t capture = capture_state();
    const bool is_paused = capture_state_is_paused(capture);
    size_t *skipped = &queue->gap.skipped[SCOPE_QUEUE_LABEL];
    if (edges & LABEL_BEGIN && (is_paused || capture_state_detail(capture) == DETAIL_SUBMIT))
        ++*skipped;
    else if (edges & LABEL_BEGIN)
        queue_label_begin(queue, edges == LABEL_INSERT, name);
    const bool misses_work = edges == LABEL_END && queue->gap.is_open;
    if (edges & LABEL_END && *skipped)
        --*skipped;
    else if (edges & LABEL_END)
        marks_end(&queue->marks,
                  (struct mark_edge){.stamp = STAMP_PREVIOUS, .approximate = misses_work},
                  SCOPE_QUEUE_LABEL);
    queue_write_marks_between(queue, is_paused);
    os_unlock(&queue->submit_lock);
    return device;
}

/* `note` is command_label or queue_label, and `text` the member of `Label` that holds the name. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members. */
#define LABEL_HOOKS(note, Handle, Label, text, Begin, Insert, End)           \
    void hook_##Begin(Handle handle, const Label *label)                     \
    {                                                                        \
        note(handle, LABEL_BEGIN, label->text)->next.Begin(handle, label);   \
    }                                                                        \
    void hook_##Insert(Handle handle, const Label *label)                    \
    {                                                                        \
        note(handle, LABEL_INSERT, label->text)->next.Insert(handle, label); \
    }                                                                        \
    void hook_##End(Handle handle)                                           \
    {                                                                        \
        note(handle, LABEL_END, NULL)->next.End(handle);                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

LABEL_HOOKS(command_label, VkCommandBuffer, VkDebugUtilsLabelEXT, pLabelName,
            CmdBeginDebugUtilsLabelEXT, CmdInsertDebugUtilsLabelEXT, CmdEndDebugUtilsLabelEXT)
LABEL_HOOKS(command_label, VkCommandBuffer, VkDebugMarkerMarkerInfoEXT, pMarkerName,
            CmdDebugMarkerBeginEXT, CmdDebugMarkerInsertEXT, CmdDebugMarkerEndEXT)
LABEL_HOOKS(queue_label, VkQueue, VkDebugUtilsLabelEXT, pLabelName, QueueBeginDebugUtilsLabelEXT,
            QueueInsertDebugUtilsLabelEXT, QueueEndDebugUtilsLabelEXT)

static void unknown_device_explain(void)
{
    static atomic_bool told;
#define LOST "GPU zones on this Vulkan device are lost: "
#define IN_PROCESS "link gpuzone::vulkan, or load Vulkan through gpuzone_vulkan_wrap()"
    if (!session_is_recording())
        return;
    const char *advice =
        LOST IN_PROCESS ", or, with the shared library, set VK_LOADER_LAYERS_ENABLE=" LAYER_NAME;
    if (!gpuzone_private_layer_is_on(GPU_API_VULKAN))
        advice = LOST "GPUZONE_API, or --api, leaves Vulkan out";
    else if (settings.start_at_load)
        advice = LOST IN_PROCESS ", or have the layer loaded, as `gpuzone record` does for a "
                                 "program that links the shared library";
    loss_explain(LOSS_UNKNOWN_DEVICE, &told, advice);
}

/* A command buffer that was recorded before the start may have run since, any number of times. */
static void early_zones_count(void)
{
    if (!session_start_deferred && session_is_recording() && !loss_total(LOSS_UNKNOWN_DEVICE))
        unknown_device_explain();
}

static void unknown_target(const struct device *device)
{
    static struct engine early_zones = {.before_stop = early_zones_count,
                                        .at_exit = early_zones_count};
    static atomic_bool told;
    if (device && device->ran_out_of_memory)
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    else if (device && device->instance)
        loss_explain(
            LOSS_UNKNOWN_DEVICE, &told,
            "gpu_zone_begin() got a command buffer that gpuzone did not see begin; all of the "
            "program's Vulkan calls must go through it (see <gpuzone/vulkan.h>)");
    else
        unknown_device_explain();
    if (device && !device->instance && !early_zones.is_watching)
        engine_watch_process(&early_zones);
}

void gpuzone_vulkan_begin_v1(VkCommandBuffer target, const char *name, gpuzone_site *site)
{
    struct command_buffer *buffer = target ? command_buffer_recall(target) : NULL;
    /* A name would be written to the trace, even while paused. */
    if (buffer && buffer->state.refusal == LOSS_RECORDED_AT_LOWER_DETAIL)
        command_buffer_mark_begin(buffer, &(struct zone_start){.scope = SCOPE_ZONE});
    else if (buffer)
        command_buffer_zone_begin(
            buffer,
            (struct zone_start){.scope = SCOPE_ZONE, .name = name_id(name), .site = site_id(site)});
    else
        unknown_target(target ? device_of(target) : NULL);
}

void gpuzone_vulkan_end_v1(VkCommandBuffer target)
{
    struct command_buffer *buffer = target ? command_buffer_recall(target) : NULL;
    if (buffer)
        command_buffer_zone_end(buffer, SCOPE_ZONE);
}
