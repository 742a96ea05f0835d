/* Writes the records of shaders through the builder. */
#include "tests/shaders/scene.h"

#include <stdlib.h>
#include <string.h>

static int64_t time_of(const struct shader_scene *scene, int us)
{
    return scene->frame_ns + (int64_t)us * 1000;
}

void scene_begin(struct shader_scene *scene)
{
    scene->api = scene->api ? scene->api : GPU_API_VULKAN;
    scene->path = scratch_path("scene.gpuz");
    scene->builder = builder_create(scene->path);
    scene->source = builder_process(scene->builder, SCENE_PID, "game", SCENE_START_NS);
    scene->frame_ns = SCENE_START_NS;
    scene->thread = builder_thread(scene->source, SCENE_TID, "loader");
    builder_zone(scene->thread, "load", SCENE_START_NS, SCENE_START_NS + 1);
    scene->queue = builder_bare_stream(scene->source, STREAM_QUEUE, 0);
    RECORD(scene->queue, SCENE_START_NS, QUEUE, UINT(builder_next_header(scene->queue).stream),
           UINT(scene->api), NAME("queue"), NAME(scene->device ? scene->device : "device"),
           NAME(scene->driver ? scene->driver : "driver"), DOUBLE(1), UINT(64));
}

void scene_end_frame(struct shader_scene *scene)
{
    builder_results(scene->queue, builder_submit(scene->queue, SCENE_TID, time_of(scene, 0)),
                    time_of(scene, 999));
    scene->frame_ns = time_of(scene, 1000);
    builder_frame(scene->source, "frame", scene->frame_ns);
}

const char *scene_end(struct shader_scene *scene)
{
    builder_stop(scene->source, time_of(scene, 1000));
    builder_close(scene->builder);
    return scene->path;
}

const char *scene_add_shader(struct shader_scene *scene, struct scene_shader shader)
{
    const char *made_up = shader.hint ? test_format("%s %.6s", shader.hint, shader.id)
                                      : test_format("pipeline %s", shader.id);
    const int64_t ns = (int64_t)shader.creation_us * 1000;
    RECORD(builder_definitions(scene->source), SCENE_START_NS, SHADER, NAME(shader.id),
           UINT(scene->api), NAME("pipeline"), NAME(shader.name), NAME(made_up), NAME(shader.hint),
           NAME(shader.stages ? shader.stages : "compute"), NAME("main"), NAME(shader.stage_hashes),
           NAME(shader.specialization), NAME(shader.stages ? NULL : "8x8x1"),
           UINT(shader.created_us > 0), UINT(shader.cache == SHADER_CACHE_MISS), UINT(ns),
           UINT(time_of(scene, shader.created_us)), UINT(shader.tid ? shader.tid : SCENE_TID),
           UINT((scene->frame_ns - SCENE_START_NS) / 1000000 + 1), UINT(ns), UINT(shader.cache));
    return shader.name ? shader.name : made_up;
}

void scene_add_statistic(struct shader_scene *scene, const char *id, const char *part,
                         const char *name, uint64_t value)
{
    RECORD(builder_definitions(scene->source), SCENE_START_NS, SHADER_STATISTIC, NAME(id),
           NAME(part), NAME(name), UINT(VALUE_UINT), UINT(value));
}

void scene_add_code(struct shader_scene *scene, const char *id, const char *part,
                    const char *format, const void *bytes, size_t size)
{
    struct builder_stream *definitions = builder_definitions(scene->source);
    const uint64_t code = 100000 + scene->code_count++; /* above any name's id */
    uint8_t *fields = test_keep(malloc(size + 16)), *end = put_uint(fields, code);
    memcpy(end, bytes, size);
    builder_record(definitions, SCENE_START_NS, RECORD_CODE, fields, (size_t)(end - fields) + size);
    RECORD(definitions, SCENE_START_NS, SHADER_CODE, NAME(id), NAME(part), NAME(format),
           UINT(code));
}

void scene_open(struct shader_scene *scene, enum mark_scope scope, const char *name, int us,
                struct scene_zone zone)
{
    const struct trace_argument counts[] = {
        {"shader_count", TRACE_UINT, .unsigned_value = zone.shader_count},
        {"draws", TRACE_UINT, .unsigned_value = zone.draws},
        {"dispatches", TRACE_UINT, .unsigned_value = zone.dispatches}};
    struct trace_argument arguments[4] = {{"shader", TRACE_STRING, .string_value = zone.shader}};
    size_t count = zone.shader != NULL;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].unsigned_value)
            arguments[count++] = counts[i];
    builder_mark(scene->queue, (struct builder_mark){
                                   MARK_BEGIN, scope, name, STAMP_OWN, .result = time_of(scene, us),
                                   .arguments = arguments, .argument_count = count});
}

void scene_close(struct shader_scene *scene, enum mark_scope scope, int us)
{
    builder_gpu_end(scene->queue, scope, time_of(scene, us));
}

static const char *cell_of(yajl_val row, const char *key)
{
    yajl_val value = yajl_tree_get(row, (const char *[]){key, NULL}, yajl_t_any);
    if (!value)
        test_fail("a row has no key '%s'", key);
    return YAJL_IS_STRING(value)   ? value->u.string
           : YAJL_IS_NUMBER(value) ? value->u.number.r
                                   : "-";
}

const char *rows_in(struct outcome outcome, const char *table, const char *keys)
{
    yajl_val document = yajl_tree_parse(outcome.out, NULL, 0);
    yajl_val rows = yajl_tree_get(document, (const char *[]){table, NULL}, yajl_t_array);
    if (!rows)
        test_fail("no table '%s' in:\n%s%s", table, outcome.out, outcome.err);
    const char *text = "";
    for (size_t i = 0; i < rows->u.array.len; i++) {
        for (const char *key = keys, *end; *key; key = end + (*end != '\0')) {
            end = key + strcspn(key, " ");
            text = test_format(
                "%s%s%s", text,
                cell_of(rows->u.array.values[i], test_format("%.*s", (int)(end - key), key)),
                *end ? "|" : "\n");
        }
    }
    yajl_tree_free(document);
    return text;
}
