/* The table of shaders by hash, and the definitions that describe them. */
#include "gpu/shaders.h"

#include "cpu/losses.h"
#include "cpu/permanent.h"
#include "cpu/shared_events.h"
#include "cpu/thread.h"
#include "gpu/handle_map.h"

#include <inttypes.h>
#include <stdio.h>

#define HINT_MAX_SIZE 200u

static struct handle_map shaders = HANDLE_MAP_ON_FIRST_USE(4096);
OS_UNLOCK_IN_CHILD(&shaders.lock)

/* The map has no key of 0. */
static uint64_t key_of(uint64_t hash)
{
    return hash ? hash : 1;
}

static struct shader *shader_find(uint64_t hash)
{
    return handle_map_find_if_used(&shaders, 0, key_of(hash));
}

/* With the definitions' lock. */
static void shader_write(const struct shader *shader)
{
    uint8_t fields[shader_record_max_size];
    keyed_record_set_locked(RECORD_SHADER, fields,
                            (size_t)(shader_record_put(fields, &shader->record) - fields));
}

static struct shader *shader_add(uint64_t hash, const struct name_entry *made_up_name,
                                 const struct shader_record *record)
{
    struct shader *shader = permanent_alloc(sizeof *shader);
    if (shader) {
        *shader = (struct shader){(uint32_t)record->id, made_up_name, hash, *record};
        shader = handle_map_add(&shaders, 0, key_of(hash), shader);
    }
    if (!shader) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return NULL;
    }
    definitions_lock();
    shader_write(shader);
    definitions_unlock();
    return shader;
}

static uint32_t name_if_any(const char *text)
{
    return text && *text ? name_id(text) : 0;
}

/* One hint can stand for many shaders, as a source file does for its variants, so the name has some
 * of the id too. Shader objects are named as a pipeline of the same code is. */
static const struct name_entry *name_make_up(uint64_t hash, const char *hint, const char *kind)
{
    char name[HINT_MAX_SIZE + 16];
    if (hint && *hint) {
        size_t size = strnlen(hint, HINT_MAX_SIZE);
        while (size && ((uint8_t)hint[size] & 0xc0) == 0x80)
            size--;
        snprintf(name, sizeof name, "%.*s %06" PRIx64, (int)size, hint, hash >> 40);
    } else {
        snprintf(name, sizeof name, "%s %012" PRIx64, kind, hash >> 16);
    }
    return name_find(name);
}

static uint32_t size_name(const uint32_t size[3])
{
    char text[40];
    snprintf(text, sizeof text, "%" PRIu32 "x%" PRIu32 "x%" PRIu32, size[0], size[1], size[2]);
    return size[0] ? name_id(text) : 0;
}

struct shader *shader_define(const struct shader_description *description)
{
    struct shader *known = shader_find(description->hash);
    if (known)
        return known;
    char id[16];
    snprintf(id, sizeof id, "%012" PRIx64, description->hash >> 16);
    const struct name_entry *made_up_name =
        name_make_up(description->hash, description->hint,
                     description->api == GPU_API_VULKAN ? "pipeline" : description->kind);
    if (!made_up_name)
        return NULL;
    const struct shader_record record = {
        .id = name_id(id),
        .api = description->api,
        .kind = name_id(description->kind),
        .made_up_name = made_up_name->id,
        .hint = name_if_any(description->hint),
        .stages = name_if_any(description->stages),
        .entry_points = name_if_any(description->entry_points),
        .stage_hashes = name_if_any(description->stage_hashes),
        .specialization = name_if_any(description->specialization),
        .workgroup_size = size_name(description->workgroup_size),
    };
    return record.id ? shader_add(description->hash, made_up_name, &record) : NULL;
}

void shader_note_name(struct shader *shader, uint32_t name)
{
    if (!shader)
        return;
    definitions_lock();
    shader->record.given_name = name;
    shader_write(shader);
    definitions_unlock();
}

void shader_set_hint(struct shader *shader, const char *hint)
{
    const struct name_entry *name = shader && *hint ? name_make_up(shader->hash, hint, "") : NULL;
    if (!name || name == shader->made_up_name)
        return;
    const uint32_t hint_id = name_id(hint);
    definitions_lock();
    shader->made_up_name = name;
    shader->record.made_up_name = name->id;
    shader->record.hint = hint_id;
    shader_write(shader);
    definitions_unlock();
}

void shader_note_creation(struct shader *shader, int64_t start_ns, int64_t duration_ns,
                          enum shader_cache cache)
{
    if (!shader)
        return;
    const uint32_t tid = thread_id();
    const uint64_t frame = frame_current();
    struct shader_record *record = &shader->record;
    definitions_lock();
    if (record->creations++ == 0) {
        record->created_when = (uint64_t)start_ns;
        record->created_tid = tid;
        record->created_frame = frame;
        record->cache = cache;
        record->first_creation_ns = (uint64_t)duration_ns;
    }
    record->all_creations_ns += (uint64_t)duration_ns;
    record->cache_misses += cache == SHADER_CACHE_MISS;
    shader_write(shader);
    definitions_unlock();
}

void shader_extend_creation(struct shader *shader, int64_t duration_ns)
{
    if (!shader)
        return;
    definitions_lock();
    if (shader->record.creations == 1)
        shader->record.first_creation_ns += (uint64_t)duration_ns;
    shader->record.all_creations_ns += (uint64_t)duration_ns;
    shader_write(shader);
    definitions_unlock();
}

void shader_note_workgroup_size(struct shader *shader, const uint32_t size[3])
{
    if (!shader)
        return;
    const uint32_t name = size_name(size);
    definitions_lock();
    shader->record.workgroup_size = name;
    shader_write(shader);
    definitions_unlock();
}

static void zone_add_name(uint32_t key, uint32_t name)
{
    FIELDS_ENCODE(fields, argument_record, key, {VALUE_NAME, .natural = name});
    thread_write(RECORD_ZONE_ARGUMENT, fields.bytes, fields.size);
}

void shader_describe_call(const struct shader *shader, enum shader_cache cache)
{
    if (shader)
        zone_add_name(FIXED_NAME("shader"), shader->id);
    if (cache != SHADER_CACHE_UNKNOWN)
        zone_add_name(FIXED_NAME("cache"),
                      cache == SHADER_CACHE_HIT ? FIXED_NAME("hit") : FIXED_NAME("miss"));
}

void shader_add_statistic(const struct shader *shader, const char *part, const char *name,
                          struct typed_value value)
{
    if (!shader)
        return;
    FIELDS_ENCODE(fields, shader_statistic_record, shader->id, name_id(part), name_id(name), value);
    lasting_record_add(RECORD_SHADER_STATISTIC, fields.bytes, fields.size);
}

uint32_t code_keep(const void *bytes, size_t size)
{
    return size ? lasting_record_add(RECORD_CODE, bytes, size) : 0;
}

void shader_add_code(const struct shader *shader, const char *part, const char *format,
                     uint32_t code)
{
    if (!shader || !code)
        return;
    FIELDS_ENCODE(fields, shader_code_record, shader->id, name_id(part), name_id(format), code);
    lasting_record_add(RECORD_SHADER_CODE, fields.bytes, fields.size);
}
