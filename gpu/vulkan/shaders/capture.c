/* Compiling a pipeline's twin. */
#include "gpu/vulkan/shaders/capture.h"

#include "cpu/thread.h"
#include "gpu/vulkan/shaders/executables.h"
#include "gpu/vulkan/shaders/lookup.h"
#include "gpu/vulkan/shaders/modules.h"

#define CAPTURE_ZONE "gpuzone --shaders"

#define FLAG(name) ((uint64_t)VK_PIPELINE_CREATE_##name)

#define ADDED_FLAGS \
    (FLAG(CAPTURE_STATISTICS_BIT_KHR) | FLAG(CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR))
#define REMOVED_FLAGS                                                                  \
    (FLAG(FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) | FLAG(EARLY_RETURN_ON_FAILURE_BIT) | \
     FLAG(DERIVATIVE_BIT) | PIPELINE_CREATE_2_CAPTURE_DATA_BIT)

/* A twin would take addresses, or write to memory, that belong to the program's pipeline. */
#define REFUSED_FLAGS \
    (FLAG(RAY_TRACING_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_BIT_KHR) | FLAG(INDIRECT_BINDABLE_BIT_NV))

/* What a set's statistics are of. A program may draw with a quick build of a pipeline until an
 * optimized one is ready, whose statistics then replace the others. */
enum captured { CAPTURED_NOTHING, CAPTURED_QUICK, CAPTURED_OPTIMIZED };

static os_mutex describe_lock = OS_MUTEX_INIT;
OS_UNLOCK_IN_CHILD(&describe_lock)

static bool is_quick_link(enum pipeline_type type, const struct pipeline_parts *parts)
{
    return type == TYPE_GRAPHICS && parts->library_count &&
           !(parts->flags & FLAG(LINK_TIME_OPTIMIZATION_BIT_EXT));
}

static enum captured build_of(enum pipeline_type type, const struct pipeline_parts *parts)
{
    return is_quick_link(type, parts) || parts->flags & FLAG(DISABLE_OPTIMIZATION_BIT)
               ? CAPTURED_QUICK
               : CAPTURED_OPTIMIZED;
}

static bool can_compile(const struct pipeline_parts *parts)
{
    for (uint32_t i = 0; i < parts->stage_count; i++) {
        if (!stage_has_code(&parts->stages[i]))
            return false;
    }
    return !parts->binaries && !(parts->flags & REFUSED_FLAGS);
}

/* Has the copy link the libraries' twins. */
static bool link_twins(enum pipeline_type type, const VkPipeline *twins, union create_info *info,
                       struct chain_copy **copies)
{
    VkPipelineLibraryCreateInfoKHR *list;
    if (type == TYPE_RAY_TRACING)
        info->ray_tracing.pLibraryInfo = list =
            chain_copy_bytes(copies, info->ray_tracing.pLibraryInfo, sizeof *list, 0);
    else
        list = chain_make_writable(&info->any.pNext,
                                   VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, copies);
    if (list)
        list->pLibraries = twins;
    return list != NULL;
}

/* False if the chain cannot be copied as far as it must change. */
static bool twin_info_make(enum pipeline_type type, const struct pipeline_parts *parts,
                           const VkPipeline *libraries, union create_info *info,
                           struct chain_copy **copies)
{
    const uint64_t flags = (parts->flags & ~REMOVED_FLAGS) | ADDED_FLAGS;
    const void **chain = &info->any.pNext;
    if (chain_find(*chain, TYPE_CREATE_FLAGS_2)) {
        struct create_flags_2 *copy = chain_make_writable(chain, TYPE_CREATE_FLAGS_2, copies);
        if (!copy)
            return false;
        copy->flags = flags;
    } else {
        info->any.flags = (VkPipelineCreateFlags)flags;
    }
    chain_remove(chain, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, copies);
    return !chain_find(*chain, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO) &&
           (!parts->library_count || link_twins(type, libraries, info, copies));
}

#define FUNCTION(name) ((PFN_vk##name)device->next.GetDeviceProcAddr(device->handle, "vk" #name))

/* Given no cache, a driver may use one of its own, where Turnip finds the program's pipeline and
 * then has no assembly to show. So the twin gets an empty one. */
static VkPipeline twin_compile(const struct device *device, enum pipeline_type type,
                               const union create_info *info)
{
    static const VkPipelineCacheCreateInfo empty = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    VkPipeline twin;
    struct create_call call = {type, .count = 1, .infos = info, .created = &twin};
    if (FUNCTION(CreatePipelineCache)(device->handle, &empty, NULL, &call.cache) != VK_SUCCESS)
        return VK_NULL_HANDLE;
    const VkResult result = create_call_pass_on(device, device->handle, &call);
    FUNCTION(DestroyPipelineCache)(device->handle, call.cache, NULL);
    return result == VK_SUCCESS ? twin : VK_NULL_HANDLE;
}

static VkPipeline twin_create(const struct device *device, const struct create_call *call,
                              uint32_t index, const struct pipeline_parts *parts,
                              const VkPipeline *libraries)
{
    union create_info info = create_info_copy(call, index);
    struct chain_copy *copies = NULL;
    VkPipeline twin = twin_info_make(call->type, parts, libraries, &info, &copies)
                          ? twin_compile(device, call->type, &info)
                          : VK_NULL_HANDLE;
    chain_copies_free(&copies);
    return twin;
}

static void capture(const struct device *device, const struct create_call *call, uint32_t index,
                    const struct pipeline_parts *parts, const VkPipeline *libraries,
                    struct stage_set *set)
{
    const unsigned build = build_of(call->type, parts);
    VkPipeline twin = twin_create(device, call, index, parts, libraries);
    if (!twin)
        return;
    /* Another thread may have been at the same shader. The lock keeps a quick build's figures from
     * being written after an optimized one's. */
    os_lock(&describe_lock);
    if (set->captured < build) {
        set->captured = build;
        executables_describe(device, set, twin, libraries,
                             is_quick_link(call->type, parts) ? parts->library_count : 0);
    }
    os_unlock(&describe_lock);
    device->next.DestroyPipeline(device->handle, twin, NULL);
}

/* For the caller to free. NULL if a library has no twin, or memory is out. */
static VkPipeline *library_twins(struct device *device, const struct pipeline_parts *parts)
{
    VkPipeline *twins = calloc(parts->library_count + 1, sizeof(VkPipeline));
    if (!twins)
        device_note_out_of_memory(device);
    for (uint32_t i = 0; twins && i < parts->library_count; i++) {
        const struct pipeline *library =
            object_find(device, OBJECT_PIPELINE, HANDLE_BITS(parts->libraries[i]));
        if (!library || !(twins[i] = library->twin)) {
            free(twins);
            return NULL;
        }
    }
    return twins;
}

VkPipeline capture_pipeline(struct device *device, const struct create_call *call, uint32_t index,
                            struct stage_set *set)
{
    const struct pipeline_parts parts = create_info_parts(call, index);
    VkPipeline twin = VK_NULL_HANDLE;
    VkPipeline *libraries = can_compile(&parts) ? library_twins(device, &parts) : NULL;
    if (!libraries)
        return twin;
    if (parts.flags & FLAG(LIBRARY_BIT_KHR))
        API_ZONE(CAPTURE_ZONE, twin = twin_create(device, call, index, &parts, libraries));
    else if (set && set->captured < build_of(call->type, &parts))
        API_ZONE(CAPTURE_ZONE, capture(device, call, index, &parts, libraries, set));
    free(libraries);
    return twin;
}
