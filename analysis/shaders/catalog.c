/* Gathers each shader's description, statistics and code. */
#include "analysis/shaders/catalog.h"

#include "analysis/selection.h"

static struct shader_facts *facts_of(struct shader_catalog *catalog,
                                     const struct trace_process *process, const char *id)
{
    struct shader_facts *facts = map_named(&catalog->shaders, process->index, id, sizeof *facts);
    if (!facts->shader.process) {
        facts->shader = (struct trace_shader){.process = process,
                                              .id = facts->entry.name,
                                              .name = facts->entry.name,
                                              .hint = "",
                                              .api = "",
                                              .kind = "",
                                              .stages = "",
                                              .entry_points = "",
                                              .stage_hashes = "",
                                              .specialization = "",
                                              .workgroup_size = ""};
        facts->figures = shader_figures_of(NULL, 0, NULL);
    }
    return facts;
}

/* A process that recorded several times repeats its shaders, with counts that have only grown. */
void shader_catalog_add(struct shader_catalog *catalog, const struct trace_shader *shader)
{
    struct shader_facts *facts = facts_of(catalog, shader->process, shader->id);
    if (shader->creation_count >= facts->shader.creation_count)
        facts->shader = *shader;
}

void shader_catalog_add_statistic(struct shader_catalog *catalog,
                                  const struct trace_shader_statistic *statistic)
{
    struct shader_facts *facts = facts_of(catalog, statistic->process, statistic->shader);
    size_t place = facts->statistics.count;
    for (ARRAY_EACH(known, facts->statistics)) {
        if (strcmp(known->part, statistic->part) != 0)
            continue;
        if (strcmp(known->name, statistic->name) == 0) {
            *known = *statistic;
            return;
        }
        place = (size_t)(known - facts->statistics.items) + 1;
    }
    ARRAY_INSERT(facts->statistics, place, *statistic);
}

void shader_catalog_add_code(struct shader_catalog *catalog, const struct trace_shader_code *code)
{
    struct shader_facts *facts = facts_of(catalog, code->process, code->shader);
    for (ARRAY_EACH(known, facts->codes)) {
        if (strcmp(known->part, code->part) == 0 && strcmp(known->format, code->format) == 0) {
            *known = *code;
            return;
        }
    }
    ARRAY_APPEND(facts->codes, *code);
}

void shader_catalog_add_queue(struct shader_catalog *catalog, const struct trace_queue *queue)
{
    ARRAY_APPEND(catalog->queues, queue);
}

/* NULL unless the process uses exactly one device through the shader's API. */
static const char *device_of(const struct shader_catalog *catalog,
                             const struct trace_shader *shader)
{
    const char *device = NULL;
    for (ARRAY_EACH(queue, catalog->queues)) {
        if ((*queue)->process != shader->process || strcmp((*queue)->api, shader->api) != 0)
            continue;
        if (device && strcmp(device, (*queue)->device) != 0)
            return NULL;
        device = (*queue)->device;
    }
    return device;
}

void shader_catalog_finish(struct shader_catalog *catalog)
{
    for (MAP_EACH(shader_facts, facts, &catalog->shaders))
        if (facts->statistics.count)
            facts->figures = shader_figures_of(facts->statistics.items, facts->statistics.count,
                                               device_of(catalog, &facts->shader));
}

void shader_catalog_free(struct shader_catalog *catalog)
{
    for (MAP_EACH(shader_facts, facts, &catalog->shaders)) {
        free(facts->statistics.items);
        free(facts->codes.items);
    }
    map_clear(&catalog->shaders);
    free(catalog->queues.items);
}

const struct shader_facts *shader_catalog_get(struct shader_catalog *catalog,
                                              const struct trace_process *process, const char *id)
{
    return facts_of(catalog, process, id);
}

const struct shader_facts *shader_of_zone(struct shader_catalog *catalog,
                                          const struct trace_process *process,
                                          const struct trace_zone *zone)
{
    for (size_t i = 0; i < zone->argument_count; i++) {
        const struct trace_argument *argument = &zone->arguments[i];
        if (argument->type == TRACE_STRING && strcmp(argument->key, "shader") == 0)
            return facts_of(catalog, process, argument->string_value);
    }
    return NULL;
}

bool shader_matches(const struct trace_shader *shader, const char *pattern)
{
    return pattern_matches(pattern, shader->name) ||
           (shader->hint[0] && pattern_matches(pattern, shader->hint)) ||
           (strlen(pattern) >= SHORT_ID_SIZE && strncmp(pattern, shader->id, strlen(pattern)) == 0);
}
