/* The table of stage sets, and how each is described to the trace. */
#include "gpu/vulkan/shaders/stage_sets.h"

#include "base/array.h"
#include "cpu/losses.h"
#include "format/hash.h"
#include "gpu/handle_map.h"

#include <inttypes.h>
#include <stdio.h>

#define STAGE(name) VK_SHADER_STAGE_##name

/* In the order of execution. */
static const struct {
    VkShaderStageFlags bit;
    const char *name;
} stage_kinds[] = {
    {STAGE(VERTEX_BIT), "vertex"},
    {STAGE(TESSELLATION_CONTROL_BIT), "tessellation control"},
    {STAGE(TESSELLATION_EVALUATION_BIT), "tessellation evaluation"},
    {STAGE(GEOMETRY_BIT), "geometry"},
    {STAGE(TASK_BIT_EXT), "task"},
    {STAGE(MESH_BIT_EXT), "mesh"},
    {STAGE(FRAGMENT_BIT), "fragment"},
    {STAGE(COMPUTE_BIT), "compute"},
    {STAGE(RAYGEN_BIT_KHR), "ray generation"},
    {STAGE(INTERSECTION_BIT_KHR), "intersection"},
    {STAGE(ANY_HIT_BIT_KHR), "any hit"},
    {STAGE(CLOSEST_HIT_BIT_KHR), "closest hit"},
    {STAGE(MISS_BIT_KHR), "miss"},
    {STAGE(CALLABLE_BIT_KHR), "callable"},
    {~0u, "other"},
};

enum { MOST_KEPT_STAGES = 16 };

/* Its lock also covers the hints. */
static struct handle_map sets = HANDLE_MAP_ON_FIRST_USE(16384);
OS_UNLOCK_IN_CHILD(&sets.lock)

static size_t stage_order(const struct stage *stage)
{
    size_t order = 0;
    while (stage_kinds[order].bit != ~0u && stage_kinds[order].bit != stage->bit)
        order++;
    return order;
}

static const char *stage_name(const struct stage *stage)
{
    return stage_kinds[stage_order(stage)].name;
}

void stage_names_add(struct short_text *text, const char *separator, VkShaderStageFlags bits)
{
    for (size_t i = 0; bits; bits &= ~stage_kinds[i++].bit) {
        if (bits & stage_kinds[i].bit)
            short_text_add(text, separator, "%s", stage_kinds[i].name);
    }
}

static int compare_stages(const void *first, const void *second)
{
    const struct stage *a = first, *b = second;
    return a->bit != b->bit && stage_order(a) != stage_order(b)
               ? COMPARE(stage_order(a), stage_order(b))
               : COMPARE(a->hash, b->hash);
}

/* The fragment stage says most about a draw, since many draws share one vertex stage. It is the
 * last, if there is one. */
static size_t main_stage(const struct stage *stages, size_t count)
{
    return stages[count - 1].bit == STAGE(FRAGMENT_BIT) ? count - 1 : 0;
}

static struct hint hint_of(const struct stage *stages, size_t count)
{
    struct hint best = stages[main_stage(stages, count)].hint;
    for (size_t i = 0; i < count; i++)
        best = stages[i].hint.kind > best.kind ? stages[i].hint : best;
    return best;
}

static struct shader *describe(const struct stage *stages, size_t count, enum set_kind kind,
                               uint64_t hash)
{
    static const char *const kinds[] = {"pipeline", "library", "shader objects"};
    /* Too much for the stack of some threads. */
    struct {
        struct short_text stages, entry_points, hashes, specialization;
    } *lists = calloc(1, sizeof *lists);
    if (!lists) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return NULL;
    }
    struct shader_description description = {
        .hash = hash,
        .api = GPU_API_VULKAN,
        .kind = kinds[kind],
        .hint = hint_of(stages, count).text,
        .stages = lists->stages.bytes,
        .entry_points = lists->entry_points.bytes,
        .stage_hashes = lists->hashes.bytes,
        .specialization = count > 1 ? lists->specialization.bytes : stages->specialization,
    };
    for (const struct stage *stage = stages; stage < stages + count; stage++) {
        short_text_add(&lists->stages, ", ", "%s", stage_name(stage));
        short_text_add(&lists->entry_points, ", ", "%s", stage->entry_point);
        short_text_add(&lists->hashes, ", ", "%08" PRIx64, stage->code_hash >> 32);
        if (stage->specialization)
            short_text_add(&lists->specialization, "; ", "%s: %s", stage_name(stage),
                           stage->specialization);
        if (stage->workgroup_size[0]) /* a mesh stage's replaces a task stage's */
            memcpy(description.workgroup_size, stage->workgroup_size, sizeof stage->workgroup_size);
    }
    struct shader *shader = shader_define(&description);
    free(lists);
    return shader;
}

/* Ray tracing may have many stages of a kind, which are numbered from the second on. */
static void add_spirv(const struct shader *shader, const struct stage *stages, size_t count)
{
    for (size_t i = 0, number = 0; i < count; i++) {
        const struct stage *stage = &stages[i];
        number = i && stage[-1].bit == stage->bit ? number + 1 : 1;
        if (!stage->spirv)
            continue;
        char part[48];
        snprintf(part, sizeof part, "%s %zu", stage_name(stage), number);
        shader_add_code(shader, number > 1 ? part : stage_name(stage), "spirv", stage->spirv);
    }
}

/* A game may link thousands of ray tracing stages anew for each material that it loads. Only a
 * library needs them all, for those that link it. */
static size_t kept_count(enum set_kind kind, size_t count)
{
    return kind == SET_LIBRARY || count < MOST_KEPT_STAGES ? count : MOST_KEPT_STAGES;
}

static struct stage_set *set_add(enum set_kind kind, uint64_t hash, const struct stage *stages,
                                 size_t count)
{
    const size_t kept = kept_count(kind, count);
    struct stage_set *fresh = calloc(1, sizeof *fresh + kept * sizeof *stages), *set = NULL;
    if (fresh) {
        fresh->count = kept;
        memcpy(fresh->stages, stages, kept * sizeof *stages);
        /* The last that is kept speaks for the rest. */
        fresh->stages[kept - 1].hint = hint_of(&stages[kept - 1], count - kept + 1);
        fresh->shader = describe(stages, count, kind, hash);
    }
    if (!fresh || (fresh->shader && !(set = handle_map_add(&sets, 0, hash, fresh))))
        loss_count(LOSS_OUT_OF_MEMORY, 1);
    if (set && set == fresh)
        add_spirv(set->shader, stages, count);
    else
        free(fresh);
    return set;
}

struct stage_set *stage_set_find(uint64_t hash)
{
    return handle_map_find_if_used(&sets, 0, hash);
}

void stage_set_name_stage(struct stage_set *set, size_t index, const char *name)
{
    os_lock(&sets.lock);
    set->stages[index].hint = (struct hint){HINT_GIVEN, name};
    shader_set_hint(set->shader, hint_of(set->stages, set->count).text);
    os_unlock(&sets.lock);
}

/* The same code may come again, from a module that has a name. */
static void hints_improve(struct stage_set *set, const struct stage *stages)
{
    os_lock(&sets.lock);
    for (size_t i = 0; i < set->count; i++) {
        if (stages[i].hint.kind > set->stages[i].hint.kind) {
            set->stages[i].hint = stages[i].hint;
            shader_set_hint(set->shader, hint_of(set->stages, set->count).text);
        }
    }
    os_unlock(&sets.lock);
}

struct stage_set *stage_set_get(enum set_kind kind, struct stage *stages, size_t count)
{
    if (!count)
        return NULL;
    qsort(stages, count, sizeof *stages, compare_stages);
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash += stages[i].hash;
    /* A library may hold every stage of the pipeline that links it, and has its own creation. */
    if (kind == SET_LIBRARY)
        hash = hash_word(hash, SET_LIBRARY);
    struct stage_set *set = stage_set_find(hash);
    if (!set)
        return set_add(kind, hash, stages, count);
    if (set->count != kept_count(kind, count)) /* their hashes collide */
        return NULL;
    hints_improve(set, stages);
    return set;
}

void stage_set_copy(const struct stage_set *set, const char *name, struct stage *stages)
{
    os_lock(&sets.lock);
    memcpy(stages, set->stages, set->count * sizeof *stages);
    os_unlock(&sets.lock);
    for (size_t i = 0; i < set->count; i++)
        stages[i].module = NULL;
    if (name)
        stages[main_stage(stages, set->count)].hint = (struct hint){HINT_GIVEN, name};
}
