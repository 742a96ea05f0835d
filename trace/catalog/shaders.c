/* The records of shaders are kept as they are, since their names are looked up only when read. */
#include "trace/catalog/shaders.h"

#include "format/apis.h"
#include "trace/catalog/names.h"

#include <math.h>

/* Each entry's owner is its source. */
struct kept_shader {
    struct map_entry entry; /* by id */
    struct shader_record record;
};

struct kept_detail {
    struct map_entry entry; /* by a hash of its shader, part and name */
    union {
        struct shader_statistic_record statistic;
        struct shader_code_record use;
    };
};

struct kept_code {
    struct map_entry entry; /* by id */
    size_t size;
    uint8_t bytes[];
};

static void keep_detail(struct map *map, const struct source *source, const uint64_t key[3],
                        struct kept_detail detail, struct error_log *errors)
{
    struct kept_detail *kept =
        map_get_or_fail(map, source, hash_bytes(0, key, 3 * sizeof *key), sizeof *kept, errors);
    if (kept) {
        detail.entry = kept->entry;
        *kept = detail;
    }
}

static void keep_shader(struct map *map, const struct source *source, struct fields *in,
                        struct error_log *errors)
{
    struct shader_record record;
    struct kept_shader *kept = shader_record_get(in, &record)
                                   ? map_get_or_fail(map, source, record.id, sizeof *kept, errors)
                                   : NULL;
    if (kept)
        kept->record = record;
}

/* The first definition of an id holds. */
static void keep_code(struct map *map, const struct source *source, struct fields *in,
                      struct error_log *errors)
{
    struct code_record record;
    if (!code_record_get(in, &record) || map_find(map, source, record.id))
        return;
    const size_t size = fields_left(in);
    struct kept_code *kept = map_get_or_fail(map, source, record.id, sizeof *kept + size, errors);
    if (kept)
        memcpy(kept->bytes, in->next, kept->size = size);
}

void shader_definitions_take(struct shader_definitions *all, const struct source *source,
                             struct record *record, struct error_log *errors)
{
    struct kept_detail detail = {0};
    const struct shader_statistic_record *statistic = &detail.statistic;
    const struct shader_code_record *use = &detail.use;
    switch (record->type) {
    case RECORD_SHADER:
        keep_shader(&all->shaders, source, &record->fields, errors);
        break;
    case RECORD_SHADER_STATISTIC:
        if (shader_statistic_record_get(&record->fields, &detail.statistic))
            keep_detail(&all->statistics, source,
                        (uint64_t[]){statistic->shader, statistic->part, statistic->name}, detail,
                        errors);
        break;
    case RECORD_SHADER_CODE:
        if (shader_code_record_get(&record->fields, &detail.use))
            keep_detail(&all->code_uses, source, (uint64_t[]){use->shader, use->part, use->format},
                        detail, errors);
        break;
    default:
        keep_code(&all->code, source, &record->fields, errors);
    }
}

static void deliver_shader(struct sink *sink, const struct source *source,
                           const struct shader_record *record)
{
    const char *id = name_text(source, record->id, UNNAMED);
    const char *given_name = name_text(source, record->given_name, NULL);
    const struct trace_shader shader = {
        .process = source->process,
        .id = id,
        .name = given_name ? given_name : name_text(source, record->made_up_name, id),
        .is_named = given_name != NULL,
        .hint = name_text(source, record->hint, ""),
        .api = api_name(record->api),
        .kind = name_text(source, record->kind, ""),
        .stages = name_text(source, record->stages, ""),
        .entry_points = name_text(source, record->entry_points, ""),
        .stage_hashes = name_text(source, record->stage_hashes, ""),
        .specialization = name_text(source, record->specialization, ""),
        .workgroup_size = name_text(source, record->workgroup_size, ""),
        .creation_count = record->creations,
        .cache_miss_count = record->cache_misses,
        .total_creation_ns = ns_of_field(record->all_creations_ns),
        .created_ns = record->creations ? time_of_field(source, record->created_when) : 0,
        .created_tid = record->created_tid,
        .created_frame = record->created_frame,
        .creation_ns = ns_of_field(record->first_creation_ns),
        .cache = record->cache == SHADER_CACHE_HIT    ? TRACE_CACHE_HIT
                 : record->cache == SHADER_CACHE_MISS ? TRACE_CACHE_MISS
                                                      : TRACE_CACHE_UNKNOWN,
    };
    DELIVER(sink, shader, &shader);
}

static void deliver_statistic(struct sink *sink, const struct source *source,
                              const struct shader_statistic_record *record)
{
    const struct typed_value *value = &record->value;
    const struct trace_shader_statistic statistic = {
        .process = source->process,
        .shader = name_text(source, record->shader, UNNAMED),
        .part = name_text(source, record->part, ""),
        .name = name_text(source, record->name, UNNAMED),
        .value = value->type == VALUE_DOUBLE ? value->real
                 : value->type == VALUE_INT  ? (double)value->integer
                                             : (double)value->natural,
        .is_whole = value->type == VALUE_UINT,
        .whole_value = value->natural,
    };
    if (!isfinite(statistic.value))
        loss_count(sink, source, LOSS_NOT_FINITE);
    else if (value->type <= VALUE_DOUBLE)
        DELIVER(sink, shader_statistic, &statistic);
}

void shader_definitions_deliver(const struct shader_definitions *all, struct sink *sink)
{
    for (MAP_EACH(kept_shader, each, &all->shaders))
        deliver_shader(sink, each->entry.owner, &each->record);
    for (MAP_EACH(kept_detail, each, &all->statistics))
        deliver_statistic(sink, each->entry.owner, &each->statistic);
    for (MAP_EACH(kept_detail, each, &all->code_uses)) {
        const struct source *source = each->entry.owner;
        /* Code precedes its use, so only damage, which is counted, can have taken it. */
        const struct kept_code *kept = map_find(&all->code, source, each->use.code);
        if (!kept)
            continue;
        const struct trace_shader_code code = {source->process,
                                               name_text(source, each->use.shader, UNNAMED),
                                               name_text(source, each->use.part, ""),
                                               name_text(source, each->use.format, ""),
                                               kept->bytes,
                                               kept->size};
        DELIVER(sink, shader_code, &code);
    }
}

void shader_definitions_free(struct shader_definitions *all)
{
    map_clear(&all->shaders);
    map_clear(&all->statistics);
    map_clear(&all->code_uses);
    map_clear(&all->code);
}
