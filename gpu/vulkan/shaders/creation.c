/* Which shader each new pipeline is, how long it took, and whether the cache had it. */
#include "gpu/vulkan/shaders/creation.h"

#include "cpu/settings.h"
#include "gpu/vulkan/shaders/capture.h"
#include "gpu/vulkan/shaders/lookup.h"
#include "gpu/vulkan/shaders/modules.h"

#define TYPE_FEEDBACK VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO

struct new_pipeline {
    struct stage_set *set;
    bool is_known; /* all its code is */
    VkPipeline twin;
    const VkPipelineCreationFeedback *feedback; /* the program's, ours or NULL */
    VkPipelineCreationFeedbackCreateInfo own_request;
    VkPipelineCreationFeedback own_feedback;
};

struct creation {
    struct object object;
    struct device *device;
    struct create_call call; /* the program's */
    struct chain_copy *copies;
    int64_t start_ns;
    int64_t end_ns; /* 0 if it was deferred */
    bool has_failed;
    struct new_pipeline pipelines[];
};

static void twin_destroy(const struct device *device, VkPipeline twin)
{
    if (twin && !device->abandoned)
        device->next.DestroyPipeline(device->handle, twin, NULL);
}

static void creation_release(struct object *object)
{
    struct creation *creation = (struct creation *)object;
    for (uint32_t i = 0; i < creation->call.count; i++)
        twin_destroy(creation->device, creation->pipelines[i].twin);
    chain_copies_free(&creation->copies);
}

void creation_free(struct creation *creation)
{
    if (creation)
        creation_release(&creation->object);
    free(creation);
}

/* Puts our request at the head of the copy's chain, unless the program has one there. */
static void feedback_request(struct creation *creation, uint32_t index, union create_info *info)
{
    struct new_pipeline *pipeline = &creation->pipelines[index];
    const VkPipelineCreationFeedbackCreateInfo *theirs = chain_find(info->any.pNext, TYPE_FEEDBACK);
    if (theirs) {
        pipeline->feedback = theirs->pPipelineCreationFeedback;
        return;
    }
    /* The stages' feedback was not always optional, and older drivers write it regardless. */
    const uint32_t count = create_info_parts(&creation->call, index).stage_count;
    VkPipelineCreationFeedback *stages =
        chain_copy_bytes(&creation->copies, NULL, 0, count * sizeof *stages);
    if (!stages)
        return;
    pipeline->own_request = (VkPipelineCreationFeedbackCreateInfo){
        TYPE_FEEDBACK, info->any.pNext, &pipeline->own_feedback, count, stages};
    pipeline->feedback = &pipeline->own_feedback;
    info->any.pNext = &pipeline->own_request;
}

struct create_call creation_begin(struct creation **begun, struct device *device,
                                  const struct create_call *call)
{
    struct create_call ours = *call;
    struct creation *creation = *begun =
        device->instance ? calloc(1, sizeof *creation + call->count * sizeof(struct new_pipeline))
                         : NULL;
    if (!creation) {
        if (device->instance)
            device_note_out_of_memory(device);
        return ours;
    }
    creation->object.release = creation_release;
    creation->device = device;
    creation->call = *call;
    const size_t size = create_info_size(call->type);
    char *infos = device->abilities.creation_feedback
                      ? chain_copy_bytes(&creation->copies, NULL, 0, call->count * size)
                      : NULL;
    for (uint32_t i = 0; infos && i < call->count; i++) {
        union create_info info = create_info_copy(call, i);
        feedback_request(creation, i, &info);
        memcpy(infos + i * size, &info, size);
    }
    ours.infos = infos ? infos : ours.infos;
    creation->start_ns = os_monotonic_ns();
    return ours;
}

typedef ARRAY(struct stage) stage_array;

/* Its own stages and its libraries'. False if any is unknown. */
static bool stages_gather(const struct creation *creation, const struct pipeline_parts *parts,
                          stage_array *stages)
{
    struct device *device = creation->device;
    const uint64_t binaries = parts->binaries ? binaries_hash(device, parts->binaries) : 0;
    if (parts->binaries && !binaries)
        return false;
    if (!array_fit(stages, parts->stage_count))
        goto out_of_memory;
    for (; stages->count < parts->stage_count; stages->count++) {
        if (!stage_of_pipeline(&stages->items[stages->count], device, &parts->stages[stages->count],
                               binaries, creation->call.caller))
            return false;
    }
    for (uint32_t i = 0; i < parts->library_count; i++) {
        const struct pipeline *library =
            object_find(device, OBJECT_PIPELINE, HANDLE_BITS(parts->libraries[i]));
        if (!library || library->is_unknown)
            return false;
        if (!library->set)
            continue;
        if (!array_reserve(stages, library->set->count))
            goto out_of_memory;
        const struct name_entry *name = library->name;
        stage_set_copy(library->set, name ? name->bytes : NULL, &stages->items[stages->count]);
        stages->count += library->set->count;
    }
    return true;
out_of_memory:
    device_note_out_of_memory(device);
    return false;
}

static void identify(struct creation *creation, uint32_t index)
{
    struct new_pipeline *pipeline = &creation->pipelines[index];
    const struct pipeline_parts parts = create_info_parts(&creation->call, index);
    stage_array stages = {0};
    if (stages_gather(creation, &parts, &stages)) {
        const bool is_library = parts.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
        pipeline->set =
            stage_set_get(is_library ? SET_LIBRARY : SET_PIPELINE, stages.items, stages.count);
        pipeline->is_known = pipeline->set || !stages.count;
        if (pipeline->set)
            modules_note_set(pipeline->set, stages.items);
    }
    free(stages.items);
}

void creation_identify(struct creation *creation, VkResult result)
{
    if (!creation)
        return;
    const bool is_deferred = result == VK_OPERATION_DEFERRED_KHR;
    creation->end_ns = is_deferred ? 0 : os_monotonic_ns();
    creation->has_failed = result < 0;
    /* Whatever the result, the pipelines that were not made are null, and the others are valid. */
    for (uint32_t i = 0; i < creation->call.count; i++) {
        if (is_deferred || creation->call.created[i])
            identify(creation, i);
    }
}

void creation_capture(struct creation *creation)
{
    if (!creation || !settings.shaders || !creation->device->abilities.executable_info ||
        creation->has_failed)
        return;
    for (uint32_t i = 0; i < creation->call.count; i++) {
        struct new_pipeline *pipeline = &creation->pipelines[i];
        if (pipeline->is_known)
            pipeline->twin = capture_pipeline(creation->device, &creation->call, i, pipeline->set);
    }
}

/* Feedback speaks only of the program's cache. Without one, the driver's own may have served. */
static enum shader_cache cache_of(const struct creation *creation, VkFlags feedback)
{
    if (feedback & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT)
        return SHADER_CACHE_HIT;
    return feedback && creation->call.cache ? SHADER_CACHE_MISS : SHADER_CACHE_UNKNOWN;
}

void creation_account(const struct creation *creation, bool is_in_zone)
{
    if (!creation)
        return;
    const struct create_call *call = &creation->call;
    const int64_t call_ns =
        (creation->end_ns ? creation->end_ns : os_monotonic_ns()) - creation->start_ns;
    int64_t made = 0, slowest_ns = -1;
    for (uint32_t i = 0; i < call->count; i++)
        made += call->created[i] != VK_NULL_HANDLE;
    const struct shader *slowest = NULL;
    bool has_miss = false, has_only_hits = made > 0;
    for (uint32_t i = 0; made && i < call->count; i++) {
        const struct new_pipeline *pipeline = &creation->pipelines[i];
        if (!call->created[i])
            continue;
        VkPipelineCreationFeedback feedback = {0};
        if (pipeline->feedback &&
            pipeline->feedback->flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT)
            feedback = *pipeline->feedback;
        const enum shader_cache cache = cache_of(creation, feedback.flags);
        has_miss |= cache == SHADER_CACHE_MISS;
        has_only_hits &= cache == SHADER_CACHE_HIT;
        /* Where the driver gives no time, or one that cannot be, the call's is shared evenly. */
        const int64_t duration_ns = feedback.duration && feedback.duration <= (uint64_t)call_ns
                                        ? (int64_t)feedback.duration
                                        : call_ns / made;
        if (!pipeline->set)
            continue;
        shader_note_creation(pipeline->set->shader, creation->start_ns, duration_ns, cache);
        if (duration_ns > slowest_ns) {
            slowest_ns = duration_ns;
            slowest = pipeline->set->shader;
        }
    }
    const enum shader_cache unless_missed = has_only_hits ? SHADER_CACHE_HIT : SHADER_CACHE_UNKNOWN;
    if (is_in_zone)
        shader_describe_call(slowest, has_miss ? SHADER_CACHE_MISS : unless_missed);
}

static void pipeline_release(struct object *object)
{
    const struct pipeline *pipeline = (const struct pipeline *)object;
    twin_destroy(pipeline->device, pipeline->twin);
}

void creation_publish(struct creation *creation)
{
    for (uint32_t i = 0; creation && i < creation->call.count; i++) {
        struct new_pipeline *made = &creation->pipelines[i];
        if (!creation->call.created[i])
            continue;
        struct pipeline *pipeline = calloc(1, sizeof *pipeline);
        if (pipeline) {
            pipeline->object.release = pipeline_release;
            pipeline->shader = made->set ? made->set->shader : NULL;
            pipeline->set = made->set;
            pipeline->is_unknown = !made->is_known;
            pipeline->twin = made->twin;
            pipeline->device = creation->device;
            made->twin = VK_NULL_HANDLE;
        }
        object_adopt(creation->device, OBJECT_PIPELINE, HANDLE_BITS(creation->call.created[i]),
                     (struct object *)pipeline);
    }
}
