/* Shader objects. Those that are linked are one shader from their creation. Any other is a shader
 * of its own, and part of another for each combination that is drawn with. */
#include "cpu/thread.h"
#include "gpu/vulkan/shaders/lookup.h"
#include "gpu/vulkan/shaders/modules.h"

#define SHADER_CREATE_LINK_STAGE_BIT 1u /* newer than some of the headers that we build with */
#define MOST_STAGES 8

struct shader_object {
    struct object object;
    struct stage stage;
    struct stage_set *alone; /* NULL if it is linked */
    const struct name_entry *_Atomic name;
};

/* How often a shader object has been named. A set tells the trace its name when this has changed,
 * and not at each use. */
static atomic_uint renames;

static struct shader_object *shader_object_add(struct device *device, VkShaderEXT handle,
                                               const VkShaderCreateInfoEXT *info,
                                               const void *caller)
{
    struct stage stage;
    if (!handle || !stage_of_object(&stage, device, info, caller))
        return NULL;
    struct shader_object *object = calloc(1, sizeof *object);
    if (object) {
        object->stage = stage;
        object->alone = info->flags & SHADER_CREATE_LINK_STAGE_BIT
                            ? NULL
                            : stage_set_get(SET_SHADER_OBJECTS, &stage, 1);
    }
    return object_adopt(device, OBJECT_SHADER, HANDLE_BITS(handle), (struct object *)object);
}

/* After a failure, the shaders that were not made are null, and the others are valid. There is no
 * creation feedback, so they share the call's time evenly. Returns the slowest, or NULL. */
static const struct stage_set *shader_objects_add(struct device *device, uint32_t count,
                                                  const VkShaderCreateInfoEXT *infos,
                                                  const VkShaderEXT *created, int64_t start_ns,
                                                  const void *caller)
{
    const int64_t call_ns = os_monotonic_ns() - start_ns;
    int64_t made = 0;
    for (uint32_t i = 0; i < count; i++)
        made += created[i] != VK_NULL_HANDLE;
    if (!made)
        return NULL;
    struct stage linked[MOST_STAGES];
    size_t linked_count = 0;
    const struct stage_set *slowest = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const struct shader_object *object =
            shader_object_add(device, created[i], &infos[i], caller);
        if (object && object->alone) {
            shader_note_creation(object->alone->shader, start_ns, call_ns / made,
                                 SHADER_CACHE_UNKNOWN);
            slowest = slowest ? slowest : object->alone;
        } else if (object && infos[i].flags & SHADER_CREATE_LINK_STAGE_BIT &&
                   linked_count < MOST_STAGES) {
            linked[linked_count++] = object->stage;
        }
    }
    const struct stage_set *set = stage_set_get(SET_SHADER_OBJECTS, linked, linked_count);
    if (set) {
        shader_note_creation(set->shader, start_ns, call_ns * (int64_t)linked_count / made,
                             SHADER_CACHE_UNKNOWN);
        slowest = set;
    }
    return slowest;
}

VkResult hook_CreateShadersEXT(VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT *infos,
                               const VkAllocationCallbacks *allocator, VkShaderEXT *created)
{
    static gpuzone_site site = API_SITE("vkCreateShadersEXT");
    struct device *device = device_of(handle);
    const uint64_t start_ticks = thread_zone_begin(&site);
    const int64_t start_ns = os_monotonic_ns();
    const VkResult result = device->next.CreateShadersEXT(handle, count, infos, allocator, created);
    const struct stage_set *slowest =
        device->instance ? shader_objects_add(device, count, infos, created, start_ns, HOOK_CALLER)
                         : NULL;
    if (slowest && start_ticks)
        shader_describe_call(slowest->shader, SHADER_CACHE_UNKNOWN);
    thread_zone_end(start_ticks);
    return result;
}

void shader_object_set_name(const struct device *device, uint64_t handle,
                            const struct name_entry *name)
{
    struct shader_object *object = object_find(device, OBJECT_SHADER, handle);
    if (!object)
        return;
    object->name = name;
    renames++;
    if (name && object->alone)
        shader_note_name(object->alone->shader, name->id);
}

/* The objects' different names, and then the made-up one if any has none. NULL if none has one. */
static __attribute__((noinline)) const struct name_entry *
names_join(const struct shader_object *const *objects, size_t count, const struct shader *shader)
{
    const struct name_entry *names[MOST_STAGES + 1];
    size_t name_count = 0;
    bool has_unnamed = false;
    for (size_t i = 0; i < count; i++) {
        const struct name_entry *name = objects[i]->name;
        has_unnamed |= !name;
        if (name && (!name_count || name != names[name_count - 1]))
            names[name_count++] = name;
    }
    if (name_count && has_unnamed)
        names[name_count++] = shader->made_up_name;
    if (name_count < 2)
        return name_count ? names[0] : NULL;
    struct short_text text = {0};
    for (size_t i = 0; i < name_count; i++)
        short_text_add(&text, " + ", "%s", names[i]->bytes);
    return name_find(text.bytes);
}

static __attribute__((noinline)) struct stage_set *
set_of_objects(const struct shader_object *const *objects, size_t count)
{
    struct stage stages[MOST_STAGES];
    for (size_t i = 0; i < count; i++)
        stages[i] = objects[i]->stage;
    return stage_set_get(SET_SHADER_OBJECTS, stages, count);
}

struct used_shader shader_of_objects(struct device *device, const uint64_t *handles, size_t count)
{
    /* The stages' bits in the order of execution: task and mesh come before fragment. */
    static const uint8_t order[MOST_STAGES] = {0, 1, 2, 3, 6, 7, 4, 5};
    const struct shader_object *objects[MOST_STAGES];
    size_t found = 0;
    uint64_t hash = 0;
    bool has_name = false;
    for (size_t i = 0; i < MOST_STAGES; i++) {
        if (order[i] >= count || !handles[order[i]])
            continue;
        const struct shader_object *object = object_find(device, OBJECT_SHADER, handles[order[i]]);
        if (!object)
            return (struct used_shader){NULL, NULL};
        objects[found++] = object;
        hash += object->stage.hash;
        has_name |= object->name != NULL;
    }
    struct stage_set *set = found ? stage_set_find(hash) : NULL;
    if (!set && (!found || !(set = set_of_objects(objects, found))))
        return (struct used_shader){NULL, NULL};
    const struct name_entry *name = has_name ? names_join(objects, found, set->shader) : NULL;
    if (name && set->renames != renames) {
        set->renames = renames;
        shader_note_name(set->shader, name->id);
    }
    return (struct used_shader){set->shader, name ? name : set->shader->made_up_name};
}
